// Package redirect answers visits to short links. Package server offers each
// request on the public port to a Handler, which finds the link through package
// resolve, redirects the visitor, and hands the click to package ingest.
//
// This is the hot path. A visit to a cached link does no I/O and allocates
// nothing, unless the link has a password or a click limit. The package therefore
// works on fasthttp's buffers directly; see unsafeString.
//
// handler.go routes a request, and visit.go finds the link and answers for a plain
// one. Links with options continue in options.go and password.go. The redirects
// and pages that they send are in responses.go.
package redirect

import (
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/service/links"
)

const (
	// maxRateLimitedClients is how many client addresses a node tracks for
	// Config.NotFoundRate.
	maxRateLimitedClients = 200_000

	dashboardPath = "/-/"
)

// Config holds the dependencies and settings of a Handler.
type Config struct {
	Resolver  *resolve.Resolver
	Links     *links.Service
	Tracker   *ingest.Tracker
	Countries ingest.Locator // may be nil
	Metrics   prometheus.Registerer

	// DefaultHost is the host of the base URL, without a port.
	DefaultHost string
	// PublicHome leaves "/" to the app handler, instead of redirecting it to the
	// dashboard.
	PublicHome bool
	// Proxies are the peers whose forwarding headers are trusted.
	Proxies visitor.Proxies
	// CountryHeader names the header in which the proxies give the client's
	// country. It is empty if they do not.
	CountryHeader string
	// NotFoundRate is how many unknown codes one public address may ask for.
	NotFoundRate ratelimit.Rate
}

// Handler answers visits to short links. It is safe for concurrent use.
type Handler struct {
	config          Config
	metrics         *metrics
	pages           *pages
	userAgents      *visitor.AgentParser
	notFoundLimiter *ratelimit.Buckets

	// buffers holds *[]byte in which to build a code or a target without allocating.
	buffers sync.Pool
}

// NewHandler returns a Handler, and registers its metrics.
func NewHandler(config Config) *Handler {
	return &Handler{
		config:          config,
		metrics:         newMetrics(config.Metrics),
		pages:           newPages(),
		userAgents:      visitor.NewAgentParser(),
		notFoundLimiter: ratelimit.NewBuckets(config.NotFoundRate, maxRateLimitedClients),
		buffers:         sync.Pool{New: func() any { return new([]byte) }},
	}
}

// request is an HTTP request with what Serve has found out about it. It lives on
// Serve's stack.
type request struct {
	ctx    *fasthttp.RequestCtx
	peer   netip.Addr
	policy *link.Policy // read once, so that the whole request sees one version
	domain *link.Domain // nil if the policy does not serve the request's host
}

// Serve answers a request that came from peer, the other end of its connection.
// It returns false, and leaves the response untouched, if the request is for the
// app handler. That is decided once, on the path as it was sent, before any
// unescaping or normalization.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx, peer netip.Addr) (handled bool) {
	path := strings.TrimPrefix(unsafeString(ctx.URI().PathOriginal()), "/")
	if link.Reserved(path) {
		return false
	}
	policy := h.config.Resolver.Policy()
	r := &request{
		ctx:    ctx,
		peer:   peer,
		policy: policy,
		domain: policy.DomainOf(unsafeString(ctx.Host()), h.config.DefaultHost),
	}

	// A link's password form is posted to the link's own path.
	methodAllowed := ctx.IsGet() || ctx.IsHead() || (ctx.IsPost() && path != "")
	switch {
	case !methodAllowed:
		h.methodNotAllowed(ctx)
		return true
	case r.domain == nil:
		h.showPage(ctx, fasthttp.StatusNotFound, h.pages.notFound)
	case path == "":
		return h.serveRoot(r)
	default:
		h.serveVisit(r, path)
	}
	h.metrics.observe(ctx.Response.StatusCode(), time.Since(ctx.Time()))
	return true
}

// serveRoot answers a request for "/", unless that is for the app handler.
func (h *Handler) serveRoot(r *request) (handled bool) {
	if url := r.domain.RootURL; url != "" && !r.policy.Blocks(url) {
		redirectTo(r.ctx, url)
		return true
	}
	if h.config.PublicHome {
		return false
	}
	redirectTo(r.ctx, dashboardPath)
	return true
}
