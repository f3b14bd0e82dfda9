package redirect

import (
	"net/http"

	"atajo/internal/core/link"
)

// A link with the status 307 or 308 redirects other methods than GET too, and the client then sends its body to the
// target. A link's own form must therefore never get such a status, or the target would get the password.

// serveOtherMethod answers a request whose method only a link with 307 or 308 takes. It reports whether the request was
// a visit, and was not rejected for its method.
func (h *Handler) serveOtherMethod(r *exchange, path string) (isVisit bool) {
	route, isVisit := h.tryPassOn(r, path)
	if isVisit {
		return true
	}
	allowed := allowedMethods
	if route != nil && route.Opts().HasForm() && r.statusOf(route) == link.StatusActive {
		allowed = allowedMethodsWithForm
	}
	h.methodNotAllowed(r.response, allowed)
	return false
}

// tryPassOn answers a request if its link redirects any method, or if the link cannot be looked up. Otherwise it leaves
// the response empty, and returns the link if there is one. A link that leads nowhere is treated like an unknown code.
func (h *Handler) tryPassOn(r *exchange, path string) (route *link.Route, answered bool) {
	if r.domain == nil || path == "" || r.isRead() || r.Method == http.MethodConnect || r.Method == http.MethodTrace {
		return nil, false
	}
	route = h.findRoute(r, path)
	if route == nil {
		failed := r.response.Status == http.StatusTooManyRequests || r.response.Status == http.StatusServiceUnavailable
		if !failed {
			r.response.Reset()
		}
		return nil, failed
	}
	if options := route.Opts(); !options.KeepsMethod() || options.HasForm() {
		return route, false
	}

	switch status := r.statusOf(route); {
	case status == link.StatusActive:
		h.passOn(r, route)
	case expiredURL(route, status) != "":
		h.rejectInactive(r, route, status)
	default:
		return nil, false
	}
	return route, true
}

// passOn redirects a request, with its method and its body, to the target of an active link that has no form.
//
// Link previews and scanners only read, so any user agent may spend a click here. OPTIONS is how some of them read, and
// is treated like HEAD.
func (h *Handler) passOn(r *exchange, route *link.Route) {
	isClick := r.Method != http.MethodOptions
	if route.Options.MaxClicks > 0 {
		if !isClick {
			h.showPage(r.response, http.StatusOK, h.pages.browserRequired)
			return
		}
		if !h.spendClick(r, route) {
			return
		}
	}
	visit := h.redirectToTarget(r, route)
	r.response.Status = route.Options.RedirectStatus
	if isClick {
		h.track(&visit, r.query)
	}
}

// isRead reports whether the method is GET or HEAD.
func (r *Request) isRead() bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// isLinkForm reports whether a POST comes from a link's password or confirmation page, or is a script's that sends
// nothing but a password. The link may have lost its form a moment ago. A form that is meant for the target may have a
// password too, but has other fields beside it.
func isLinkForm(r *exchange) bool {
	form, password := parseForm(r)
	return form.ID != "" || (password != "" && r.countFormFields() == 1)
}
