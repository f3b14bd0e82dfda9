package redirect

import (
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"time"
)

// stream runs a handler as a coroutine, so that its body can be sent while it
// is being written. fasthttp reads it once the handler has called Flush.
//
// fasthttp's own SetBodyStreamWriter ends every body as if it were complete.
// Here a handler that panics breaks the connection, so the client can tell.
type stream struct {
	conn    net.Conn
	next    func() ([]byte, bool)
	stop    func()
	pending []byte
	failed  bool
}

// serveStreaming returns when the handler has either finished or flushed.
func (h *handler) serveStreaming(w *response, r *http.Request) {
	s := &stream{conn: w.ctx.Conn()}
	s.next, s.stop = iter.Pull(func(yield func([]byte) bool) {
		defer func() {
			cause := recover()
			if s.failed = cause != nil; cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				h.logPanic(cause)
			}
		}()
		w.send = yield
		h.App.ServeHTTP(w, r)
	})
	switch first, flushed := s.next(); {
	case flushed:
		s.pending = first
		w.ctx.SetBodyStream(s, -1)
		w.ctx.Response.ImmediateHeaderFlush = true
	case s.failed:
		h.showFault(w.ctx)
	default:
		w.WriteHeader(http.StatusOK)
	}
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		var more bool
		if s.pending, more = s.next(); !more && s.failed {
			return 0, errors.New("the handler gave up")
		} else if !more {
			return 0, io.EOF
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	// The patience is for a client that stalls, not for the whole body.
	return n, s.conn.SetWriteDeadline(time.Now().Add(writePatience))
}

// Close makes the handler's writes fail, and waits for it to return.
func (s *stream) Close() error {
	s.stop()
	return nil
}
