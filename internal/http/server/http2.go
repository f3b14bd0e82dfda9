package server

// This file serves HTTP/2. net/http does all of the protocol, and its requests then take the same steps as those of
// HTTP/1.1 that the fast path has passed on.

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
)

func (s *Server) newHTTP2Server() *http.Server {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true) // To net/http, an http2Conn is a plain connection.
	return &http.Server{
		Handler:                      http.HandlerFunc(s.serveStream),
		Protocols:                    &protocols,
		MaxHeaderBytes:               maxHeadBytes,
		IdleTimeout:                  cmp.Or(s.config.IdleTimeout, idleTimeout),
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, netConn net.Conn) context.Context {
			return withConn(ctx, netConn.(*http2Conn).conn)
		},
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxHTTP2StreamsPerConn,
			MaxReadFrameSize:     maxHTTP2FrameBytes,
			WriteByteTimeout:     writeTimeout,
		},
	}
}

// serveHTTP2 hands a connection that has chosen HTTP/2 over to net/http.
func (c *conn) serveHTTP2() {
	c.input = nil
	// Like any other connection, it may be idle for long only once it has sent a request.
	c.unusedTimer = time.AfterFunc(readTimeout, c.release)
	if !c.server.http2Handovers.add(&http2Conn{Conn: c.tls, conn: c}) {
		c.close()
	}
}

// serveStream handles every request of HTTP/2.
func (s *Server) serveStream(w http.ResponseWriter, r *http.Request) {
	c := connOf(r)
	c.unusedTimer.Stop()

	entry := reqlog.NewEntry(r.Header.Get(reqlog.IDHeader), r.Method)
	r = r.WithContext(reqlog.NewContext(r.Context(), entry))
	response := s.newResponseWriter(w, r, http.NewResponseController(w), entry)
	defer response.charges.release()
	defer response.record() // for a streamed response, which may end in a panic

	isExtra := c.openStreams.Add(1) > freeHTTP2Streams
	defer c.openStreams.Add(-1)
	if isExtra && !response.charges.tryAcquire(s.budgets.extraHTTP2Streams, 1) {
		rejectStream(response)
		return
	}

	body, err := s.readBody(r, response, time.Now())
	_ = r.Body.Close() // net/http would otherwise buffer the rest of a rejected body, which no budget covers.
	if err == nil {
		s.route(response, r, body)
	} else if !s.redirectWithoutBody(response, r, err) {
		s.rejectBody(response, r, err)
	}
	response.finish()
}

// rejectStream answers a stream for which there is no room. The response has no body, because a client can refuse to
// take one, and would so keep the stream open.
func rejectStream(w *responseWriter) {
	p := tooManyStreams()
	w.entry.Operation = operationRejected
	w.entry.Fail(p)
	w.status = p.status
	httpx.SetRetryAfter(w.header, p.retryAfter())
	w.finish()
}
