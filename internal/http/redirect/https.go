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
	case h.hasBypassedHTTPSPort(r) && !isOptInOnShortName(r):
		authority = h.httpsAuthority(r)
	}
	if authority == "" {
		return false
	}
	response.Status = http.StatusPermanentRedirect
	response.location = "https://" + authority + r.URI
	return true
}

// IsNeedlesslyUnencrypted reports whether a request has crossed the internet in the clear, although the server has an
// HTTPS port.
func (h *Handler) IsNeedlesslyUnencrypted(r *Request) bool {
	return h.hasBypassedHTTPSPort(r) && !r.Peer.IsLoopback() && !r.Peer.IsPrivate()
}

func (h *Handler) hasBypassedHTTPSPort(r *Request) bool {
	return h.config.HasCertificate != nil && !r.IsTLS && r.forwardedProto != "https"
}

// isOptInOnShortName reports whether a request turns suggestions on for a host such as "go". That page asks for no
// password, and works only on that host.
func isOptInOnShortName(r *Request) bool {
	path, _ := r.splitURI()
	return "/"+path == page.OptInPath && !strings.Contains(r.Host, ".")
}

// httpsAuthority returns the host and port at which the server's HTTPS port serves a request. If its domain has no
// certificate, that is the base URL's for the dashboard, and "" for a link, which exists only on its own domain.
func (h *Handler) httpsAuthority(r *Request) string {
	domain := h.config.Resolver.Policy().DomainOf(r.Host, h.config.DefaultHost)
	path, _ := r.splitURI()
	switch {
	case domain != nil && domain.ID == link.DefaultDomain:
		return h.config.BaseURL.Domain
	case domain == nil || !h.config.HasCertificate(domain.Host()):
		if link.Reserved(path) {
			return h.config.BaseURL.Domain
		}
		return ""
	case domain.Host() != domain.Name:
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
