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

func (r *request) setSessionCookie(token string) {
	r.setCookie(sessionCookie, token, accounts.SessionLifetime)
	r.setTicketCookie(token)
}

func (r *request) deleteSessionCookie() {
	r.deleteCookie(sessionCookie)
	r.deleteTicketCookie()
}

// authenticateSession returns the principal that a session's token stands for in a request. Without a valid session,
// the principal is anonymous.
func (d *Dashboard) authenticateSession(ctx context.Context, r *http.Request, token string) (auth.Principal, error) {
	proxyUser, err := d.proxyUser(r)
	if err != nil {
		return auth.Principal{}, err
	}
	principal, err := d.Sessions.Authenticate(ctx, token, proxyUser)
	principal.FrontEnd = auth.FrontEndDashboard
	principal.ClientAddress = httpx.ClientAddress(r)
	reqlog.FromContext(ctx).User = principal.Account.Name
	return principal, err
}

// authenticate sets the request's principal. If that takes a new session, the response has its cookie.
func (d *Dashboard) authenticate(r *request) (err error) {
	r.principal, err = d.authenticateSession(r.ctx, r.http, r.session)
	if err != nil || !r.principal.Anonymous() {
		return err
	}
	return d.signInByProxy(r)
}

// useSession makes a new session that of the browser, and of the rest of this request.
func (d *Dashboard) useSession(r *request, token string) (err error) {
	r.setSessionCookie(token)
	r.session = token
	r.principal, err = d.authenticateSession(r.ctx, r.http, token)
	return err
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
