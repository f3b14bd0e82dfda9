package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
)

// AppHandler serves everything but short links: the paths that link.Reserved names, and the home page if that is
// public.
//
// The context of its requests is never canceled, and carries a reqlog.Entry and the value that httpx.ClientAddress
// returns. Their body is already in memory and implements io.ReaderAt, and their ContentLength is always known. A POST
// to the dashboard whose body was rejected has an empty one instead, and an httpx.BodyError.
//
// The response is buffered, and sent when ServeHTTP returns. The handler of a GET can stream it instead, by calling
// Flush. From then on each write is sent at once, and panic(http.ErrAbortHandler) breaks the response off.
type AppHandler interface {
	http.Handler

	// BodyLimit returns how large a body a request may have, or zero if the request may not use the large-body
	// budget. It must not read the body, and is called only if that exceeds the usual limit or the general budget.
	// It returns an error only if it cannot tell.
	BodyLimit(head *http.Request) (httpx.BodyLimit, error)
}

// serveHTTP handles every request that the fast path has passed on to net/http.
func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	conn := handoverConnOf(r)
	conn.conn.forwarded = conn.conn.forwarded || r.Header["X-Forwarded-For"] != nil
	entry := reqlog.NewEntry(conn.offeredID, r.Method)
	r = r.WithContext(reqlog.NewContext(r.Context(), entry))
	response := s.newResponseWriter(w, r, conn, entry)
	response.closes = !conn.allowBody(r)
	defer response.charges.release()
	defer response.record() // for a streamed response, which may end in a panic
	// This deadline is for "100 Continue". The response sets its own.
	_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout))

	body, err := s.readBody(r, response, conn.conn.requestStart)
	if err != nil {
		// The rest of the body would be taken for the next request.
		response.closes = true
		total, idle := discardTimeout, discardIdleTimeout
		if s.redirectWithoutBody(response, r, err) {
			// A browser does not follow a redirect until it has sent its whole body.
			total, idle = largeBodyReadTimeout, readTimeout
		} else {
			s.rejectBody(response, r, err)
		}
		response.finish()
		response.charges.release()
		conn.conn.discardInput(total, idle)
		_ = conn.SetReadDeadline(time.Now()) // net/http must not wait for the body either
		return
	}
	s.route(response, r, body)
	response.finish()
}

// redirectWithoutBody offers the redirect handler a request for whose body there is no room, and reports whether that
// has answered. A link that passes a request on does not need its body.
func (s *Server) redirectWithoutBody(w *responseWriter, r *http.Request, cause error) bool {
	if !errors.Is(cause, bodyTooLarge()) && !errors.Is(cause, serverBusy()) {
		return false
	}
	visit := s.toVisit(r, nil)
	visit.BodyOmitted = true
	return s.offerVisit(w, visit)
}

// rejectBody answers a request whose body was not read. The dashboard gets such a request of its own without the body,
// so that it can answer with a page.
func (s *Server) rejectBody(w *responseWriter, r *http.Request, cause error) {
	p := problemFor(cause)
	if p.isServerFault() {
		w.entry.Fail(cause)
	}
	if r.Method != http.MethodPost || !isDashboardPath(r.URL.Path) {
		w.entry.Operation = cmp.Or(w.entry.Operation, operationRejected)
		w.reject(p)
		return
	}
	bodyErr := &httpx.HTTPError{Status: p.status, Message: p.detail, RetryAfter: p.retryAfter()}
	ctx := httpx.WithBodyError(r.Context(), bodyErr)
	s.route(w, r.WithContext(ctx), nil)
}

// route passes a request to the handler that it is for.
func (s *Server) route(w *responseWriter, r *http.Request, body []byte) {
	visit := s.toVisit(r, body)
	if s.offerVisit(w, visit) {
		return
	}
	var answer redirect.Response
	isPage := isDashboardPath(r.URL.Path) || r.URL.Path == "/"
	if isPage && s.config.Redirects.UpgradeToHTTPS(visit, &answer) {
		w.entry.Operation = operationUpgrade
		w.replaceWith(&answer)
		return
	}

	if takesAPIKeys(r.URL.Path) && s.config.Redirects.IsNeedlesslyUnencrypted(visit) {
		w.entry.Operation = operationRejected
		w.reject(httpsRequired())
		return
	}

	ctx := httpx.WithClientAddress(context.WithoutCancel(r.Context()), s.config.Redirects.ClientAddress(visit))
	r = r.WithContext(ctx)
	r.Body = bufferedBody{bytes.NewReader(body)}
	r.ContentLength = int64(len(body))
	if c := connOf(r); c.tls != nil {
		r.TLS = new(c.tls.ConnectionState())
	}
	defer s.recoverAppPanic(w)
	s.config.App.ServeHTTP(w, r)
	if w.entry.Operation == "" { // The handler is a plain one, such as a health check.
		w.entry.SetRoute(reqlog.HandlerOther, cmp.Or(r.Pattern, operationUnknown), r.Pattern)
	}
}

