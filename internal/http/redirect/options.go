package redirect

import (
	"context"

	"github.com/valyala/fasthttp"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// serveWithOptions answers a visit to an active link that has options.
func (h *Handler) serveWithOptions(r *request, route *link.Route) {
	ctx := r.ctx
	hasClickLimit := route.Options.MaxClicks > 0
	switch {
	case route.Options.PasswordHash != "":
		h.serveWithPassword(r, route)
	case ctx.IsPost():
		h.methodNotAllowed(ctx)
	case hasClickLimit && h.isAutomated(ctx):
		// A bot must neither use up a click nor learn the target without one.
		h.showPage(ctx, fasthttp.StatusOK, h.pages.browserRequired)
	case ctx.IsHead():
		h.redirectToTarget(r, route)
	default:
		if hasClickLimit && !h.spendClick(r, route) {
			return
		}
		visit := h.redirectToTarget(r, route)
		h.config.Tracker.Add(&visit)
	}
}

// isAutomated reports whether a request looks like anything but a person's click.
func (h *Handler) isAutomated(ctx *fasthttp.RequestCtx) bool {
	return ctx.IsHead() || h.userAgents.Classify(unsafeString(ctx.UserAgent())).Unattended
}

// spendClick takes one click from a link that has a click limit, and reports
// whether it got one. If it did not, it has answered the request.
func (h *Handler) spendClick(r *request, route *link.Route) bool {
	granted, err := h.config.Resolver.SpendClick(context.Background(), route)
	if err != nil {
		h.unavailable(r.ctx)
	} else if !granted {
		h.rejectInactive(r, route, link.StatusExhausted)
	}
	return granted
}

// redirectToTarget redirects to the target that a link's options choose. It
// returns the visit, which the caller records if it counts as a click.
func (h *Handler) redirectToTarget(r *request, route *link.Route) ingest.Visit {
	visit := h.newVisit(r, route)
	target := route.URL
	if route.Options.HasRulesOrSplit() {
		traits := h.visitorTraits(r.ctx, &visit)
		target = route.TargetFor(&traits)
		visit.Target = target
	}

	query := unsafeString(r.ctx.URI().QueryString())
	if route.Options.ForwardQuery && query != "" {
		buffer := h.buffers.Get().(*[]byte)
		defer h.buffers.Put(buffer)
		*buffer = link.AppendWithQuery((*buffer)[:0], target, query)
		target = unsafeString(*buffer)
	}
	redirectTo(r.ctx, target)
	return visit
}

// visitorTraits returns what a link's rules and split need to know of the visitor.
// The traits that only rules use are left out if the link has no rules.
func (h *Handler) visitorTraits(ctx *fasthttp.RequestCtx, visit *ingest.Visit) link.VisitorTraits {
	traits := link.VisitorTraits{SplitHash: visitor.SplitHash(visit.Route.ID, visit.Client, visit.UserAgent)}
	if len(visit.Route.Options.Rules) == 0 {
		return traits
	}
	agent := h.userAgents.Classify(visit.UserAgent)
	traits.Device = agent.Device
	traits.System = agent.System
	traits.Country = visit.Locate(h.config.Countries)
	traits.Language = visitor.Language(unsafeString(ctx.Request.Header.Peek(fasthttp.HeaderAcceptLanguage)))
	return traits
}
