package redirect

import (
	"net/http"
	"slices"

	"atajo/internal/core/link"
)

// statusOf returns the status of a link for this visit. It is also blocked if the path or the query that the visit adds
// makes a blocked URL of one of its targets.
func (r *exchange) statusOf(route *link.Route) link.Status {
	status := r.policy.Status(route, r.Time)
	mayRedirect := status == link.StatusActive || status == link.StatusExhausted // A form may be submitted again.
	if route.Options == nil || !mayRedirect || !r.policy.Blocked.MayHaveURLs() {
		return status
	}
	forwards := route.Options.ForwardPath || (route.Options.ForwardQuery && r.query != "")
	if forwards && slices.ContainsFunc(reachableAddresses(route, r.addedPath, r.query), r.policy.Blocks) {
		return link.StatusBlocked
	}
	return status
}

// showBlocked tells a visitor that a link was stopped. The page is the same for all links, and names no target.
func (h *Handler) showBlocked(r *exchange) {
	h.showPage(r.response, http.StatusNotFound, h.pages.blocked)
}