// offerVisit passes a request to the redirect handler, and reports whether that has answered it.
func (s *Server) offerVisit(w *responseWriter, visit *redirect.Request) bool {
	var answer redirect.Response
	handled, panicked := s.serveRedirect(visit, &answer)
	if !handled {
		return false
	}
	s.describeVisit(w.entry, visit, &answer)
	w.omitsEntry = !s.needsEntry(&answer)
	w.closes = w.closes || panicked
	w.replaceWith(&answer)
	return true
}

// toVisit describes a request for the redirect handler.
func (s *Server) toVisit(r *http.Request, body []byte) *redirect.Request {
	c := connOf(r)
	visit := &redirect.Request{
		Method: r.Method,
		URI:    r.RequestURI,
		Host:   r.Host,
		Peer:   c.socket.peer,
		IsTLS:  c.tls != nil,
		Conn:   &c.visitState,
		Time:   time.Now(),
		Body:   body,
	}
	if r.URL.IsAbs() { // A client that takes the server for a proxy sends the whole URL.
		visit.URI = r.URL.RequestURI()
	}
	for name, values := range r.Header {
		for _, value := range values {
			s.config.Redirects.ReadHeader(visit, name, value)
		}
	}
	return visit
}

// serveRedirect calls the redirect handler, for both paths. It turns a panic into a 500.
func (s *Server) serveRedirect(request *redirect.Request, response *redirect.Response) (handled, panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Redirects.ShowInternalError(response)
			response.Cause = newPanicError(cause)
			handled = true
			panicked = true
		}
	}()
	return s.config.Redirects.Serve(request, response), false
}

// recoverAppPanic turns a panic into a 500 or, if the response is under way, breaks that off. It must be deferred
// directly.
func (s *Server) recoverAppPanic(w *responseWriter) {
	cause := recover()
	if cause == nil {
		return
	}
	if cause != http.ErrAbortHandler { //nolint:errorlint // net/http also compares with ==
		w.entry.Err = newPanicError(cause)
	}
	switch w.mode {
	case modeStreaming:
		if !w.request.ProtoAtLeast(1, 1) { // Without chunks, an orderly close would mark the body as complete.
			connOf(w.request).abort()
		}
		panic(http.ErrAbortHandler)
	case modeBuffering:
		w.closes = true
		if isAPIPath(w.request.URL.Path) {
			w.reject(internalError())
			return
		}
		var errorPage redirect.Response
		s.config.Redirects.ShowInternalError(&errorPage)
		errorPage.Body = page.WithRequestID(errorPage.Body, w.entry.ID)
		w.replaceWith(&errorPage)
	case modeComplete: // The handler has only given up because its writes failed.
	}
}

// isDashboardPath reports whether path belongs to the dashboard. The health checks share its prefix but do not count,
// because load balancers call them over plain HTTP.
func isDashboardPath(path string) bool {
	return strings.HasPrefix(path, "/-/") && path != "/-/healthy" && path != "/-/ready"
}

// isAPIPath reports whether path belongs to the JSON API.
func isAPIPath(path string) bool { return path == "/api" || strings.HasPrefix(path, "/api/") }

// takesAPIKeys reports whether path belongs to any of the APIs.
func takesAPIKeys(path string) bool {
	return isAPIPath(path) || strings.HasPrefix(path, "/rest/") || path == "/yourls-api.php"
}

// bufferedBody is a request body in memory. Unlike io.NopCloser, it keeps the reader's ReadAt method.
type bufferedBody struct{ *bytes.Reader }

func (bufferedBody) Close() error { return nil }
