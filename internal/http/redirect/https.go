package redirect

import (
	"strings"

	"github.com/valyala/fasthttp"
)

// headerRequireHTTPS is set by a proxy that serves the same names over HTTP and
// HTTPS. X-Forwarded-Proto alone does not say that: behind a balancer that ends
// TLS it may read "http" on every request, and a redirect would then loop.
const headerRequireHTTPS = "X-Require-Https"

// upgradeToHTTPS is for pages that take a password. It reports whether it has
// sent a request that came unencrypted to the same URL with HTTPS.
func upgradeToHTTPS(ctx *fasthttp.RequestCtx) bool {
	header := &ctx.Request.Header
	if len(header.Peek(headerRequireHTTPS)) == 0 || view(header.Peek(fasthttp.HeaderXForwardedProto)) != "http" {
		return false
	}
	host := string(ctx.Host())
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	sendTo(ctx, "https://"+host+string(header.RequestURI()))
	ctx.SetStatusCode(fasthttp.StatusPermanentRedirect)
	return true
}

// isDashboard leaves out the health checks, which balancers call over plain HTTP.
func isDashboard(path string) bool {
	return strings.HasPrefix(path, "/-/") && path != "/-/healthy" && path != "/-/ready"
}
