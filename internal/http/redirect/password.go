package redirect

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
)

// formIDLength is the length of the text that rand.Text returns.
const formIDLength = 26

// serveWithPassword answers a visit to an active link that has a password. A GET
// shows the password form, and a POST with the right password is redirected.
//
// Each form has a random ID, so that submitting it twice, as a double-click does,
// counts as one click.
func (h *Handler) serveWithPassword(r *exchange, route *link.Route) {
	if UpgradeToHTTPS(r.Request, r.response) {
		return
	}
	if r.Method != http.MethodPost {
		form := page.PasswordForm{ID: rand.Text(), Referrer: visitor.ReferrerHost(r.referrer)}
		h.showPage(r.response, http.StatusOK, h.pages.Password(form))
		return
	}
	form, password := parsePasswordForm(r)
	if h.checkPassword(r, route, form, password) {
		h.acceptForm(r, route, form)
	}
}

// servePostWithoutPassword answers a POST to an active link that has no password.
// If that is a password form, the password was removed while the visitor had the
// form open, and they get what a GET would give them. Any other POST is rejected.
func (h *Handler) servePostWithoutPassword(r *exchange, route *link.Route) {
	form, password := parsePasswordForm(r)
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

// mayRecordForm reports whether a form for a link with neither a password nor a
// click limit may be recorded. That is a database write, which anybody could
// otherwise cause at will, on any link. A form that is not recorded still leads to
// the target, but a double-click on it counts twice.
func (h *Handler) mayRecordForm(r *exchange) bool {
	return h.openFormLimiter.Take("", 1, r.Time) == 0
}

// acceptForm redirects the visitor who submitted a form, if the link has a click
// left for them. It counts the click, unless the form has just been submitted.
func (h *Handler) acceptForm(r *exchange, route *link.Route, form page.PasswordForm) {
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

func (h *Handler) redirectAndCountForm(r *exchange, route *link.Route, form page.PasswordForm) {
	visit := h.redirectToTarget(r, route)
	if form.ID != "" {
		// The Referer header of this request can only name the form's own page.
		// The form carries the referrer of the visit that led to it.
		visit.Referrer = referrerURL(form.Referrer)
	}
	h.track(&visit, r.query)
}

// serveResubmittedForm handles a double-click on a password form whose first
// submission has taken the link's last click. The browser shows the response to
// the second, so that must redirect too. It returns false, without answering, if
// the request is anything else.
func (h *Handler) serveResubmittedForm(r *exchange, route *link.Route) (handled bool) {
	hasPassword := route.Opts().PasswordHash != ""
	if r.Method != http.MethodPost || (!hasPassword && h.isAutomated(r)) {
		return false
	}
	form, password := parsePasswordForm(r)
	if form.ID == "" || !h.config.Resolver.WasSubmitted(context.Background(), route, form.ID) {
		return false
	}
	if !hasPassword || h.checkPassword(r, route, form, password) {
		h.redirectToTarget(r, route)
	}
	return true
}

// checkPassword reports whether password is the link's. If it returns false, it
// has answered the request, usually with a new form that shows the error.
func (h *Handler) checkPassword(r *exchange, route *link.Route, form page.PasswordForm, password string) bool {
	err := h.config.Links.VerifyPassword(context.Background(), route, h.ClientAddress(r.Request), password)
	if err == nil {
		return true
	}
	userErr, ok := errors.AsType[*errs.Error](err)
	if !ok {
		h.unavailable(r.response, err)
		return false
	}

	form.ID = rand.Text()
	form.Error = userErr.Message
	html := h.pages.Password(form)
	if userErr.Kind == errs.KindRateLimited {
		h.showRetryPage(r.response, http.StatusTooManyRequests, html, userErr.RetryAfter)
	} else {
		h.showPage(r.response, http.StatusForbidden, html)
	}
	return false
}

// parsePasswordForm reads a multipart or URL-encoded form from the request's body.
// It ignores the query string, because a password there would end up in logs and
// be passed on by forwardQuery. The form has no ID if a script sent only the
// password.
func parsePasswordForm(r *exchange) (form page.PasswordForm, password string) {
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
