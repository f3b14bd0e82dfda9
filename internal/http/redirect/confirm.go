package redirect

import (
	"net/http"

	"atajo/internal/core/link"
)

// serveWithConfirm answers a visit to an active link that has Confirm and no
// password. A GET or HEAD shows a page with a button. Any POST is the visit, with or
// without that page's form, so that a script can follow the link too.
func (h *Handler) serveWithConfirm(r *exchange, route *link.Route) {
	switch {
	case r.Method != http.MethodPost:
		h.showPage(r.response, http.StatusOK, h.pages.Confirm(newForm(r)))
	case route.Options.MaxClicks > 0 && h.isAutomated(r):
		// Some crawlers submit the forms that they find, which must not use up a click.
		h.showPage(r.response, http.StatusOK, h.pages.browserRequired)
	default:
		form, _ := parseForm(r)
		h.acceptForm(r, route, form)
	}
}
