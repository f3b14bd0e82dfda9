package dashboard

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/http/oidc"
	"atajo/internal/http/page"
	"atajo/internal/service/accounts"
)

// The browser reaches the OpenID provider by a link, and never by the redirect that answers a form. The
// Content-Security-Policy lets a form lead only to this site, and a provider may redirect on to any other.

const (
	oidcPath      = "/-/oidc/"
	oidcStartPath = oidcPath + "start"
	oidcLinkPath  = oidcPath + "link"
	// OIDCCallbackPath is where the provider sends the browser back to.
	OIDCCallbackPath = oidcPath + "callback"

	// flowCookiePrefix is followed by the flow's state. Each flow has its own cookie, so that two tabs can sign in.
	flowCookiePrefix = "atajo_oidc_"
	// These keep the cookies within what browsers and proxies accept.
	maxOpenFlows   = 5
	maxFlowBackLen = 600
)

// signOnFlow is what a browser keeps in a cookie while it is at the provider. The browser can change it, and gains
// nothing by that.
type signOnFlow struct {
	oidc.Flow
	back      string // The page on which the flow ends.
	linkToken string // From accounts.SignOn.BeginLink, if the flow links an identity and signs nobody in.
}

func (r *request) saveFlow(flow signOnFlow) {
	isOther := func(cookie *http.Cookie) bool { return !strings.HasPrefix(cookie.Name, flowCookiePrefix) }
	open := slices.DeleteFunc(r.http.Cookies(), isOther) // Browsers send the oldest first.
	for _, cookie := range open[:max(len(open)-maxOpenFlows+1, 0)] {
		r.setCookieUnder(oidcPath, cookie.Name, "", -time.Second)
	}
	values := url.Values{
		"nonce":    {flow.Nonce},
		"verifier": {flow.Verifier},
		"back":     {flow.back},
		"link":     {flow.linkToken},
	}
	r.setCookieUnder(oidcPath, flowCookiePrefix+flow.State, values.Encode(), accounts.SignOnTimeout)
}

// loadFlow returns the flow whose state is in the request's query.
func (r *request) loadFlow() (signOnFlow, error) {
	state := r.form.Get("state")
	values, err := url.ParseQuery(readCookie(r.http, flowCookiePrefix+state))
	if err != nil || len(values) == 0 {
		return signOnFlow{back: homePath}, errs.Forbidden(
			"this sign-in has been used already, is too old, or was begun in another browser; start again")
	}
	return signOnFlow{
		Flow:      oidc.Flow{State: state, Nonce: values.Get("nonce"), Verifier: values.Get("verifier")},
		back:      flowDestination(values.Get("back")),
		linkToken: values.Get("link"),
	}, nil
}

// flowDestination returns a path if a flow may end there, and otherwise the nearest page at which it may.
func flowDestination(path string) string {
	if len(url.QueryEscape(path)) > maxFlowBackLen {
		path, _, _ = strings.Cut(path, "?")
	}
	if !isDashboardPath(path) || strings.HasPrefix(path, oidcPath) || len(url.QueryEscape(path)) > maxFlowBackLen {
		return homePath
	}
	return path
}

// requireOIDC is middleware for the routes that exist only with a provider.
func (d *Dashboard) requireOIDC(next handler) handler {
	if d.OIDC == nil {
		return func(*request) error { return errs.NotFound("this server has no sign-in by OpenID Connect") }
	}
	return next
}

// signOnURL returns the address that starts a sign-in. It is on the default domain, because the provider returns
// there, and the flow's cookie must be found again.
func (r *request) signOnURL(back string) string {
	address := oidcStartPath
	if baseURL := r.dashboard.Domains.BaseURL(); r.http.Host != baseURL.Domain {
		address = baseURL.String() + address
	}
	if back == homePath {
		return address
	}
	return withQuery(address, url.Values{"back": {back}})
}

func (d *Dashboard) startSignOn(r *request) error {
	flow := signOnFlow{Flow: oidc.NewFlow(), back: flowDestination(r.form.Get("back"))}
	address, err := d.OIDC.AuthURL(r.ctx, flow.Flow)
	if err != nil {
		return r.showSignOnFailure(flow, err)
	}
	r.saveFlow(flow)
	return r.redirect(address, "")
}

func (d *Dashboard) finishSignOn(r *request) error {
	flow, err := r.loadFlow()
	if err != nil {
		return r.showSignOnFailure(flow, err)
	}
	r.setCookieUnder(oidcPath, flowCookiePrefix+flow.State, "", -time.Second)
	claims, err := d.OIDC.Finish(r.ctx, flow.Flow, r.form.Values)
	if err != nil {
		return r.showSignOnFailure(flow, err)
	}
	if flow.linkToken != "" {
		if err := d.SignOn.CompleteLink(r.ctx, r.principal, flow.linkToken, claims); err != nil {
			return r.showSignOnFailure(flow, err)
		}
		return r.redirect(flow.back, "Your account is linked, so you can sign in with single sign-on.")
	}
	session, err := d.SignOn.SignInByOIDC(r.ctx, claims)
	if err != nil {
		return r.showSignOnFailure(flow, err)
	}
	r.setSessionCookie(session)
	return r.redirect(flow.back, "")
}

// showSignOnFailure says why a flow has ended without a result, and leads to another attempt.
func (r *request) showSignOnFailure(flow signOnFlow, err error) error {
	data := refusal{Message: page.Sentence(r.recordError(err).Message)}
	switch {
	case flow.linkToken != "":
		data.Title = "Nothing was linked"
		data.Back = pageLink{Label: "Back to your password", Path: passwordPath}
	case !r.principal.Anonymous():
		data.Title = "Single sign-on failed"
		data.Back = pageLink{Label: "Go on as " + r.principal.Account.Name, Path: flow.back}
	default:
		data.Title = "Single sign-on failed"
		data.Links = []pageLink{{Label: "Try again", Path: r.signOnURL(flow.back)}}
		data.Back = pageLink{Label: "Back to the sign-in", Path: withQuery(signInPath, url.Values{"back": {flow.back}})}
	}
	return r.render("refusal", data)
}

// beginLink starts the flow that gives a signed-in user their identity at the provider.
func (d *Dashboard) beginLink(r *request) error {
	baseURL := d.Domains.BaseURL().String()
	if origin := r.http.Header.Get("Origin"); origin != "" && origin != baseURL {
		err := errs.Forbidden("the identity provider returns to %s, so sign in there to link your account", baseURL)
		return r.rejectForm(err, d.showChangePassword)
	}
	token, err := d.SignOn.BeginLink(r.ctx, r.principal, r.form.Get("confirmation"))
	if err != nil {
		return r.rejectForm(err, d.showChangePassword)
	}
	flow := signOnFlow{Flow: oidc.NewFlow(), back: passwordPath, linkToken: token}
	r.saveFlow(flow)
	return r.redirect(withQuery(oidcLinkPath, url.Values{"state": {flow.State}}), "")
}

// leaveForProvider shows the page that ends the redirects of beginLink's form, and goes on to the provider from there.
func (d *Dashboard) leaveForProvider(r *request) error {
	flow, err := r.loadFlow()
	if err != nil {
		return r.redirect(passwordPath, "")
	}
	address, err := d.OIDC.AuthURL(r.ctx, flow.Flow)
	if err != nil {
		return r.showSignOnFailure(flow, err)
	}
	r.w.Header().Set("Refresh", "0; url="+address)
	return r.render("sign_on", address)
}
