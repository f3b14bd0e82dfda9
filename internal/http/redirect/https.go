package redirect

import (
	"net/http"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// headerRequireHTTPS is set by a proxy that serves the same hosts over both HTTP
// and HTTPS. X-Forwarded-Proto alone is not enough to go by: behind a load balancer
// that terminates TLS it may be "http" on every request, and a redirect would loop.
const headerRequireHTTPS = "X-Require-Https"

// UpgradeToHTTPS redirects an unencrypted request to HTTPS, if the server or its proxy offers that. It reports whether
// it has redirected. It is meant for pages that ask for a password.
func (h *Handler) UpgradeToHTTPS(r *Request, response *Response) bool {
	var authority string
	switch {
	case r.requireHTTPS != "" && r.forwardedProto == "http":
		authority = withoutPort(strings.ToLower(r.Host))
	case h.config.ServesHTTPS && !r.IsTLS && r.forwardedProto != "https" && !isOptInOnShortName(r):
		authority = h.httpsAuthority(r.Host)
	}
	if authority == "" {
		return false
	}
	response.Status = http.StatusPermanentRedirect
	response.location = "https://" + authority + r.URI
	return true
}

// isOptInOnShortName reports whether a request turns suggestions on for a host such as "go". That page asks for no
// password, and works only on that host.
func isOptInOnShortName(r *Request) bool {
	path, _ := r.splitURI()
	return "/"+path == page.OptInPath && !strings.Contains(r.Host, ".")
}

// httpsAuthority returns the host and port at which the server's HTTPS port serves the domain of a Host header. It
// returns "" for a domain such as "go", for which no public authority issues a certificate, and for a host that serves
// no links.
func (h *Handler) httpsAuthority(host string) string {
	domain := h.config.Resolver.Policy().DomainOf(host, h.config.DefaultHost)
	switch {
	case domain == nil:
		return ""
	case domain.ID == link.DefaultDomain:
		return h.config.BaseURL.Domain
	case !strings.Contains(domain.Name, "."):
		return ""
	case withoutPort(domain.Name) != domain.Name:
		return domain.Name
	default:
		publicPort := strings.TrimPrefix(h.config.BaseURL.Domain, h.config.DefaultHost)
		return domain.Name + publicPort
	}
}

// withoutPort removes the port from host, and keeps the brackets of an IPv6 address.
func withoutPort(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		return host[:colon]
	}
	return host
}
