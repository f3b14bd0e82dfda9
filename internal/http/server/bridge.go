package server

import (
	"bytes"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

	"atajo/internal/http/httpx"
	"atajo/internal/http/redirect"
)

// AppHandler serves everything but short links: the paths that link.Reserved
// names, and the home page if that is public.
//
// Its requests differ from those of a net/http server. Their context is never
// canceled, and carries the value that httpx.ClientAddress returns. Their body is
// already in memory, implements io.ReaderAt, and is valid only until ServeHTTP
// returns.
//
// The response is buffered, and sent when ServeHTTP returns. The handler of a GET
// can stream it instead, by calling Flush. From then on each write is sent at
// once, and panic(http.ErrAbortHandler) breaks the response off.
type AppHandler interface {
	http.Handler

	// BodyLimit returns how many bytes of body a request may have, or 0 if the
	// request may not use the large-body budget. It is given the request without
	// its body, and only if the body exceeds the usual limit or the general budget.
	BodyLimit(head *http.Request) int
}

// serveApp translates a request for the app handler, and waits for its response.
// fasthttpadaptor is not used, because it would run the handler concurrently and
// pass it strings whose memory fasthttp reuses.
func (s *Server) serveApp(ctx *fasthttp.RequestCtx, peer netip.Addr) {
	r, err := newHTTPRequest(&ctx.Request.Header)
	if err != nil {
		writeProblem(ctx, http.StatusBadRequest, `the path is not a valid URL; write a "%" in it as "%25"`)
		return
	}
	if isDashboardPath(r.URL.Path) && redirect.UpgradeToHTTPS(ctx) {
		return
	}
	body := ctx.Request.Body()
	r.Body = bufferedBody{bytes.NewReader(body)}
	r.ContentLength = int64(len(body))
	r = r.WithContext(httpx.WithClientAddress(r.Context(), s.config.Redirects.ClientAddress(ctx, peer)))

	w := &responseWriter{ctx: ctx, header: http.Header{}}
	if ctx.IsGet() || ctx.IsHead() {
		s.serveStreamable(w, r)
		return
	}
	s.config.App.ServeHTTP(w, r)
	w.WriteHeader(http.StatusOK) // in case the handler wrote nothing
}

// isDashboardPath reports whether path belongs to the dashboard. The health
// checks share its prefix but do not count, because load balancers call them over
// plain HTTP.
func isDashboardPath(path string) bool {
	return strings.HasPrefix(path, "/-/") && path != "/-/healthy" && path != "/-/ready"
}

// newHTTPRequest returns a request with a copy of the request line and the header
// fields, and with no body.
func newHTTPRequest(header *fasthttp.RequestHeader) (*http.Request, error) {
	requestURI := string(header.RequestURI())
	parsed, err := url.ParseRequestURI(requestURI)
	if err != nil {
		return nil, err
	}
	r := &http.Request{
		Method:     string(header.Method()),
		RequestURI: requestURI,
		URL:        parsed,
		Host:       string(header.Host()),
		Proto:      "HTTP/1.1",
		ProtoMajor: 1,
		ProtoMinor: 1,
		Header:     http.Header{},
		Body:       http.NoBody,
	}
	for name, value := range header.All() {
		r.Header.Add(string(name), string(value))
	}
	return r, nil
}

// bufferedBody is a request body in memory. Unlike io.NopCloser, it keeps the
// reader's ReadAt method.
type bufferedBody struct{ *bytes.Reader }

func (bufferedBody) Close() error { return nil }

// responseWriter is an http.ResponseWriter that fills in fasthttp's response.
type responseWriter struct {
	ctx         *fasthttp.RequestCtx
	header      http.Header
	wroteHeader bool

	// sendChunk passes bytes to the responseStream, and returns false once that is
	// closed. It is nil if the response cannot be streamed.
	sendChunk func([]byte) bool
	// streaming is set by the first Flush. fasthttp is then sending the response,
	// so ctx must not be touched again.
	streaming bool
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(status int) {
	if w.wroteHeader {
		return
	}
	w.wroteHeader = true
	w.ctx.SetStatusCode(status)
	for name, values := range w.header {
		for _, value := range values {
			w.ctx.Response.Header.Add(name, value)
		}
	}
}

func (w *responseWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if !w.streaming {
		return w.ctx.Write(p)
	}
	if !w.sendChunk(p) {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

// Flush switches to streaming if that is possible. Whatever has been written so
// far becomes the first chunk.
func (w *responseWriter) Flush() {
	if w.sendChunk == nil || w.streaming {
		return
	}
	w.WriteHeader(http.StatusOK)
	w.streaming = true
	w.sendChunk(bytes.Clone(w.ctx.Response.Body()))
}
