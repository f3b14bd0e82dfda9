package redirect

import (
	"context"
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

// serveVisit answers a request for a short link. code is still percent-encoded.
func (h *Handler) serveVisit(r *request, code string) {
	ctx := r.ctx
	if isPrefetch(&ctx.Request.Header) {
		h.showPage(ctx, fasthttp.StatusForbidden, h.pages.prefetchDeclined)
		return
	}
	if strings.Contains(code, "%") {
		buffer := h.buffers.Get().(*[]byte)
		defer h.buffers.Put(buffer)
		*buffer = appendUnescaped((*buffer)[:0], code)
		code = unsafeString(*buffer)
	}

	now := ctx.Time()
	route := h.config.Resolver.Cached(r.domain.ID, code, now)
	if route == nil {
		// The code may become a cache key, so it needs memory of its own.
		route = h.resolveUncached(r, strings.Clone(code))
		if route == nil {
			return
		}
	}

	status := r.policy.Status(route, now)
	if status == link.StatusExhausted && h.serveResubmittedForm(r, route) {
		return
	}
	switch {
	case status != link.StatusActive:
		h.rejectInactive(r, route, status)
	case route.Options != nil:
		h.serveWithOptions(r, route)
	case ctx.IsGet():
		redirectTo(ctx, route.URL)
		visit := h.newVisit(r, route)
		h.config.Tracker.Add(&visit)
	case ctx.IsHead():
		redirectTo(ctx, route.URL)
	default:
		h.methodNotAllowed(ctx)
	}
}

// newVisit describes the request for click tracking. The strings in the result
// point into fasthttp's buffers, so it is valid only during the request.
func (h *Handler) newVisit(r *request, route *link.Route) ingest.Visit {
	return ingest.Visit{
		Route:     route,
		At:        r.ctx.Time().Unix(),
		Client:    h.clientAddr(r.ctx, r.peer),
		Country:   h.countryFromProxy(r),
		UserAgent: unsafeString(r.ctx.UserAgent()),
		Referrer:  unsafeString(r.ctx.Referer()),
	}
}

// resolveUncached finds a link that is not in the local cache. If it returns nil,
// it has answered the request, with an error or with a link's preview.
func (h *Handler) resolveUncached(r *request, code string) *link.Route {
	// Caching "not found" does not stop a scan of random codes, so each public
	// address has a rate limit on unknown ones.
	client := h.clientAddr(r.ctx, r.peer)
	limitApplies := !visitor.IsInternal(client)
	if limitApplies {
		if wait := h.notFoundLimiter.Wait(ratelimit.AddressKey(client), r.ctx.Time()); wait > 0 {
			h.showRetryPage(r.ctx, fasthttp.StatusTooManyRequests, h.pages.tooManyRequests, wait)
			return nil
		}
	}

	route, isPreview, err := h.config.Resolver.ResolveVisit(context.Background(), r.domain.ID, code)
	switch {
	case errors.Is(err, link.ErrNotFound):
		if limitApplies {
			h.notFoundLimiter.Take(ratelimit.AddressKey(client), 1, r.ctx.Time())
		}
		h.notFound(r)
	case err != nil:
		h.unavailable(r.ctx)
	case isPreview:
		h.servePreview(r, route)
	default:
		return route
	}
	return nil
}
