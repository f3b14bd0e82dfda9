package redirect

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/resolve"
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

	status := r.statusOf(route)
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
		h.track(&visit, r.query)
	case r.Method == http.MethodHead:
		redirectTo(r, route.URL)
	default:
		h.serveStaleForm(r, route)
	}
}

// findRoute returns the link for a path that is still percent-encoded. If it returns nil, it has answered the request,
// with an error or with a link's preview.
func (h *Handler) findRoute(r *exchange, path string) *link.Route {
	code := path
	if strings.Contains(code, "%") {
		r.codeBuffer = link.AppendUnescaped(r.codeBuffer[:0], code)
		code = unsafeString(r.codeBuffer)
	}
	// A deleted link may give way to one that forwards paths.
	route := h.config.Resolver.Cached(r.domain.ID, code, r.Time)
	if route != nil && (!route.Deleted || !strings.Contains(code, "/")) {
		return route
	}

	match, found := h.config.Resolver.CachedBelow(r.domain.ID, code)
	if !found {
		// The code may outlive the request, so it needs memory of its own.
		match, found = h.resolveUncached(r, strings.Clone(code))
	}
	if !found {
		return nil
	}
	if match.AddedPathStart > 0 {
		r.addedPath, match.IsPreview = addedPathOf(path, match.AddedPathStart)
		if !match.Route.AcceptsPath(r.addedPath) {
			h.notFound(r)
			return nil
		}
	}
	if match.IsPreview {
		h.servePreview(r, match.Route)
		return nil
	}
	return match.Route
}

// newVisit describes the request for click tracking. The strings in the result
// point into the server's buffers, so it is valid only during the request.
func (h *Handler) newVisit(r *exchange, route *link.Route) ingest.Visit {
	return ingest.Visit{
		Route:          route,
		At:             r.Time.Unix(),
		Micros:         int32(r.Time.Nanosecond() / int(time.Microsecond)),
		Client:         h.clientAddr(r.Request),
		Country:        h.countryFromProxy(r),
		UserAgent:      r.userAgent,
		Referrer:       r.referrer,
		AcceptLanguage: r.acceptLanguage,
	}
}

// track counts a visit as a click. query is that of its request.
func (h *Handler) track(visit *ingest.Visit, query string) {
	if query != "" {
		visit.RawUTM = click.RawUTM(query)
	}
	if visit.Route.IsLarge() {
		detachFromRoute(visit)
	}
	h.config.Tracker.Add(visit)
}

// resolveUncached looks up a decoded code that is not in the local cache. If it finds no link, it answers the request.
func (h *Handler) resolveUncached(r *exchange, code string) (match resolve.Match, found bool) {
	limit := h.notFoundLimiter.of(h.clientAddr(r.Request))
	defer limit.end()
	isIssued := h.config.Resolver.IsIssued(code)
	if wait := limit.begin(isIssued); wait > 0 {
		h.metrics.shedByAddress.Inc()
		h.showRetryPage(r.response, http.StatusTooManyRequests, h.pages.tooManyRequests, wait)
		return resolve.Match{}, false
	}

	hints := resolve.Hints{
		Issued:           isIssued,
		ConnectionMissed: r.Conn.hasJustMissed(r.Time),
		AddressMissed:    limit.hasJustMissed(r.Time),
	}
	match, err := h.config.Resolver.ResolveVisit(context.Background(), r.domain.ID, code, hints)
	if errors.Is(err, resolve.ErrShed) {
		h.metrics.shedByNode.Inc()
	}
	switch {
	case errors.Is(err, link.ErrNotFound):
		limit.recordMiss()
		r.Conn.recordMiss()
		h.config.Misses.Record(r.domain.ID, code)
		h.notFound(r)
	case err != nil:
		h.unavailable(r.response, err)
	}
	return match, err == nil
}
