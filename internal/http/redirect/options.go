package redirect

import (
	"context"
	"slices"

	"github.com/valyala/fasthttp"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
)

// follow answers a visit to an active link that has options.
func (h *handler) follow(ctx *fasthttp.RequestCtx, at site, route *link.Route) {
	limited := route.Options.MaxClicks > 0
	switch {
	case route.Options.PasswordHash != "":
		h.openWithPassword(ctx, at, route)
	case ctx.IsPost():
		h.pages.refuseMethod(ctx)
	case limited && (ctx.IsHead() || h.agents.Classify(view(ctx.UserAgent())).Automatic):
		h.pages.show(ctx, fasthttp.StatusOK, h.pages.limited)
	case ctx.IsHead():
		h.sendToTarget(ctx, route)
	case !limited || h.spend(ctx, at, route):
		visit := h.sendToTarget(ctx, route)
		h.Tracker.Add(&visit)
	}
}

// sendToTarget redirects to the target that a link's options pick, and returns
// the visit for the caller to count.
func (h *handler) sendToTarget(ctx *fasthttp.RequestCtx, route *link.Route) ingest.Visit {
	o := route.Options
	visit, target := h.visitOf(ctx, route), route.URL
	if o.HasRulesOrSplit() {
		who := h.describe(ctx, &visit)
		target = route.TargetFor(&who)
		visit.Target = target
	}
	if query := view(ctx.URI().QueryString()); o.ForwardQuery && query != "" {
		buffer := h.scratch.Get().(*[]byte)
		defer h.scratch.Put(buffer)
		*buffer = link.AppendWithQuery((*buffer)[:0], target, query)
		target = view(*buffer)
	}
	sendTo(ctx, target)
	return visit
}

func (h *handler) describe(ctx *fasthttp.RequestCtx, v *ingest.Visit) link.Visitor {
	who := link.Visitor{SplitHash: visitor.SplitHash(v.Route.ID, v.Client, v.UserAgent)}
	if len(v.Route.Options.Rules) > 0 {
		agent := h.agents.Classify(v.UserAgent)
		who.Device, who.System, who.Country = agent.Device, agent.System, v.Locate(h.Countries)
		who.Language = visitor.Language(view(ctx.Request.Header.Peek(fasthttp.HeaderAcceptLanguage)))
	}
	return who
}

// spend reports whether the visit got one of the link's clicks. If not, it has answered.
func (h *handler) spend(ctx *fasthttp.RequestCtx, at site, route *link.Route) bool {
	granted, err := h.Resolver.SpendClick(context.Background(), route)
	if err != nil {
		h.pages.cannotTell(ctx)
	} else if !granted {
		h.pages.turnAway(ctx, at, route, link.StatusExhausted)
	}
	return granted
}

// preview answers a visit to a link's code with a "+" behind it.
func (h *handler) preview(ctx *fasthttp.RequestCtx, at site, route *link.Route) {
	p := page.Preview{Path: "/" + link.EscapeCode(route.Code)}
	switch o := route.Opts(); {
	case at.policy.Status(route, ctx.Time()) != link.StatusActive:
		h.pages.deadEnd(ctx, at)
		return
	case o.PasswordHash != "":
		p.Secret = "Only those who know its password can see that."
	case o.HasAccessControl():
		p.Secret = "It works a limited number of times, so only a visit can tell."
	default:
		targets := slices.Collect(route.Targets())
		if len(o.Split) > 0 { // which leaves nobody for the link's own URL
			targets = targets[1:]
		}
		for _, target := range targets {
			if !slices.Contains(p.Targets, target) {
				p.Targets = append(p.Targets, target)
			}
		}
	}
	h.pages.show(ctx, fasthttp.StatusOK, h.pages.Preview(p))
}
