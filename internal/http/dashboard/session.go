package dashboard

import (
	"context"
	"net/http"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/accounts"
)

// sessionCookie holds the session token of a user who is signed in. accounts.Sessions issues and checks the tokens.
const sessionCookie = "atajo_sign_in"

// sessionToken returns the token in a request's session cookie, or "".
func sessionToken(r *http.Request) string { return readCookie(r, sessionCookie) }

func (r *request) setSessionCookie(token string) {
	r.setCookie(sessionCookie, token, accounts.SessionLifetime)
}

func (r *request) deleteSessionCookie() { r.deleteCookie(sessionCookie) }

// authenticateSession returns the principal whose session cookie a request carries. Without a valid session, the
// principal is anonymous.
func (d *Dashboard) authenticateSession(ctx context.Context, r *http.Request) (auth.Principal, error) {
	principal, err := d.Sessions.Authenticate(ctx, sessionToken(r))
	principal.FrontEnd = auth.FrontEndDashboard
	principal.ClientAddress = httpx.ClientAddress(r)
	reqlog.FromContext(ctx).User = principal.Account.Name
	return principal, err
}

// checkSessionCookieAccepted returns an error if the session cookie would be Secure, but the form was submitted from
// a plain HTTP page. The browser would silently drop that cookie, and signing in would seem to do nothing.
func (r *request) checkSessionCookieAccepted() error {
	if r.usesSecureCookies() && strings.HasPrefix(r.http.Header.Get("Origin"), "http://") {
		return errs.Forbidden("this page was opened without HTTPS, where no sign-in can last; use %s%s",
			r.dashboard.Domains.BaseURL(), r.http.URL.EscapedPath())
	}
	return nil
}
