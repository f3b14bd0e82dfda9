package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/http/redirect"
)

// The states of a conn. Shutdown may close a connection only while it is idle.
const (
	stateActive int32 = iota // a request is being read or served
	stateIdle                // no byte of the next request has arrived
	stateClosed              // shutdown has closed the idle connection
)

// receiver takes the bytes that a socket reads.
type receiver interface {
	// buffer returns the room for the next read, which is not empty.
	buffer() []byte
	// received is called after n bytes were read into the buffer. It returns false to stop the reading.
	received(n int) (more bool)
}

// byteStream carries the bytes of HTTP/1.1. It is a socket, or a tlsStream on top of one.
type byteStream interface {
	net.Conn
	CloseWrite() error
	// receive and send are for the fast path. socket_linux.go says what they do.
	receive(receiver) error
	send(p []byte, isLast bool) error
}

// conn is one connection from a client. It belongs to one goroutine at a time: first to its own, and after a
// hand-over to that of net/http.
type conn struct {
	server *Server
	socket socket
	stream byteStream
	tls    *tls.Conn // nil on the plain port
	state  atomic.Int32

	// These two are for HTTP/2.
	unusedTimer *time.Timer // ends the connection, unless a request stops it
	openStreams atomic.Int32

	// The bytes that were received and not yet used are input[start:end].
	input      []byte
	start, end int
	// scanned is how many of those are known not to hold the end of the request's head.
	scanned int
	// headLength is set when the fast path stops at a complete head that it leaves to net/http.
	headLength int
	// rejection is set when the fast path stops at a head that is over a limit.
	rejection *problem

	served       bool      // at least one request has been answered
	forwarded    bool      // at least one request has come through a proxy
	requestStart time.Time // when the first byte of the current request was read
	readDeadline time.Time // as last set on the socket
	closeOnce    sync.Once
	visitState   redirect.ConnState

	// These are reused for each visit.
	request  redirect.Request
	response redirect.Response
	output   []byte
	date     dateCache
}

func newConn(s *Server) *conn {
	c := &conn{server: s, input: make([]byte, bufferBytes)}
	c.stream = &c.socket
	return c
}

type connKey struct{}

