package server

import (
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
)

// responseMode says what a responseWriter does with the handler's writes.
type responseMode int

const (
	modeBuffering responseMode = iota // they are collected, and sent by finish
	modeStreaming                     // they are sent at once
	modeComplete                      // they fail, because the whole response has been sent
)

// deadlines are those of a connection of HTTP/1.1, or of one stream of HTTP/2.
type deadlines interface {
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// responseWriter is the http.ResponseWriter of the app handler. It holds a response back until that is whole, so that a
// panic can still become a 500, and a large response can be charged to a budget until the client has read it.
type responseWriter struct {
	server    *Server
	out       http.ResponseWriter
	request   *http.Request
	deadlines deadlines
	charges   charges // of the request's body and of the response

	entry       *reqlog.Entry
	omitsEntry  bool // the response is a visit's, and neither has an ID nor is recorded
	recorded    bool
	writeFailed bool // a write of the handler has failed

	mode   responseMode
	status int // 0 until it is set
	header http.Header
	body   []byte
	closes bool // the connection is closed after this response
}

func (s *Server) newResponseWriter(
	out http.ResponseWriter, r *http.Request, d deadlines, entry *reqlog.Entry,
) *responseWriter {
	return &responseWriter{server: s, out: out, request: r, deadlines: d, entry: entry, header: http.Header{}}
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
	}
}

func (w *responseWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch w.mode {
	case modeBuffering:
		w.body = append(w.body, p...)
		return len(p), nil
	case modeStreaming:
		err := w.send(p, writeTimeout) // The timeout is for a client that stalls, not for the whole stream.
		w.writeFailed = w.writeFailed || err != nil
		return len(p), err
	default:
		w.writeFailed = true
		return 0, io.ErrClosedPipe
	}
}

// Flush starts to stream the response to a GET. For a HEAD it ends the response, so that the handler stops working on
// a body that nobody gets.
func (w *responseWriter) Flush() {
	if w.mode != modeBuffering || !w.isRepeatable() {
		return
	}
	streams := w.server.budgets.streams
	if w.header.Get("Content-Type") == httpx.EventStreamType {
		streams = w.server.budgets.eventStreams
	}
	if !w.charges.tryAcquire(streams, 1) {
		w.reject(serverBusy())
		w.finish()
		return
	}
	w.sendHeader()
	_ = w.send(w.body, writeTimeout) // if this fails, so does the next write
	w.mode = modeStreaming
	if w.request.Method == http.MethodHead {
		w.mode = modeComplete
	}
}

// finish sends a buffered response.
func (w *responseWriter) finish() {
	if w.mode != modeBuffering {
		return
	}
	timeout := writeTimeout
	// A response that exceeds the whole budget can still be sent if it is alone.
	charge := min(cap(w.body), responseBudgetBytes)
	if len(w.body) > freeResponseBytes && !w.charges.tryAcquire(w.server.budgets.responses, charge) {
		if w.isRepeatable() {
			w.reject(serverBusy())
		} else { // The request has had its effect, so the client cannot be told to repeat it.
			timeout = overBudgetWriteTimeout
		}
	}
	// A handler may answer a HEAD with the length alone. net/http drops the field for a status that has no body.
	if len(w.body) > 0 || w.header.Get("Content-Length") == "" {
		w.header.Set("Content-Length", strconv.Itoa(len(w.body)))
	}
	w.record()
	w.sendHeader()
	// Without a body, HTTP/2 can send the header and the end of the stream in one frame, once the handler has returned.
	if len(w.body) > 0 || !w.isHTTP2() {
		_ = w.send(w.body, timeout) // net/http ends the connection or the stream after a failed write
	}
	w.mode = modeComplete
}

func (w *responseWriter) isHTTP2() bool { return w.request.ProtoMajor == 2 }

func (w *responseWriter) isRepeatable() bool {
	return w.request.Method == http.MethodGet || w.request.Method == http.MethodHead
}

func (w *responseWriter) sendHeader() {
	header := w.out.Header()
	header["Content-Type"] = nil // keeps net/http from guessing one
	maps.Copy(header, w.header)
	if !w.omitsEntry {
		header.Set(reqlog.IDHeader, w.entry.ID)
	}
	if w.closes || !w.server.allowsKeepAlive() {
		header.Set("Connection", "close")
	}
	w.WriteHeader(http.StatusOK)
	w.out.WriteHeader(w.status)
}

// send returns once the kernel has taken the bytes, so that their memory stays charged until then.
func (w *responseWriter) send(p []byte, timeout time.Duration) error {
	if err := w.deadlines.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	if w.isHTTP2() { // Its deadline ends a stream even while nothing is being written.
		defer func() { _ = w.deadlines.SetWriteDeadline(time.Time{}) }()
	}
	if _, err := w.out.Write(p); err != nil {
		return err
	}
	return http.NewResponseController(w.out).Flush()
}

// replaceWith replaces the buffered response with one from the redirect handler.
func (w *responseWriter) replaceWith(response *redirect.Response) {
	w.status = response.Status
	w.header = http.Header{}
	for name, value := range response.Headers() {
		w.header.Set(name, value)
	}
	w.body = []byte(response.Body)
}

// reject replaces the buffered response with an error.
func (w *responseWriter) reject(p problem) {
	if p.isServerFault() {
		w.entry.Fail(p)
	}
	w.omitsEntry = false
	w.status = p.status
	w.header = p.header()
	if isAPIPath(w.request.URL.Path) {
		httpx.AllowAnyOrigin(w.header)
	}
	w.body = p.body(w.entry)
}
