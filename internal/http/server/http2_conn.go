package server

import (
	"net"
	"slices"
)

// These are from RFC 9113.
const (
	frameHeaderBytes    = 9
	frameTypeRSTStream  = 0x3
	errorProtocol       = 0x1
	errorHTTP11Required = 0xd
)

// http2Conn is a connection of HTTP/2 as net/http sees it.
//
// net/http resets a stream whose request it cannot parse, before any handler runs. Browsers send such a request for a
// path with a stray "%", which is a valid visit (escape.go). So Write changes the reason of those resets to
// HTTP_1_1_REQUIRED. A client then sends the request again over HTTP/1.1, and gets the redirect or a readable error.
type http2Conn struct {
	net.Conn
	conn *conn

	// These say where in a frame the next byte that is written lies.
	header       [frameHeaderBytes]byte
	headerLength int
	payloadLeft  int
}

func (c *http2Conn) Write(p []byte) (int, error) {
	for i := 0; i < len(p); {
		if c.payloadLeft == 0 {
			i += c.readHeader(p[i:])
			continue
		}
		n := min(c.payloadLeft, len(p)-i)
		c.payloadLeft -= n
		i += n
		// The payload of a reset is its error code, which for all defined codes fits in the last byte.
		if c.payloadLeft == 0 && c.header[3] == frameTypeRSTStream && p[i-1] == errorProtocol {
			p = slices.Clone(p)
			p[i-1] = errorHTTP11Required
		}
	}
	return c.Conn.Write(p)
}

// readHeader takes the next bytes of a frame's header from p, and returns how many.
func (c *http2Conn) readHeader(p []byte) int {
	n := copy(c.header[c.headerLength:], p)
	c.headerLength += n
	if c.headerLength == frameHeaderBytes {
		c.headerLength = 0
		c.payloadLeft = int(c.header[0])<<16 | int(c.header[1])<<8 | int(c.header[2])
	}
	return n
}
