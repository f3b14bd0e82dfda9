package dashboard

import (
	"crypto/subtle"
	"encoding/hex"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// Two checks protect forms against cross-site request forgery (CSRF). Current browsers say in a header which site a
// form comes from, and requireSameOrigin checks that. The CSRF token also covers browsers that send no such header.

const csrfTokenInput = "token"

// csrfToken returns the token that the forms of this session must carry. It is derived from the session token, so
// every node can check it and none has to store it.
func (r *request) csrfToken() string {
	return hex.EncodeToString(auth.HashSecret("form " + r.session))
}

// requireSameOrigin is middleware that rejects a form that a browser submitted from another site.
func (d *Dashboard) requireSameOrigin(next handler) handler {
	return func(r *request) error {
		if err := d.crossOrigin.Check(r.http); err != nil {
			return errs.Forbidden("this form was sent from another site, so nothing was done")
		}
		return next(r)
	}
}

// hasCSRFToken reports whether a POST has the session's CSRF token, which the template "form-tokens" adds to a form.
func (r *request) hasCSRFToken() bool {
	return subtle.ConstantTimeCompare([]byte(r.form.Get(csrfTokenInput)), []byte(r.csrfToken())) == 1
}
