package server

import (
	"net/http"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
)

// received implements receiver. It answers the visits in the input, and returns false if the fast path stops: at a
// head for net/http, at a head that is over a limit, or because the connection is to be closed.
func (c *conn) received(n int) (more bool) {
	if c.state.Swap(stateActive) == stateClosed {
		return false
	}
	now := time.Now()
	if c.start == c.end {
		c.requestStart = now
	}
	c.end += n

	for c.skipEmptyLines(); c.start < c.end; c.skipEmptyLines() {
		input := unsafe.String(&c.input[c.start], c.end-c.start)
		// A head that arrives in pieces is parsed only once it is whole, or each piece would cost a parse.
		if c.scanned > 0 && findHeadEnd(input, c.scanned) < 0 {
			return c.awaitRestOfHead(input, now)
		}
		length, keepAlive := c.serveVisit(input, now)
		if length == 0 {
			c.headLength = max(0, findHeadEnd(input, 0))
			return c.headLength == 0 && c.awaitRestOfHead(input, now)
		}
		if !keepAlive {
			return false
		}
		c.consume(length)
		c.served = true
		if c.start < c.end { // The client has sent its next request without waiting.
			now = time.Now()
			c.requestStart = now
		}
	}
	if c.served || c.readDeadline.IsZero() { // Empty lines must not extend the wait for a first request.
		c.prepareToWait(now)
	}
	return true
}

// skipEmptyLines drops line breaks before a request, which some clients send after a body.
func (c *conn) skipEmptyLines() {
	for c.start < c.end && (c.input[c.start] == '\r' || c.input[c.start] == '\n') {
		c.consume(1)
	}
}

// awaitRestOfHead reports whether the incomplete head that is the input may grow.
func (c *conn) awaitRestOfHead(input string, now time.Time) bool {
	if len(input) >= maxHeadBytes {
		c.rejection = new(headTooLarge())
		if !strings.Contains(input, "\n") {
			c.rejection = new(requestLineTooLong())
		}
		return false
	}
	c.scanned = len(input)
	c.prepareToWait(now)
	return true
}

// serveVisit answers the request at the front of the input, and returns its length. It returns 0, with no effect, if
// the request is incomplete, is not plain enough for parseHead, or is for the app handler.
func (c *conn) serveVisit(input string, now time.Time) (length int, keepAlive bool) {
	redirects := c.server.config.Redirects
	defer c.resetVisit()
	head, ok := parseHead(input, func(name, value string) { redirects.ReadHeader(&c.request, name, value) })
	if !ok {
		return 0, false
	}
	c.request.Method = head.method
	c.request.URI = head.uri
	c.request.Host = head.host
	c.request.Peer = c.socket.peer
	c.request.IsTLS = c.tls != nil
	c.request.Conn = &c.visitState
	c.request.Time = now

	handled, panicked := c.server.serveRedirect(&c.request, &c.response)
	if !handled {
		return 0, false
	}
	c.forwarded = c.forwarded || c.request.IsForwarded()
	requestID := ""
	if c.server.needsEntry(&c.response) {
		requestID = c.recordVisit(input[:head.length])
	}
	keepAlive = !head.close && !panicked && c.server.allowsKeepAlive()
	c.output = c.appendResponse(c.output[:0], requestID, keepAlive)
	// Only a client that has asked to close is known to send nothing more.
	if err := c.stream.send(c.output, head.close && head.length == len(input)); err != nil {
		keepAlive = false
	}
	return head.length, keepAlive
}

// recordVisit records the visit that has just been served, and returns its request ID.
func (c *conn) recordVisit(head string) string {
	entry := reqlog.NewEntry(offeredID(head), c.request.Method)
	c.server.describeVisit(entry, &c.request, &c.response)
	c.server.config.Requests.Record(entry)
	return entry.ID
}

// appendResponse appends c.response as an HTTP/1.1 message, which an HTTP/1.0 client can read too. requestID may be
// empty.
func (c *conn) appendResponse(b []byte, requestID string, keepAlive bool) []byte {
	response := &c.response
	b = appendStatusLine(b, response.Status)
	b = appendField(b, "Date", c.date.format(c.request.Time))
	for name, value := range response.Headers() {
		b = appendField(b, name, value)
	}
	if requestID != "" {
		b = appendField(b, reqlog.IDHeader, requestID)
	}
	if !keepAlive {
		b = appendField(b, "Connection", "close")
	}
	b = append(b, "Content-Length: "...)
	b = strconv.AppendInt(b, int64(len(response.Body)), 10)
	b = append(b, "\r\n\r\n"...)
	if c.request.Method != http.MethodHead {
		b = append(b, response.Body...)
	}
	return b
}

// resetVisit empties the request and the response for the next visit. It keeps their buffers unless one
// request has made them large.
func (c *conn) resetVisit() {
	if cap(c.output) > bufferBytes || len(c.input) > bufferBytes {
		c.output = nil
		c.request = redirect.Request{}
		c.response = redirect.Response{}
	}
	c.request.Reset()
	c.response.Reset()
}

func appendStatusLine(b []byte, status int) []byte {
	b = append(b, "HTTP/1.1 "...)
	b = strconv.AppendInt(b, int64(status), 10)
	b = append(b, ' ')
	b = append(b, http.StatusText(status)...)
	return append(b, "\r\n"...)
}

func appendField(b []byte, name, value string) []byte {
	b = append(b, name...)
	b = append(b, ": "...)
	b = append(b, value...)
	return append(b, "\r\n"...)
}

// dateCache holds the value of the Date header for one second.
type dateCache struct {
	second int64
	text   [len(http.TimeFormat)]byte
}

// format returns the header's value, which is valid until the next call.
func (d *dateCache) format(now time.Time) string {
	if second := now.Unix(); second != d.second {
		d.second = second
		now.UTC().AppendFormat(d.text[:0], http.TimeFormat)
	}
	return unsafe.String(&d.text[0], len(d.text))
}
