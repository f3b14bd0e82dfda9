package redirect

import (
	"net/http"
	"strings"
)

// headerRequireHTTPS is set by a proxy that serves the same hosts over both HTTP
// and HTTPS. X-Forwarded-Proto alone is not enough to go by: behind a load balancer
// that terminates TLS it may be "http" on every request, and a redirect would loop.
const headerRequireHTTPS = "X-Require-Https"

// UpgradeToHTTPS redirects a request to the same URL with HTTPS, if the proxy says
// that it came unencrypted and that HTTPS is available. It reports whether it has
// redirected. It is meant for pages that ask for a password.
func UpgradeToHTTPS(r *Request, response *Response) bool {
	if r.requireHTTPS == "" || r.forwardedProto != "http" {
		return false
	}
	response.Status = http.StatusPermanentRedirect
	response.location = "https://" + withoutPort(strings.ToLower(r.Host)) + r.URI
	return true
}

// withoutPort removes the port from host, and keeps the brackets of an IPv6 address.
func withoutPort(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		return host[:colon]
	}
	return host
}
