package redirect

import (
	"net/http"
	"slices"

	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// servePreview shows where a link leads, instead of redirecting. A link with a
// password, a click limit or a confirmation page keeps its targets hidden.
func (h *Handler) servePreview(r *exchange, route *link.Route) {
	status := r.statusOf(route)
	if status == link.StatusBlocked {
		h.showBlocked(r)
		return
	}
	if status != link.StatusActive {
		h.notFound(r)
		return
	}

	preview := page.Preview{
		Path:     link.VisitPath(route.Code, r.addedPath),
		ShortURL: h.config.BaseURL.Scheme + "://" + r.Host + "/" + link.EscapeCode(route.Code),
	}
	if r.query != "" {
		preview.Path += "?" + string(link.AppendVisitQuery(nil, r.query))
	}
	options := route.Opts()
	switch {
	case options.PasswordHash != "":
		preview.HiddenReason = "Only those who know its password can see that."
	case options.MaxClicks > 0:
		preview.HiddenReason = "It works a limited number of times, so only a visit can tell."
	case options.HasAccessControl():
		preview.HiddenReason = "It opens at the press of a button, so only a visit can tell."
	default:
		preview.Targets = reachableAddresses(route, r.addedPath, r.query)
	}
	h.showPage(r.response, http.StatusOK, h.pages.Preview(preview))
}

// reachableAddresses returns each address to which an active link can redirect a
// visit with the given added path and query string, once.
func reachableAddresses(route *link.Route, addedPath, query string) []string {
	options := route.Opts()
	targets := slices.Collect(route.Targets())
	if len(options.Split) > 0 {
		// The first target is the link's own URL, which a split sends nobody to.
		targets = targets[1:]
	}
	var distinct []string
	for _, target := range targets {
		if options.ForwardPath {
			target = link.WithPath(target, addedPath)
		}
		address := string(options.AppendLocation(nil, target, query))
		if !slices.Contains(distinct, address) {
			distinct = append(distinct, address)
		}
	}
	return distinct
}
