package redirect

import (
	"context"
	"errors"
	"slices"

	"github.com/valyala/fasthttp"

	"atajo/internal/link"
	"atajo/internal/page"
	"atajo/internal/track"
	"atajo/internal/visitor"
)

// follow answers a visit to an active link that has options.
func (h *handler) follow(ctx *fasthttp.RequestCtx, at site, route *link.Route) {
	o := route.Options
	switch {
	case o.PasswordHash != "":
		if !h.unlock(ctx, route) {
			return
		}
	case ctx.IsPost():
		h.pages.refuseMethod(ctx)
		return
	case o.MaxClicks > 0 && (ctx.IsHead() || h.agents.Classify(view(ctx.UserAgent())).Preview):
		h.pages.show(ctx, fasthttp.StatusOK, h.pages.limited)
		return
	}
	if o.MaxClicks > 0 && !h.spend(ctx, at, route) {
		return
	}

	visit, target := h.visitOf(ctx, route), route.URL
	if o.Branches() {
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
	if sendTo(ctx, target); !ctx.IsHead() {
		h.Tracker.Add(&visit)
	}
}

func (h *handler) describe(ctx *fasthttp.RequestCtx, v *track.Visit) link.Visitor {
	who := link.Visitor{Lot: visitor.Lot(v.Route.ID, v.Client, v.UserAgent)}
	if len(v.Route.Options.Rules) > 0 {
		agent := h.agents.Classify(v.UserAgent)
		who.Device, who.System, who.Country = agent.Device, agent.System, v.Locate(h.Countries)
		who.Language = visitor.Language(view(ctx.Request.Header.Peek(fasthttp.HeaderAcceptLanguage)))
	}
	return who
}

// unlock reports whether the request has the link's password. If not, it has answered.
func (h *handler) unlock(ctx *fasthttp.RequestCtx, route *link.Route) bool {
	if !ctx.IsPost() {
		h.pages.show(ctx, fasthttp.StatusOK, h.pages.password)
		return false
	}
	err := h.Manager.Unlock(context.Background(), route, h.client(ctx), postedPassword(ctx))
	refusal, refused := errors.AsType[*link.Error](err)
	switch {
	case err == nil:
		return true
	case !refused:
		h.pages.cannotTell(ctx)
	case refusal.Cause == link.CauseLimited:
		h.pages.askToRetry(ctx, fasthttp.StatusTooManyRequests, h.pages.Password(refusal.Message), refusal.RetryAfter)
	default:
		h.pages.show(ctx, fasthttp.StatusForbidden, h.pages.Password(refusal.Message))
	}
	return false
}

// postedPassword does not look in the query, which logs and forwardQuery would pass on.
func postedPassword(ctx *fasthttp.RequestCtx) string {
	const maxFormBytes = 16 << 10 // a compressed form could otherwise unpack to any size
	if form, err := ctx.MultipartFormWithLimit(maxFormBytes); err == nil && len(form.Value["password"]) > 0 {
		return form.Value["password"][0]
	}
	return string(ctx.PostArgs().Peek("password"))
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
	case o.Guarded():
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
