package server

// This file gives requests their IDs, and describes them for package reqlog.

import (
	"cmp"
	"errors"
	"net/http"
	"runtime/debug"
	"strings"

	"atajo/internal/http/page"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
	"atajo/internal/resolve"
)

// The operations of the requests that reach no route of the app handler.
const (
	operationVisit    = "visit"
	operationRejected = "rejected"
	operationUpgrade  = "upgrade to HTTPS"
	operationUnknown  = "unknown route"
)

// offeredID returns a copy of the value of X-Request-Id in a head, or "". The head may be incomplete or malformed.
func offeredID(head string) string {
	for line := range strings.Lines(head) {
		name, value, _ := strings.Cut(line, ":")
		if equalFold(name, reqlog.IDHeader) && strings.HasSuffix(value, "\n") {
			return strings.Clone(strings.TrimSpace(value))
		}
	}
	return ""
}

// needsEntry reports whether an answer of the redirect handler gets a request ID and is recorded. Without an access
// log, only errors do, so that a redirect costs no more for it.
func (s *Server) needsEntry(response *redirect.Response) bool {
	return response.Status >= http.StatusBadRequest || s.hasAccessLog
}

// describeVisit fills in the entry of a request that the redirect handler has answered. It also puts the request's ID
// on the page of a failure.
func (s *Server) describeVisit(entry *reqlog.Entry, request *redirect.Request, response *redirect.Response) {
	entry.SetRoute(reqlog.HandlerVisit, operationVisit, "/{code}")
	entry.Start = request.Time
	entry.Status = response.Status
	entry.Err = response.Cause
	entry.Shed = errors.Is(response.Cause, resolve.ErrShed)
	entry.Link.Code = request.Code()
	if response.Status != http.StatusInternalServerError { // After a panic, the handler is not called again.
		entry.Link.Domain = s.config.Redirects.DomainName(request)
	}
	if response.Status >= http.StatusInternalServerError {
		response.Body = page.WithRequestID(response.Body, entry.ID)
	}
}

// rejection records a request that reaches no handler, and returns the whole response to it. id is the ID that the
// request has offered, if any.
func (s *Server) rejection(id string, p problem) []byte {
	entry := reqlog.NewEntry(id, "")
	entry.Operation = operationRejected
	entry.Status = p.status
	if p.isServerFault() {
		entry.Fail(p)
	}
	s.config.Requests.Record(entry)
	return appendProblem(nil, p, entry)
}

// record passes the request's entry to the recorder, unless it is omitted or that is done. A buffered response is
// recorded before it is sent, so that whoever has the response finds it in the metrics.
func (w *responseWriter) record() {
	if w.omitsEntry || w.recorded {
		return
	}
	w.recorded = true
	w.entry.Status = cmp.Or(w.status, http.StatusOK)
	_, panicked := errors.AsType[*reqlog.PanicError](w.entry.Err)
	if w.writeFailed && !panicked { // The client has left, or wanted no body. That is no failure of the server.
		w.entry.Err = nil
	}
	w.server.config.Requests.Record(w.entry)
}

// newPanicError must be called while the panic is being recovered, so that the stack still leads to its cause.
func newPanicError(value any) error {
	return &reqlog.PanicError{Value: value, Stack: debug.Stack()}
}
