package dashboard

import (
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// readCookie returns the decoded value of a cookie, or "" if it is missing or malformed.
func readCookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	value, err := url.PathUnescape(cookie.Value)
	if err != nil {
		return ""
	}
	return value
}

// setCookie sets a cookie that scripts cannot read. Its path keeps browsers from sending it to short links or the API.
func (r *request) setCookie(name, value string, lifetime time.Duration) {
	r.setCookieUnder(homePath, name, value, lifetime)
}

// setCookieUnder is setCookie for a cookie that only the pages under a path need.
func (r *request) setCookieUnder(path, name, value string, lifetime time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name:     name,
		Value:    url.PathEscape(value),
		Path:     path,
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.usesSecureCookies(),
	})
}

func (r *request) deleteCookie(name string) { r.setCookie(name, "", -time.Second) }

// usesSecureCookies reports whether cookies are for HTTPS only. They are on the server's own HTTPS port. Otherwise
// they are if the base URL has that scheme, except for a browser on the server's machine that connects without a proxy.
func (r *request) usesSecureCookies() bool {
	if r.http.TLS != nil {
		return true
	}
	host := (&url.URL{Host: r.http.Host}).Hostname()
	addr, _ := netip.ParseAddr(host) // A host name gives the zero address, which is not a loopback one.
	isLocal := host == "localhost" || addr.IsLoopback()
	if isLocal && r.http.Header.Get("X-Forwarded-For") == "" {
		return false
	}
	return r.dashboard.Domains.BaseURL().Scheme == "https"
}
