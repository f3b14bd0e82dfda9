package dashboard

import (
	"net/http"
	"net/url"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/page"
	"atajo/internal/service/accounts"
)

// The redirect handler shows the suggestions for an unknown name, if it can tell who asks. This file has the cookies by
// which it can, and the page to which it sends the browsers whose session it cannot see. Package page names both.

const (
	optInPath = page.OptInPath
	// optInLifetime is the longest that browsers keep a cookie.
	optInLifetime = 400 * 24 * time.Hour
)

// setTicketCookie gives the browser the ticket of a session, unless it has that already.
func (r *request) setTicketCookie(session string) {
	ticket := r.dashboard.Sessions.Ticket(session)
	// With the proxy's header, only a session of the proxy counts. A request with an invalid one was refused already.
	if name, _ := r.dashboard.proxyUser(r.http); name != "" {
		ticket = page.ProxyTicket
	}
	if readCookie(r.http, page.TicketCookie) != ticket {
		r.setCookieUnder("/", page.TicketCookie, ticket, accounts.SessionLifetime)
	}
}

func (r *request) deleteTicketCookie() { r.setCookieUnder("/", page.TicketCookie, "", -time.Second) }

// showMissing answers for an unknown name in place of the redirect handler. Somebody who is not signed in gets what
// that would have given them.
func (d *Dashboard) showMissing(r *request) error {
	host := r.form.Get("host")
	path := r.form.Get("path")
	domain, isServed := d.Domains.Serving(host)
	if !isServed || !domain.Suggest {
		r.sendVisitorPage(d.visitorPages.NotFound())
		return nil
	}
	if r.principal.Anonymous() {
		if location := d.Domains.NotFoundLocation(domain, host, path); location != "" {
			return r.redirect(location, "")
		}
		r.sendVisitorPage(d.visitorPages.NotFound())
		return nil
	}

	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	result, err := d.Suggestions.Find(r.ctx, r.principal, domain, path)
	if err != nil {
		return err
	}
	origin := ""
	if host != r.http.Host {
		origin = d.Domains.BrowserOrigin(domain)
	}
	r.sendVisitorPage(d.visitorPages.Suggestions(result, origin))
	return nil
}

// sendVisitorPage answers with a 404 that looks like those of the redirect handler.
func (r *request) sendVisitorPage(html string) {
	r.w.Header().Set("Content-Security-Policy", r.dashboard.visitorPages.SecurityPolicy)
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(http.StatusNotFound)
	_, _ = r.w.Write([]byte(html))
}

// optInPage is the data of suggest.html.
type optInPage struct {
	Host string
	IsOn bool
}

// showOptIn offers to set page.OptInCookie for the host on which it is opened. It needs no session, since it is for
// hosts where the browser has none.
func (d *Dashboard) showOptIn(r *request) error {
	if domain, _ := d.Domains.Serving(r.http.Host); !domain.Suggest {
		return errs.NotFound("this domain makes no suggestions; an admin can turn them on under Settings, Domains")
	}
	return r.render("suggest", optInPage{Host: r.http.Host, IsOn: readCookie(r.http, page.OptInCookie) != ""})
}

func (d *Dashboard) setOptIn(r *request) error {
	// The cookie holds no secret, and is not Secure because a host such as "go" has no HTTPS.
	cookie := &http.Cookie{
		Name:     page.OptInCookie,
		Path:     "/",
		MaxAge:   -1,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
	if r.form.isChecked("on") {
		cookie.Value = "on"
		cookie.MaxAge = int(optInLifetime.Seconds())
	}
	http.SetCookie(r.w, cookie)
	return r.redirect(optInPath, "")
}

// OptInLinks returns a link to the opt-in page of each domain with suggestions that the session's cookies do not reach.
func (v view) OptInLinks() []pageLink {
	domains := v.request.dashboard.Domains
	current, _ := domains.Serving(v.request.http.Host)
	var links []pageLink
	for _, domain := range domains.All() {
		if domain.Suggest && domain.ID != current.ID && domain.ID != link.DefaultDomain {
			origin := domains.BrowserOrigin(domain)
			links = append(links, pageLink{Label: link.DisplayHost(domain.Name), Path: origin + optInPath})
		}
	}
	return links
}
