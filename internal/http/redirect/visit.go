package redirect

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

// serveVisit answers a request for a short link. code is still percent-encoded.
func (h *Handler) serveVisit(r *exchange, code string) {
	// A prefetch is declined, because a browser that has the redirect does not ask again on the click. Counting the
	// prefetch would count clicks that never happen, and ignoring it would miss those that do.
	if r.prefetch {
		h.showPage(r.response, http.StatusForbidden, h.pages.prefetchDeclined)
		return
	}
	route := h.findRoute(r, code)
	if route == nil {
		return
	}

	status := r.policy.Status(route, r.Time)
	if status == link.StatusExhausted && h.serveResubmittedForm(r, route) {
		return
	}
	switch {
	case status != link.StatusActive:
		h.rejectInactive(r, route, status)
	case route.Options != nil:
		h.serveWithOptions(r, route)
	case r.Method == http.MethodGet:
		redirectTo(r, route.URL)
		visit := h.newVisit(r, route)
		h.config.Tracker.Add(&visit)
	case r.Method == http.MethodHead:
		redirectTo(r, route.URL)
	default:
		h.servePostWithoutPassword(r, route)
	}
}

// findRoute returns the link for a code that is still percent-encoded. If it returns nil, it has answered the request,
// with an error or with a link's preview.
func (h *Handler) findRoute(r *exchange, code string) *link.Route {
	if strings.Contains(code, "%") {
		r.codeBuffer = appendUnescaped(r.codeBuffer[:0], code)
		code = unsafeString(r.codeBuffer)
	}
	if route := h.config.Resolver.Cached(r.domain.ID, code, r.Time); route != nil {
		return route
	}
	// The code may become a cache key, so it needs memory of its own.
	return h.resolveUncached(r, strings.Clone(code))
}

// newVisit describes the request for click tracking. The strings in the result
// point into the server's buffers, so it is valid only during the request.
func (h *Handler) newVisit(r *exchange, route *link.Route) ingest.Visit {
	return ingest.Visit{
		Route:     route,
		At:        r.Time.Unix(),
		Client:    h.clientAddr(r.Request),
		Country:   h.countryFromProxy(r),
		UserAgent: r.userAgent,
		Referrer:  r.referrer,
	}
}

// resolveUncached is findRoute for a decoded code that is not in the local cache.
func (h *Handler) resolveUncached(r *exchange, code string) *link.Route {
	// Caching "not found" does not stop a scan of random codes, so each public
	// address has a rate limit on unknown ones.
	client := h.clientAddr(r.Request)
	limitApplies := !visitor.IsInternal(client)
	if limitApplies {
		if wait := h.notFoundLimiter.Wait(ratelimit.AddressKeys(client)[0], r.Time); wait > 0 {
			h.showRetryPage(r.response, http.StatusTooManyRequests, h.pages.tooManyRequests, wait)
			return nil
		}
	}

	route, isPreview, err := h.config.Resolver.ResolveVisit(context.Background(), r.domain.ID, code)
	switch {
	case errors.Is(err, link.ErrNotFound):
		if limitApplies {
			h.notFoundLimiter.Take(ratelimit.AddressKeys(client)[0], 1, r.Time)
		}
		h.notFound(r)
	case err != nil:
		h.unavailable(r.response, err)
	case isPreview:
		h.servePreview(r, route)
	default:
		return route
	}
	return nil
}
