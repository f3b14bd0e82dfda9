package server

import (
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"time"
)

// responseStream is the body of a response that is sent while the app handler is
// still writing it. The handler runs as a coroutine: each of its writes pauses it
// until fasthttp has read those bytes.
//
// fasthttp's own SetBodyStreamWriter is not used, because it ends every body as
// if it were complete. Here a handler that panics breaks the connection, so the
// client can tell that the body is truncated.
type responseStream struct {
	conn net.Conn

	// nextChunk resumes the handler. It returns false once the handler has ended.
	nextChunk   func() ([]byte, bool)
	stopHandler func()

	unread   []byte // the rest of the current chunk
	panicked bool
}

// serveStreamable runs the app handler until it either returns or calls Flush.
// After a Flush, the rest of the handler runs as fasthttp reads the response body.
func (s *Server) serveStreamable(w *responseWriter, r *http.Request) {
	stream := &responseStream{conn: w.ctx.Conn()}
	stream.nextChunk, stream.stopHandler = iter.Pull(func(yield func([]byte) bool) {
		defer func() {
			cause := recover()
			stream.panicked = cause != nil
			if stream.panicked && cause != http.ErrAbortHandler { //nolint:errorlint // net/http also compares with ==
				s.logPanic(cause)
			}
		}()
		w.sendChunk = yield
		s.config.App.ServeHTTP(w, r)
	})

	firstChunk, flushed := stream.nextChunk()
	switch {
	case flushed:
		stream.unread = firstChunk
		w.ctx.SetBodyStream(stream, chunkedLength)
		w.ctx.Response.ImmediateHeaderFlush = true
	case stream.panicked:
		s.config.Redirects.ShowInternalError(w.ctx)
	default:
		w.WriteHeader(http.StatusOK) // in case the handler wrote nothing
	}
}

func (s *responseStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		chunk, ok := s.nextChunk()
		if !ok && s.panicked {
			return 0, errors.New("the handler gave up")
		}
		if !ok {
			return 0, io.EOF
		}
		s.unread = chunk
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	// The timeout is meant for a client that stalls, and must not limit how long
	// the whole body may take.
	return n, s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
}

// Close makes the handler's writes fail, and waits for the handler to return.
func (s *responseStream) Close() error {
	s.stopHandler()
	return nil
}