// withConn returns a context for the requests of a connection.
func withConn(ctx context.Context, c *conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

func connOf(r *http.Request) *conn { return r.Context().Value(connKey{}).(*conn) }

// serve runs the fast path on a new connection, until that ends or is handed over to net/http.
func (c *conn) serve() {
	// Many connections bring one visit and then close. Those never have to be registered with Go's poller, or with
	// the server.
	more := c.socket.receiveReady(c)
	if !more && c.headLength == 0 && c.rejection == nil {
		_ = c.socket.Close()
		c.server.open.Add(-1)
		c.recycle()
		return
	}

	if err := c.register(); err != nil {
		c.close()
		return
	}
	c.serveHTTP1(more)
}

// register lets a connection outlive its first read: it can then wait, and shutdown can close it.
func (c *conn) register() error {
	if err := c.socket.register(); err != nil {
		return err
	}
	c.server.mu.Lock()
	c.server.lasting[c] = struct{}{}
	c.server.mu.Unlock()
	return nil
}

// serveHTTP1 runs the fast path on a registered connection. more is as for awaitHandover.
func (c *conn) serveHTTP1(more bool) {
	if c.awaitHandover(more) != nil || !c.server.handovers.add(newHandoverConn(c)) {
		c.close()
	}
}

// awaitHandover serves visits until the input begins with a head that is for net/http. It returns an error if the
// connection is to be closed instead. more is false if the fast path has stopped already.
func (c *conn) awaitHandover(more bool) error {
	if more {
		c.prepareToWait(time.Now())
		err := c.stream.receive(c)
		// A connection that is idle between two requests is closed without a word.
		if isTimeout(err) && (!c.served || c.start < c.end) {
			c.rejection = new(requestTimedOut())
		}
	}
	if c.headLength > 0 && c.headLength < minHeadBytes {
		c.headLength = 0
		c.rejection = new(invalidRequest(http.StatusBadRequest))
	}
	if c.rejection != nil {
		c.reject(offeredID(string(c.input[c.start:c.end])), *c.rejection)
	}
	if c.headLength == 0 {
		return io.EOF
	}
	return nil
}

// prepareToWait sets the deadline and the state for the next read.
func (c *conn) prepareToWait(now time.Time) {
	var deadline time.Time
	switch {
	case c.start < c.end:
		deadline = c.requestStart.Add(readTimeout)
	case c.served:
		deadline = now.Add(c.idleTimeout())
	default:
		deadline = now.Add(readTimeout)
	}
	// Moving a deadline updates a timer. A busy connection would do so for each request.
	if deadline.Sub(c.readDeadline).Abs() > timeoutTolerance && c.socket.isRegistered() {
		c.readDeadline = deadline
		_ = c.socket.SetReadDeadline(deadline) // if this fails, so does the read
	}
	if c.start == c.end {
		c.state.Store(stateIdle)
	}
}

// idleTimeout returns how long the connection may wait for its next request. Any client can pose as a proxy, but gains
// little by it: allowsKeepAlive limits how many connections are idle, however long they stay.
func (c *conn) idleTimeout() time.Duration {
	switch {
	case c.server.config.IdleTimeout > 0:
		return c.server.config.IdleTimeout
	case c.forwarded:
		return proxyIdleTimeout
	default:
		return idleTimeout
	}
}

// buffer implements receiver. The fast path stops before a head outgrows maxHeadBytes, so there is always room.
func (c *conn) buffer() []byte {
	if c.end == len(c.input) {
		unread := c.input[c.start:c.end]
		if c.start == 0 {
			c.input = make([]byte, maxHeadBytes)
		}
		c.end = copy(c.input, unread)
		c.start = 0
	}
	return c.input[c.end:]
}

// consume drops n bytes from the front of the input.
func (c *conn) consume(n int) {
	c.start += n
	c.scanned = 0
	if c.start < c.end {
		return
	}
	c.start = 0
	c.end = 0
	if len(c.input) > bufferBytes { // an idle connection must not hold the memory of one large request
		c.input = make([]byte, bufferBytes)
	}
}

// reject sends an error in place of a response. The connection must be closed afterwards. id is the ID that the request
// has offered, if any.
func (c *conn) reject(id string, p problem) {
	_ = c.socket.SetWriteDeadline(time.Now().Add(overBudgetWriteTimeout))
	if _, err := c.stream.Write(c.server.rejection(id, p)); err == nil {
		c.discardInput(discardTimeout, discardIdleTimeout)
	}
}

// discardInput reads until the client has sent nothing for idle, or until total has passed. Closing a connection that
// has unread data resets it, and a client that is still sending would then never see the response.
func (c *conn) discardInput(total, idle time.Duration) {
	buffer := make([]byte, discardBufferBytes) // net/http may still be reading from c.input
	deadline := time.Now().Add(total)
	for time.Now().Before(deadline) {
		_ = c.socket.SetReadDeadline(time.Now().Add(idle)) // if this fails, so does Read
		if _, err := c.socket.Read(buffer); err != nil {
			return
		}
	}
}

// close ends a connection that has outlived its first read.
func (c *conn) close() {
	if c.tls != nil {
		_ = c.tls.Close() // This tells the client that nothing is missing.
	}
	c.release()
}

// abort ends a registered connection so that the client sees an error, and not the end of the stream.
func (c *conn) abort() {
	c.socket.resetOnClose()
	c.release()
}

// release closes the socket, and frees the connection's slot.
func (c *conn) release() {
	c.closeOnce.Do(func() {
		c.server.mu.Lock()
		delete(c.server.lasting, c)
		c.server.mu.Unlock()
		_ = c.socket.Close()
		c.server.open.Add(-1)
	})
}

// recycle keeps the buffers of a closed connection for a new one. Nothing else may refer to c.
func (c *conn) recycle() {
	c.consume(c.end - c.start)
	c.served = false
	c.visitState = redirect.ConnState{}
	c.forwarded = false
	c.readDeadline = time.Time{}
	c.state.Store(stateActive)
	c.server.spareConns.Put(c)
}

// normalizePeer returns an address in the form that the list of proxies and the visitor hash expect.
func normalizePeer(addr netip.Addr) netip.Addr { return addr.Unmap().WithZone("") }

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
