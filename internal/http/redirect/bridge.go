package redirect

import (
	"bytes"
	"io"
	"net/http"
	"net/url"

	"atajo/internal/http/httpx"

	"github.com/valyala/fasthttp"
)

// AppHandler serves the paths that link.Reserved names. The context of its
// requests never ends, and has what httpx.Origin returns. Their
// body is valid only until ServeHTTP returns. It
// is also an io.ReaderAt.
//
// An answer is sent when ServeHTTP returns. But once the answer to a GET has been
// flushed, each write is sent at once, and panic(http.ErrAbortHandler) cuts it short.
type AppHandler interface {
	http.Handler

	// BodyLimit returns how many bytes of body a request may have, given its
	// head. It is asked only about bodies that may exceed the usual limit.
	BodyLimit(head *http.Request) int
}

// serveProduct runs the product's handler in step with this goroutine.
// fasthttpadaptor would run it beside, and lend it strings that fasthttp reuses.
func (h *handler) serveProduct(ctx *fasthttp.RequestCtx) {
	r, err := requestHead(&ctx.Request.Header)
	if err != nil {
		writeProblem(ctx, http.StatusBadRequest, `the path is not a valid URL; write a "%" in it as "%25"`)
		return
	}
	if isDashboard(r.URL.Path) && upgradeToHTTPS(ctx) {
		return
	}
	body := ctx.Request.Body()
	r.Body, r.ContentLength = heldBody{bytes.NewReader(body)}, int64(len(body))
	r = r.WithContext(httpx.WithOrigin(r.Context(), h.origin(ctx)))

	w := &response{ctx: ctx, header: http.Header{}}
	if ctx.IsGet() || ctx.IsHead() {
		h.serveStreaming(w, r)
		return
	}
	h.App.ServeHTTP(w, r)
	w.WriteHeader(http.StatusOK)
}

type heldBody struct{ *bytes.Reader }

func (heldBody) Close() error { return nil }

// requestHead copies the request line and headers.
func requestHead(header *fasthttp.RequestHeader) (*http.Request, error) {
	r := &http.Request{
		Method:     string(header.Method()),
		RequestURI: string(header.RequestURI()),
		Host:       string(header.Host()),
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{},
		Body:   http.NoBody,
	}
	for name, value := range header.All() {
		r.Header.Add(string(name), string(value))
	}
	var err error
	r.URL, err = url.ParseRequestURI(r.RequestURI)
	return r, err
}

// response is an http.ResponseWriter that fills in fasthttp's response.
type response struct {
	ctx    *fasthttp.RequestCtx
	header http.Header
	begun  bool

	send    func([]byte) bool // to the stream; nil if there can be none
	flushed bool              // and so ctx is no longer ours
}

func (w *response) Header() http.Header { return w.header }

func (w *response) WriteHeader(status int) {
	if w.begun {
		return
	}
	w.begun = true
	w.ctx.SetStatusCode(status)
	for name, values := range w.header {
		for _, value := range values {
			w.ctx.Response.Header.Add(name, value)
		}
	}
}

func (w *response) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch {
	case !w.flushed:
		return w.ctx.Write(p)
	case !w.send(p):
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func (w *response) Flush() {
	if w.send == nil || w.flushed {
		return
	}
	w.WriteHeader(http.StatusOK)
	w.flushed = true
	w.send(bytes.Clone(w.ctx.Response.Body()))
}
