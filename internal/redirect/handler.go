// Package redirect is the public port. It answers visits to short links itself,
// on fasthttp, and passes the product's own paths to a net/http handler.
package redirect

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"atajo/internal/link"
	"atajo/internal/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/track"
	"atajo/internal/visitor"
)

// budgetKeys bounds the addresses whose not-found budgets a node remembers.
const budgetKeys = 200_000

// Config is what the public port needs.
type Config struct {
	Resolver *resolve.Resolver
	Tracker  *track.Tracker
	Product  Product
	Proxies  visitor.Proxies
	// CountryHeader names the header in which the proxies give the client's country, if any.
	CountryHeader string
	// NotFoundRate is how many unknown codes one public address may ask for.
	NotFoundRate ratelimit.Rate
	Log          *slog.Logger
	Metrics      prometheus.Registerer
}

type handler struct {
	Config
	metrics *metrics
	budget  *ratelimit.Buckets
	scratch sync.Pool // of *[]byte, for unescaping a path without allocating
}

func newHandler(config Config) *handler {
	h := &handler{
		Config:  config,
		metrics: newMetrics(config.Metrics),
		budget:  ratelimit.NewBuckets(config.NotFoundRate, budgetKeys),
	}
	h.scratch.New = func() any { return new([]byte) }
	return h
}

// serve routes once, on the path as it was sent.
func (h *handler) serve(ctx *fasthttp.RequestCtx) {
	defer h.survivePanic(ctx)

	path := strings.TrimPrefix(view(ctx.URI().PathOriginal()), "/")
	switch {
	case link.Reserved(path):
		h.serveProduct(ctx)
	case !ctx.IsGet() && !ctx.IsHead():
		refuseMethod(ctx)
	case path == "":
		sendTo(ctx, "/-/")
	default:
		h.visit(ctx, path)
		h.metrics.observe(ctx.Response.StatusCode(), time.Since(ctx.Time()))
	}
}

func (h *handler) survivePanic(ctx *fasthttp.RequestCtx) {
	if h.logPanic(recover()) {
		ctx.Response.Reset()
		showPage(ctx, fasthttp.StatusInternalServerError, pageFault)
		ctx.SetConnectionClose()
	}
}

// logPanic takes the result of recover, and reports whether there was a panic.
func (h *handler) logPanic(cause any) bool {
	if cause != nil {
		h.Log.Error("panic while serving a request", "cause", cause, "stack", string(debug.Stack()))
	}
	return cause != nil
}

// visit does no I/O and allocates nothing if the link is cached.
func (h *handler) visit(ctx *fasthttp.RequestCtx, code string) {
	if strings.Contains(code, "%") {
		buffer := h.scratch.Get().(*[]byte)
		defer h.scratch.Put(buffer)
		*buffer = appendUnescaped((*buffer)[:0], code)
		code = view(*buffer)
	}

	now := ctx.Time()
	route := h.Resolver.Cached(link.DefaultDomain, code, now)
	if route == nil {
		if route = h.load(ctx, link.DefaultDomain, strings.Clone(code)); route == nil {
			return
		}
	}
	if route.Status(now) != link.StatusActive {
		showPage(ctx, fasthttp.StatusNotFound, pageNotFound)
		return
	}
	sendTo(ctx, route.URL)
	if ctx.IsGet() {
		h.Tracker.Add(&track.Visit{
			Route: route, At: now.Unix(), Client: h.client(ctx), Country: h.country(ctx),
			UserAgent: view(ctx.UserAgent()), Referrer: view(ctx.Referer()),
		})
	}
}

// load finds a link that is not cached. If it returns nil, it has answered.
func (h *handler) load(ctx *fasthttp.RequestCtx, domain int64, code string) *link.Route {
	// Caching "not found" does not stop a scan of random codes; the budget does.
	client := h.client(ctx)
	budgeted := !visitor.Internal(client)
	if budgeted {
		if wait := h.budget.Wait(ratelimit.AddressKey(client), ctx.Time()); wait > 0 {
			askToRetry(ctx, fasthttp.StatusTooManyRequests, pageSlowDown, wait)
			return nil
		}
	}

	route, err := h.Resolver.Resolve(context.Background(), domain, code)
	switch {
	case err == nil:
		return route
	case errors.Is(err, link.ErrNotFound):
		if budgeted {
			h.budget.Take(ratelimit.AddressKey(client), 1, ctx.Time())
		}
		showPage(ctx, fasthttp.StatusNotFound, pageNotFound)
	default:
		askToRetry(ctx, fasthttp.StatusServiceUnavailable, pageUnavailable, 5*time.Second)
	}
	return nil
}

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	if tcp, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

func (h *handler) client(ctx *fasthttp.RequestCtx) netip.Addr {
	addr := peer(ctx)
	if !h.Proxies.Trusts(addr) {
		return addr
	}
	return h.Proxies.Client(addr, ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor))
}

// country returns what a trusted proxy says of the client's country, unchecked.
func (h *handler) country(ctx *fasthttp.RequestCtx) string {
	if h.CountryHeader == "" || !h.Proxies.Trusts(peer(ctx)) {
		return ""
	}
	return view(ctx.Request.Header.Peek(h.CountryHeader))
}
