package redirect

import (
	"context"
	"net/http"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// serveWithOptions answers a visit to an active link that has options.
func (h *Handler) serveWithOptions(r *exchange, route *link.Route) {
	hasClickLimit := route.Options.MaxClicks > 0
	switch {
	case route.Options.PasswordHash != "":
		h.serveWithPassword(r, route)
	case route.Options.Confirm:
		h.serveWithConfirm(r, route)
	case r.Method == http.MethodPost && route.Options.KeepsMethod() && !isLinkForm(r):
		h.passOn(r, route)
	case r.Method == http.MethodPost:
		h.serveStaleForm(r, route)
	case hasClickLimit && h.isAutomated(r):
		// A bot must neither use up a click nor learn the target without one.
		h.showPage(r.response, http.StatusOK, h.pages.browserRequired)
	case r.Method == http.MethodHead:
		h.redirectToTarget(r, route)
	default:
		if hasClickLimit && !h.spendClick(r, route) {
			return
		}
		visit := h.redirectToTarget(r, route)
		h.track(&visit, r.query)
	}
}

// isAutomated reports whether a request looks like anything but a person's click.
func (h *Handler) isAutomated(r *exchange) bool {
	return r.Method == http.MethodHead || h.config.Tracker.ClassifyAgent(r.userAgent).Unattended
}

// spendClick takes one click from a link that has a click limit, and reports
// whether it got one. If it did not, it has answered the request.
func (h *Handler) spendClick(r *exchange, route *link.Route) bool {
	granted, err := h.config.Resolver.SpendClick(context.Background(), route)
	if err != nil {
		h.unavailable(r.response, err)
	} else if !granted {
		h.rejectInactive(r, route, link.StatusExhausted)
	}
	return granted
}

// redirectToTarget redirects to the target that a link's options choose, if it has
// any. It returns the visit, which the caller records if it counts as a click.
// Only a GET or a HEAD gets the link's own status.
func (h *Handler) redirectToTarget(r *exchange, route *link.Route) ingest.Visit {
	visit := h.newVisit(r, route)
	target := route.URL
	if route.Options == nil {
		redirectTo(r, target)
		return visit
	}
	if route.Options.HasRulesOrSplit() {
		traits := h.visitorTraits(r, &visit)
		target = route.TargetFor(&traits)
		visit.Target = target
	}
	if route.Options.ForwardPath {
		target = link.WithPath(target, r.addedPath)
	}

	if route.Options.ForwardQuery && r.query != "" || !route.Options.UTM.IsZero() {
		r.response.targetBuffer = route.Options.AppendLocation(r.response.targetBuffer[:0], target, r.query)
		target = unsafeString(r.response.targetBuffer)
	}
	redirectTo(r, target)
	if r.isRead() {
		r.response.Status = route.Options.EffectiveRedirectStatus()
	}
	return visit
}

// visitorTraits returns what a link's rules and split need to know of the visitor.
// The traits that only rules use are left out if the link has no rules.
func (h *Handler) visitorTraits(r *exchange, visit *ingest.Visit) link.VisitorTraits {
	traits := link.VisitorTraits{SplitHash: visitor.SplitHash(visit.Route.ID, visit.Client, visit.UserAgent)}
	if len(visit.Route.Options.Rules) == 0 {
		return traits
	}
	agent := h.config.Tracker.ClassifyAgent(visit.UserAgent)
	traits.Device = agent.Device
	traits.System = agent.System
	traits.Country = visit.Locate(h.config.Countries)
	traits.Language = visitor.Language(r.acceptLanguage)
	return traits
}
