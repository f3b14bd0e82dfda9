package server

// This file runs TLS handshakes. A connection that chooses HTTP/1.1 then goes on to the fast path (tls_stream.go), and
// one that chooses HTTP/2 to net/http (http2.go).

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"golang.org/x/sync/semaphore"
)

// The protocols that a client can choose in its handshake.
const (
	protocolHTTP2 = "h2"
	protocolHTTP1 = "http/1.1"
	// protocolACME is chosen by a certificate authority that only wants to see the certificate of a challenge.
	protocolACME = "acme-tls/1"
)

var errHandshakeTooLarge = errors.New("the TLS handshake is too large")

// TLSConfig describes the HTTPS port.
type TLSConfig struct {
	Listener *net.TCPListener
	// GetCertificate is called in each full handshake. It may block without holding up other handshakes.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

func newTLSConfig(config *TLSConfig) *tls.Config {
	return &tls.Config{
		NextProtos: []string{protocolHTTP2, protocolHTTP1, protocolACME},
		// Small first records would take several system calls for one page.
		DynamicRecordSizingDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (certificate *tls.Certificate, err error) {
			waitErr := hello.Conn.(*tlsTransport).handshake.withoutSlot(func() {
				certificate, err = config.GetCertificate(hello)
			})
			return certificate, errors.Join(err, waitErr)
		},
	}
}

// handshake is the state of a handshake that is under way.
//
// A handshake costs as much CPU time as dozens of redirects. So it computes only while it holds one of a few slots, and
// a flood of them cannot get ahead of the requests on open connections. It holds none while it waits for its client.
type handshake struct {
	slots     *semaphore.Weighted
	deadline  time.Time
	holdsSlot bool
	bytesRead int
}

// withoutSlot gives up the slot while wait runs. It fails if it gets none back before the deadline.
func (h *handshake) withoutSlot(wait func()) error {
	h.releaseSlot()
	wait()
	if !h.slots.TryAcquire(1) {
		ctx, cancel := context.WithDeadline(context.Background(), h.deadline)
		defer cancel()
		if err := h.slots.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	h.holdsSlot = true
	return nil
}

func (h *handshake) releaseSlot() {
	if h.holdsSlot {
		h.holdsSlot = false
		h.slots.Release(1)
	}
}

// serveTLS is serve for a connection to the HTTPS port.
func (c *conn) serveTLS() {
	if err := c.register(); err != nil {
		c.close()
		return
	}
	stream, err := c.runHandshake()
	if err != nil {
		// The error has a connection only if nothing has been sent on that.
		if headerErr, ok := errors.AsType[tls.RecordHeaderError](err); ok && headerErr.Conn != nil {
			c.reject("", plainRequestOnTLSPort())
		}
		c.close()
		return
	}
	c.stream = stream
	c.tls = stream.Conn

	switch stream.ConnectionState().NegotiatedProtocol {
	case protocolACME:
		c.close()
	case protocolHTTP2:
		c.serveHTTP2()
	default:
		c.serveHTTP1(true)
	}
}

// runHandshake runs the handshake, which has the time and the size that the head of a request has.
func (c *conn) runHandshake() (*tlsStream, error) {
	h := &handshake{slots: c.server.handshakeSlots, deadline: time.Now().Add(readTimeout)}
	defer h.releaseSlot()
	if err := c.socket.SetDeadline(h.deadline); err != nil {
		return nil, err
	}
	c.state.Store(stateIdle)

	transport := &tlsTransport{socket: &c.socket, conn: c, handshake: h}
	tlsConn := tls.Server(transport, c.server.tls)
	if err := tlsConn.HandshakeContext(context.Background()); err != nil {
		return nil, err
	}
	transport.handshake = nil
	return &tlsStream{Conn: tlsConn, transport: transport}, c.socket.SetDeadline(time.Time{})
}

func (t *tlsTransport) readHandshake(p []byte) (n int, err error) {
	h := t.handshake
	if h.bytesRead >= maxHandshakeBytes {
		return 0, errHandshakeTooLarge
	}
	p = p[:min(len(p), maxHandshakeBytes-h.bytesRead)]
	waitErr := h.withoutSlot(func() { n, err = t.socket.Read(p) })
	if t.conn.state.Swap(stateActive) == stateClosed {
		return 0, net.ErrClosed
	}
	if waitErr != nil {
		return 0, waitErr
	}
	h.bytesRead += n
	return n, err
}

func (t *tlsTransport) writeHandshake(p []byte) (int, error) {
	// What follows a write is a wait for the client, or the end of the handshake.
	t.handshake.releaseSlot()
	return t.socket.Write(p)
}
