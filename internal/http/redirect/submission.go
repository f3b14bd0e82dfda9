package redirect

import (
	"context"
	"crypto/rand"
	"net/http"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
)

// formIDLength is the length of the text that rand.Text returns.
const formIDLength = 26

// newForm returns the form for a password or confirmation page. It has a random ID,
// so that submitting it twice, as a double-click does, counts as one click.
func newForm(r *exchange) page.Form {
	return page.Form{ID: rand.Text(), Referrer: visitor.ReferrerHost(r.referrer)}
}

// serveStaleForm answers a POST to an active link that has no form. If it comes from
// a password or confirmation page, that option was removed while the visitor had the
// page open, and they get what a GET would give them. Any other POST is rejected.
func (h *Handler) serveStaleForm(r *exchange, route *link.Route) {
	form, password := parseForm(r)
	hasClickLimit := route.Opts().MaxClicks > 0
	switch {
	case form.ID == "" && password == "":
		h.methodNotAllowed(r.response, allowedMethods)
	case hasClickLimit && h.isAutomated(r):
		h.showPage(r.response, http.StatusOK, h.pages.browserRequired)
	case hasClickLimit || h.mayRecordForm(r):
		h.acceptForm(r, route, form)
	default:
		h.redirectAndCountForm(r, route, form)
	}
}

// mayRecordForm reports whether a POST to a link with neither a form nor a
// click limit may be recorded. That is a database write, which anybody could
// otherwise cause at will, on any link. A form that is not recorded still leads to
// the target, but a double-click on it counts twice.
func (h *Handler) mayRecordForm(r *exchange) bool {
	return h.openFormLimiter.Take("", 1, r.Time) == 0
}

// acceptForm redirects the visitor who submitted a form, if the link has a click
// left for them. It counts the click, unless the form has just been submitted.
func (h *Handler) acceptForm(r *exchange, route *link.Route, form page.Form) {
	granted, repeated, err := h.config.Resolver.SubmitForm(context.Background(), route, form.ID)
	switch {
	case err != nil:
		h.unavailable(r.response, err)
	case !granted:
		h.rejectInactive(r, route, link.StatusExhausted)
	case repeated:
		h.redirectToTarget(r, route)
	default:
		h.redirectAndCountForm(r, route, form)
	}
}

func (h *Handler) redirectAndCountForm(r *exchange, route *link.Route, form page.Form) {
	visit := h.redirectToTarget(r, route)
	if form.ID != "" {
		// The Referer header of this request can only name the form's own page.
		// The form carries the referrer of the visit that led to it.
		visit.Referrer = referrerURL(form.Referrer)
	}
	h.track(&visit, r.query)
}

// serveResubmittedForm handles a double-click on a form whose first
// submission has taken the link's last click. The browser shows the response to
// the second, so that must redirect too. It returns false, without answering, if
// the request is anything else.
func (h *Handler) serveResubmittedForm(r *exchange, route *link.Route) (handled bool) {
	hasPassword := route.Opts().PasswordHash != ""
	if r.Method != http.MethodPost || (!hasPassword && h.isAutomated(r)) {
		return false
	}
	form, password := parseForm(r)
	if form.ID == "" || !h.config.Resolver.WasSubmitted(context.Background(), route, form.ID) {
		return false
	}
	if !hasPassword || h.checkPassword(r, route, form, password) {
		h.redirectToTarget(r, route)
	}
	return true
}

// parseForm reads a multipart or URL-encoded form from the request's body.
// It ignores the query string, because a password there would end up in logs and
// be passed on by forwardQuery. The form has no ID if a script sent only the
// password, or no body at all.
func parseForm(r *exchange) (form page.Form, password string) {
	if id := r.formValue("form"); len(id) == formIDLength {
		form.ID = id
	}
	// The client can send anything here, so it is cleaned like a Referer header.
	form.Referrer = visitor.ReferrerHost(referrerURL(r.formValue("referrer")))
	return form, r.formValue("password")
}

// referrerURL returns a URL for which visitor.ReferrerHost returns host. The host
// is all that the statistics keep of a referrer.
func referrerURL(host string) string {
	if host == "" {
		return ""
	}
	return "https://" + host + "/"
}
