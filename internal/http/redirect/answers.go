package redirect

import (
	"errors"
	"net/http"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/http/page"
	"atajo/internal/storage/sqldb"
)

// unavailableRetryAfter is when a visitor is asked to try again after a 503.
const unavailableRetryAfter = 5 * time.Second

// The values of the Allow header.
const (
	allowedMethods         = "GET, HEAD"
	allowedMethodsWithForm = "GET, HEAD, POST"
)

// pages renders the visitor's pages. The HTML of those that never vary is
// rendered once.
type pages struct {
	*page.VisitorPages

	notFound         string
	blocked          string
	tooManyRequests  string
	unavailable      string
	locked           string
	internalError    string
	methodNotAllowed string
	browserRequired  string
	prefetchDeclined string
}

func newPages() *pages {
	p := &pages{VisitorPages: page.NewVisitorPages()}
	p.notFound = p.NotFound()
	p.blocked = p.Notice("This link was stopped as unsafe",
		"It led to an address that is blocked here, as phishing and malware are. "+
			"Do not trust the message that it came in.")
	p.tooManyRequests = p.Notice("Too many tries", "Wait a moment, then load this page again.")
	p.unavailable = p.Notice("Back in a moment", "The link cannot be looked up right now. Try again shortly.")
	p.locked = p.Notice("Back in a moment", "This link is locked while it is being changed. Try again shortly.")
	p.internalError = p.Notice("Something went wrong", "Try again shortly.")
	p.methodNotAllowed = p.Notice("Method not allowed",
		"A short link answers GET and HEAD. For other methods, it needs the redirect status 307 or 308.")
	p.browserRequired = p.Notice("Open this link in a browser",
		"It works a limited number of times, so it has no preview.")
	p.prefetchDeclined = p.Notice("Load this page again",
		"A short link opens when it is clicked, and not ahead of time.")
	return p
}

// redirectTo responds with a 302, or with a 303 to any method but GET and HEAD, so that the body is not sent on.
func redirectTo(r *exchange, target string) {
	r.response.Status = http.StatusFound
	if !r.isRead() {
		r.response.Status = http.StatusSeeOther
	}
	r.response.location = target
	r.response.allowsAnyOrigin = r.hasOrigin
}

func (h *Handler) showPage(response *Response, status int, html string) {
	response.Status = status
	response.Body = html
	response.securityPolicy = h.pages.SecurityPolicy
}

// showRetryPage shows a page with a Retry-After header of wait, rounded up to seconds.
func (h *Handler) showRetryPage(response *Response, status int, html string, wait time.Duration) {
	h.showPage(response, status, html)
	response.retryAfterSeconds = int((wait + time.Second - 1) / time.Second)
}

// ShowInternalError replaces the response so far with the page for a 500. The server calls it after a panic.
func (h *Handler) ShowInternalError(response *Response) {
	response.Reset()
	h.showPage(response, http.StatusInternalServerError, h.pages.internalError)
}

// unavailable answers a visit whose outcome is unknown, as in a database outage.
func (h *Handler) unavailable(response *Response, cause error) {
	response.Cause = cause
	html := h.pages.unavailable
	if errors.Is(cause, sqldb.ErrLocked) {
		html = h.pages.locked
	}
	h.showRetryPage(response, http.StatusServiceUnavailable, html, unavailableRetryAfter)
}

func (h *Handler) methodNotAllowed(response *Response, allowed string) {
	h.showPage(response, http.StatusMethodNotAllowed, h.pages.methodNotAllowed)
	response.allow = allowed
}

// rejectInactive answers a visit to a link that is not active. A link that has
// expired or has no clicks left redirects to its ExpiredURL, if it has one. A
// blocked one says so, and any other is treated as not found.
func (h *Handler) rejectInactive(r *exchange, route *link.Route, status link.Status) {
	if status == link.StatusBlocked {
		h.showBlocked(r)
		return
	}
	if url := expiredURL(route, status); url != "" {
		redirectTo(r, url)
		return
	}
	if route.Deleted {
		h.config.Misses.Record(r.domain.ID, r.Code())
	}
	h.notFound(r)
}

// expiredURL returns where a link with the given status redirects in place of its targets, or "".
func expiredURL(route *link.Route, status link.Status) string {
	if status != link.StatusExpired && status != link.StatusExhausted {
		return ""
	}
	return route.Opts().ExpiredURL
}
