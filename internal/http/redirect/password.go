package redirect

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// serveWithPassword answers a visit to an active link that has a password. A GET
// shows the password form, and a POST with the right password is redirected.
// That form also serves as the confirmation page of a link that has both.
func (h *Handler) serveWithPassword(r *exchange, route *link.Route) {
	if h.UpgradeToHTTPS(r.Request, r.response) {
		return
	}
	if r.Method != http.MethodPost {
		h.showPage(r.response, http.StatusOK, h.pages.Password(newForm(r)))
		return
	}
	form, password := parseForm(r)
	if h.checkPassword(r, route, form, password) {
		h.acceptForm(r, route, form)
	}
}

// checkPassword reports whether password is the link's. If it returns false, it
// has answered the request, usually with a new form that shows the error.
func (h *Handler) checkPassword(r *exchange, route *link.Route, form page.Form, password string) bool {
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
