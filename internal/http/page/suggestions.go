package page

import (
	"net/url"

	"atajo/internal/core/link"
	"atajo/internal/service/suggestions"
)

// The session's cookie reaches only the dashboard, and only on the host where the person has signed in. The dashboard
// therefore sets these cookies, by which the redirect handler tells who is to get suggestions.
const (
	// TicketCookie holds the ticket of a session on the same host, or ProxyTicket.
	TicketCookie = "atajo_ticket"
	// ProxyTicket stands for a session that counts only together with a proxy's header. A proxy may add that to the
	// dashboard's requests alone, so the browser is sent to MissingPath on the same host.
	ProxyTicket = "proxy"
	// OptInCookie marks a browser whose session is on the base URL's host, and which is sent to MissingPath there.
	OptInCookie = "atajo_suggest"
)

// MissingPath is the dashboard's page with the suggestions for an unknown name.
const MissingPath = "/-/missing"

// OptInPath is the dashboard's page that sets OptInCookie for the host on which it is opened.
const OptInPath = "/-/suggest"

// MissingURL returns the path and query of that page, for the Host header and the undecoded path of a visit.
func MissingURL(host, path string) string {
	return MissingPath + "?" + url.Values{"host": {host}, "path": {path}}.Encode()
}

// CreateURL returns the path and query of the dashboard's form for a new link, with its domain and alias filled in.
func CreateURL(domain, alias string) string {
	return "/-/?" + url.Values{"alias": {alias}, "on": {domain}}.Encode()
}

type suggestionsPage struct {
	suggestions.Result
	Origin string
}

// URLOf returns the address of a link on the page's domain.
func (p suggestionsPage) URLOf(s suggestions.Suggestion) string {
	return p.Origin + "/" + link.EscapeCode(s.Code)
}

// CreateURL returns where the page's button leads.
func (p suggestionsPage) CreateURL() string { return CreateURL(p.Domain, p.Name) }

// Suggestions returns the page that a signed-in person gets in place of NotFound. origin is the scheme and host of its
// links, and is empty if the page is served on that host.
func (v *VisitorPages) Suggestions(result suggestions.Result, origin string) string {
	return v.render("suggestions", suggestionsPage{Result: result, Origin: origin})
}
