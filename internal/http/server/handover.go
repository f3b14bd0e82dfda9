package server

import (
	"context"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

// handoverConn is a connection as net/http sees it.
//
// It gives net/http one request at a time: first the head, and then as much body as net/http has found that head to
// announce. So net/http never holds bytes of the next request. When it asks for that, Read runs the fast path, and
// returns only with the next head that the fast path does not take.
type handoverConn struct {
	byteStream
	conn *conn

	// rewritten is read before the connection's input. It replaces the start of a head whose path had to be escaped.
	rewritten []byte
	// allowed is how many more bytes of the current request net/http may read.
	allowed int64
	// betweenRequests is set from the end of a response until the next Read.
	betweenRequests bool
	// handlerRan is set once net/http has accepted the current request.
	handlerRan bool
	// offeredID is the X-Request-Id of the current request, if it has one.
	offeredID string
}

func newHandoverConn(c *conn) *handoverConn {
	h := &handoverConn{byteStream: c.stream, conn: c}
	h.beginRequest()
	return h
}

// beginRequest lets net/http read the head at which the fast path has stopped.
func (h *handoverConn) beginRequest() {
	c := h.conn
	head := c.input[c.start : c.start+c.headLength]
	h.offeredID = offeredID(unsafe.String(unsafe.SliceData(head), len(head)))
	rewritten, replaced := escapeStrayPercents(head)
	c.consume(replaced)
	h.rewritten = rewritten
	h.allowed = int64(c.headLength - replaced)
	c.headLength = 0
	h.betweenRequests = false
	h.handlerRan = false
}

// allowBody lets net/http read the body of the request that it has parsed. A chunked body's end is known only to
// net/http, which may read beyond it, so the connection must not be used for another request.
func (h *handoverConn) allowBody(r *http.Request) (reusable bool) {
	h.handlerRan = true
	switch {
	case r.Body == http.NoBody: // net/http is calling Read already, on another goroutine.
		return true
	case r.ContentLength == chunkedLength:
		h.allowed = math.MaxInt64
		return false
	default:
		h.allowed = r.ContentLength
		return true
	}
}

func (h *handoverConn) Read(p []byte) (int, error) {
	c := h.conn
	if h.betweenRequests {
		c.served = true
		c.requestStart = time.Now()
		c.readDeadline = time.Time{} // net/http has set deadlines of its own
		if err := c.awaitHandover(c.received(0)); err != nil {
			return 0, err
		}
		h.beginRequest()
	}
	if len(h.rewritten) > 0 {
		n := copy(p, h.rewritten)
		h.rewritten = h.rewritten[n:]
		if len(h.rewritten) == 0 {
			h.rewritten = nil // an idle connection must not hold its memory
		}
		return n, nil
	}
	// While a handler runs, net/http tries one read to notice a client that leaves. It takes no bytes for an answer.
	if h.allowed == 0 {
		return 0, nil
	}

	p = p[:min(int64(len(p)), h.allowed)]
	if c.start < c.end {
		n := copy(p, c.input[c.start:c.end])
		c.consume(n)
		h.allowed -= int64(n)
		return n, nil
	}
	n, err := h.byteStream.Read(p)
	h.allowed -= int64(n)
	return n, err
}

// Write replaces the plain-text errors with which net/http rejects a head, so that they have the form of all others.
func (h *handoverConn) Write(p []byte) (int, error) {
	if h.handlerRan {
		return h.byteStream.Write(p)
	}
	h.conn.reject(h.offeredID, invalidRequest(statusOf(p)))
	return len(p), nil
}

// statusOf returns the status of a response that net/http has written.
func statusOf(response []byte) int {
	const (
		start = len("HTTP/1.1 ")
		end   = len("HTTP/1.1 400")
	)
	if len(response) >= end {
		if status, err := strconv.Atoi(string(response[start:end])); err == nil {
			return status
		}
	}
	return http.StatusBadRequest
}

func (h *handoverConn) Close() error {
	h.conn.close()
	return nil
}

type handoverConnKey struct{}

// withHandoverConn is the http.Server's ConnContext.
func withHandoverConn(ctx context.Context, conn net.Conn) context.Context {
	ctx = withConn(ctx, conn.(*handoverConn).conn)
	return context.WithValue(ctx, handoverConnKey{}, conn)
}

func handoverConnOf(r *http.Request) *handoverConn {
	return r.Context().Value(handoverConnKey{}).(*handoverConn)
}

// noteConnState is the http.Server's ConnState. net/http reports StateIdle on the connection's goroutine, when it has
// finished a request and is about to read the next.
func noteConnState(conn net.Conn, state http.ConnState) {
	if state == http.StateIdle {
		conn.(*handoverConn).betweenRequests = true
	}
}

// handoverListener is the net.Listener from which net/http accepts the connections that the fast path hands over.
type handoverListener struct {
	conns     chan net.Conn
	closed    chan struct{}
	closeOnce sync.Once
}

func newHandoverListener() *handoverListener {
	return &handoverListener{conns: make(chan net.Conn), closed: make(chan struct{})}
}

// add reports whether net/http has taken the connection.
func (l *handoverListener) add(conn net.Conn) bool {
	select {
	case l.conns <- conn:
		return true
	case <-l.closed:
		return false
	}
}

func (l *handoverListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *handoverListener) Close() error {
	l.closeOnce.Do(func() { close(l.closed) })
	return nil
}

func (l *handoverListener) Addr() net.Addr { return &net.TCPAddr{} }
