package api

import (
	"net/http"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
)

const (
	allowedRequestHeaders = "Authorization, Content-Type, Idempotency-Key, If-Match, Last-Event-ID, X-Api-Key, " +
		"X-Request-Id, Accept, Cache-Control"
	// preflightMaxAge is in seconds. Chromium keeps the answer to a preflight no longer than this.
	preflightMaxAge = "7200"
)

// serveCORS opens the response to pages on other origins. It reports whether the request was a preflight, which it
// has then answered. Every path gets the same answer, so that a page can also read the error for an unknown route.
//
// The API never looks at cookies. Its responses are not cached, so they need no "Vary: Origin".
func serveCORS(w http.ResponseWriter, r *http.Request) (isPreflight bool) {
	if r.Header["Origin"] == nil {
		return false
	}
	header := w.Header()
	httpx.AllowAnyOrigin(header)
	if r.Method != http.MethodOptions || r.Header["Access-Control-Request-Method"] == nil {
		return false
	}
	reqlog.FromContext(r.Context()).SetRoute(reqlog.HandlerAPI, "preflight", "/api/")
	header.Set("Access-Control-Allow-Methods", strings.Join(routeMethods(), ", "))
	header.Set("Access-Control-Allow-Headers", allowedRequestHeaders)
	header.Set("Access-Control-Max-Age", preflightMaxAge)
	w.WriteHeader(http.StatusNoContent)
	return true
}

// requireOwnOrigin rejects a request without a key that a page on another origin has sent. Such a page could otherwise
// create links in the name of each of its visitors, and so escape the limit on each address.
func requireOwnOrigin(r *http.Request) error {
	var protection http.CrossOriginProtection
	if protection.Check(r) != nil {
		return errs.Unauthenticated(`a page on another origin must send an API key, as "Authorization: Bearer KEY"`)
	}
	return nil
}
