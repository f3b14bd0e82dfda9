package dashboard

import (
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
)

const (
	signInCookie = "atajo_sign_in"
	noticeCookie = "atajo_notice"
	zoneCookie   = "atajo_zone" // set by the script
)

func (c *call) cookie(name string) string {
	cookie, err := c.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.PathUnescape(cookie.Value)
	return value
}

// setCookie removes the cookie if life is negative. Its path keeps it away from
// short links and the API.
func (c *call) setCookie(name, value string, life time.Duration) {
	http.SetCookie(c.w, &http.Cookie{
		Name: name, Value: url.PathEscape(value), Path: "/-/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.secureCookies(),
	})
}

// secureCookies reports whether cookies are for HTTPS only. They are wherever
// the base URL is, except for a browser on the server's own machine.
func (c *call) secureCookies() bool {
	host := (&url.URL{Host: c.r.Host}).Hostname()
	addr, _ := netip.ParseAddr(host)
	direct := (host == "localhost" || addr.IsLoopback()) && c.r.Header.Get("X-Forwarded-For") == ""
	return c.Domains.BaseURL().Scheme == "https" && !direct
}

// checkCookieWillStay refuses a sign-in from a plain HTTP page, whose browser
// would drop the cookie without a word.
func (c *call) checkCookieWillStay() error {
	if c.secureCookies() && strings.HasPrefix(c.r.Header.Get("Origin"), "http://") {
		return errs.Forbidden("this page was opened without HTTPS, where no sign-in can last; use %s%s",
			c.Domains.BaseURL(), c.r.URL.EscapedPath())
	}
	return nil
}

func (c *call) leaveNotice(notice string) {
	c.setCookie(noticeCookie, shorten(200, notice), time.Minute)
}

func (c *call) takeNotice() string {
	notice := c.cookie(noticeCookie)
	if notice == "" || c.r.Header.Get("X-Refresh") != "" { // the script would not show it
		return ""
	}
	c.setCookie(noticeCookie, "", -time.Second)
	return notice
}

func (c *call) identify() (err error) {
	c.caller, err = c.Sessions.Authenticate(c.ctx, c.cookie(signInCookie))
	c.caller.Origin = httpx.Origin(c.r)
	return err
}

// Token proves that a form comes from a page that this sign-in was shown. It
// follows from the sign-in's secret, so every node can check it.
func (c *call) Token() string {
	return hex.EncodeToString(auth.HashSecret("form " + c.cookie(signInCookie)))
}

// checkOrigin refuses a form from another site. Browsers say where a form comes
// from; the token also covers those that do not.
func (c *call) checkOrigin(needsToken bool) error {
	if c.origins.Check(c.r) != nil {
		return errs.Forbidden("this form was sent from another site, so nothing was done")
	}
	if needsToken && c.posted() && subtle.ConstantTimeCompare([]byte(c.Form.Get("token")), []byte(c.Token())) != 1 {
		return errs.Forbidden("this form is from an earlier sign-in, so nothing was done; go back, reload the page and try again")
	}
	return nil
}
