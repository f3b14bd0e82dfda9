package redirect

import (
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// unavailableRetryAfter is when a visitor is asked to try again after a 503.
const unavailableRetryAfter = 5 * time.Second

// pages renders the visitor's pages. The HTML of those that never vary is
// rendered once.
type pages struct {
	*page.VisitorPages

	// notFound is shown whatever the reason, so that it reveals nothing about a link.
	notFound         string
	tooManyRequests  string
	unavailable      string
	internalError    string
	methodNotAllowed string
	browserRequired  string
	prefetchDeclined string
}

func newPages() *pages {
	p := &pages{VisitorPages: page.NewVisitorPages()}
	p.notFound = p.Notice("Link not found", "Check the address, or ask whoever sent it.")
	p.tooManyRequests = p.Notice("Too many tries", "Wait a moment, then load this page again.")
	p.unavailable = p.Notice("Back in a moment", "The link cannot be looked up right now. Try again shortly.")
	p.internalError = p.Notice("Something went wrong", "Try again shortly.")
	p.methodNotAllowed = p.Notice("Method not allowed", "A short link answers GET and HEAD.")
	p.browserRequired = p.Notice("Open this link in a browser",
		"It works a limited number of times, so it has no preview.")
	p.prefetchDeclined = p.Notice("Load this page again",
		"A short link opens when it is clicked, and not ahead of time.")
	return p
}

// setHeader sets a response header whose name is already in canonical form. It is
// faster than Header.Set, which would normalize the name.
func setHeader(ctx *fasthttp.RequestCtx, name, value string) {
	ctx.Response.Header.SetCanonical(unsafeBytes(name), unsafeBytes(value))
}

// redirectTo responds with a 302, or with a 303 to a POST. It sets Location
// itself, because ctx.Redirect would rewrite the target.
func redirectTo(ctx *fasthttp.RequestCtx, target string) {
	status := fasthttp.StatusFound
	if ctx.IsPost() {
		status = fasthttp.StatusSeeOther
	}
	ctx.SetStatusCode(status)
	setHeader(ctx, fasthttp.HeaderLocation, target)
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
}

func (h *Handler) showPage(ctx *fasthttp.RequestCtx, status int, html string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/html; charset=utf-8")
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
	setHeader(ctx, fasthttp.HeaderContentSecurityPolicy, h.pages.SecurityPolicy)
	setHeader(ctx, fasthttp.HeaderReferrerPolicy, "no-referrer")
	ctx.SetBodyString(html)
}

// showRetryPage shows a page with a Retry-After header of wait, rounded up to seconds.
func (h *Handler) showRetryPage(ctx *fasthttp.RequestCtx, status int, html string, wait time.Duration) {
	h.showPage(ctx, status, html)
	seconds := int((wait + time.Second - 1) / time.Second)
	setHeader(ctx, fasthttp.HeaderRetryAfter, strconv.Itoa(seconds))
}

// ShowInternalError replaces the response so far with the page for a 500, and has
// the connection closed. The server calls it after a panic.
func (h *Handler) ShowInternalError(ctx *fasthttp.RequestCtx) {
	ctx.Response.Reset()
	h.showPage(ctx, fasthttp.StatusInternalServerError, h.pages.internalError)
	ctx.SetConnectionClose()
}

// unavailable answers a visit whose outcome is unknown, as in a database outage.
func (h *Handler) unavailable(ctx *fasthttp.RequestCtx) {
	h.showRetryPage(ctx, fasthttp.StatusServiceUnavailable, h.pages.unavailable, unavailableRetryAfter)
}

func (h *Handler) methodNotAllowed(ctx *fasthttp.RequestCtx) {
	h.showPage(ctx, fasthttp.StatusMethodNotAllowed, h.pages.methodNotAllowed)
	setHeader(ctx, fasthttp.HeaderAllow, "GET, HEAD")
}

// notFound answers a visit that leads to no target. It redirects to the domain's
// NotFoundURL if there is one, and otherwise shows the page for a 404.
func (h *Handler) notFound(r *request) {
	if url := r.domain.NotFoundURL; url != "" && !r.policy.Blocks(url) {
		redirectTo(r.ctx, url)
		return
	}
	h.showPage(r.ctx, fasthttp.StatusNotFound, h.pages.notFound)
}

// rejectInactive answers a visit to a link that is not active. A link that has
// expired or has no clicks left redirects to its ExpiredURL, if it has one. Any
// other is treated as not found.
func (h *Handler) rejectInactive(r *request, route *link.Route, status link.Status) {
	ended := status == link.StatusExpired || status == link.StatusExhausted
	if url := route.Opts().ExpiredURL; ended && url != "" {
		redirectTo(r.ctx, url)
		return
	}
	h.notFound(r)
}
