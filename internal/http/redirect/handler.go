// Package redirect is the public port. It answers visits to short links itself,
// on fasthttp, and passes the product's own paths to a net/http handler.
package redirect

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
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
	"atajo/internal/service/manage"
)

// budgetKeys bounds the addresses whose not-found budgets a node remembers.
const budgetKeys = 200_000

// Config is what the public port needs.
type Config struct {
	Resolver  *resolve.Resolver
	Manager   *manage.Manager
	Tracker   *ingest.Tracker
	Countries ingest.Locator // may be nil
	App       AppHandler
	// DefaultHost is the host of the base URL, without a port.
	DefaultHost string
	// PublicHome gives "/" to Product, instead of sending visitors on to "/-/".
	PublicHome bool
	Proxies    visitor.Proxies
	// CountryHeader names the header in which the proxies give the client's country, if any.
	CountryHeader string
	// NotFoundRate is how many unknown codes one public address may ask for.
	NotFoundRate ratelimit.Rate
	// MaxConnections bounds the open connections.
	MaxConnections int
	Log            *slog.Logger
	Metrics        prometheus.Registerer
}

type handler struct {
	Config
	metrics *metrics
	pages   *pages
	agents  *visitor.AgentParser
	budget  *ratelimit.Buckets
	scratch sync.Pool // of *[]byte, for a path or a target, without allocating
}

func newHandler(config Config) *handler {
	h := &handler{
		Config:  config,
		pages:   newPages(),
		agents:  visitor.NewAgentParser(),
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
	if link.Reserved(path) {
		h.serveProduct(ctx)
		return
	}
	policy := h.Resolver.Policy()
	at := site{policy.DomainOf(view(ctx.Host()), h.DefaultHost), policy}
	switch {
	case !ctx.IsGet() && !ctx.IsHead() && (!ctx.IsPost() || path == ""):
		h.pages.refuseMethod(ctx)
	case at.Domain == nil:
		h.pages.show(ctx, fasthttp.StatusNotFound, h.pages.notFound)
		h.metrics.observe(fasthttp.StatusNotFound, time.Since(ctx.Time()))
	case path != "":
		h.visit(ctx, at, path)
		h.metrics.observe(ctx.Response.StatusCode(), time.Since(ctx.Time()))
	case at.RootURL != "" && !policy.Blocks(at.RootURL):
		sendTo(ctx, at.RootURL)
	case h.PublicHome:
		h.serveProduct(ctx)
	default:
		sendTo(ctx, "/-/")
	}
}

// site is the domain of a request, and the policy that it came from.
type site struct {
	*link.Domain
	policy *link.Policy
}

func (h *handler) survivePanic(ctx *fasthttp.RequestCtx) {
	if h.logPanic(recover()) {
		h.showFault(ctx)
	}
}

// showFault replaces whatever has been answered so far.
func (h *handler) showFault(ctx *fasthttp.RequestCtx) {
	ctx.Response.Reset()
	h.pages.show(ctx, fasthttp.StatusInternalServerError, h.pages.fault)
	ctx.SetConnectionClose()
}

// logPanic takes the result of recover, and reports whether there was a panic.
func (h *handler) logPanic(cause any) bool {
	if cause != nil {
		h.Log.Error("panic while serving a request", "cause", cause, "stack", string(debug.Stack()))
	}
	return cause != nil
}

// visit does no I/O and allocates nothing if the link is cached, unless it has
// a password or a limit.
func (h *handler) visit(ctx *fasthttp.RequestCtx, at site, code string) {
	if isPrefetch(&ctx.Request.Header) {
		h.pages.show(ctx, fasthttp.StatusForbidden, h.pages.prefetch)
		return
	}
	if strings.Contains(code, "%") {
		buffer := h.scratch.Get().(*[]byte)
		defer h.scratch.Put(buffer)
		*buffer = appendUnescaped((*buffer)[:0], code)
		code = view(*buffer)
	}

	now := ctx.Time()
	route := h.Resolver.Cached(at.ID, code, now)
	if route == nil {
		if route = h.load(ctx, at, strings.Clone(code)); route == nil {
			return
		}
	}
	switch status := at.policy.Status(route, now); {
	case status == link.StatusExhausted && h.repeatLastClick(ctx, route):
	case status != link.StatusActive:
		h.pages.turnAway(ctx, at, route, status)
	case route.Options != nil:
		h.follow(ctx, at, route)
	case ctx.IsGet():
		sendTo(ctx, route.URL)
		visit := h.visitOf(ctx, route)
		h.Tracker.Add(&visit)
	case ctx.IsHead():
		sendTo(ctx, route.URL)
	default:
		h.pages.refuseMethod(ctx)
	}
}

// visitOf returns a visit that is valid only during the request.
func (h *handler) visitOf(ctx *fasthttp.RequestCtx, route *link.Route) ingest.Visit {
	return ingest.Visit{
		Route: route, At: ctx.Time().Unix(), Client: h.client(ctx), Country: h.country(ctx),
		UserAgent: view(ctx.UserAgent()), Referrer: view(ctx.Referer()),
	}
}

// load finds a link that is not cached. If it returns nil, it has answered.
func (h *handler) load(ctx *fasthttp.RequestCtx, at site, code string) *link.Route {
	// Caching "not found" does not stop a scan of random codes; the budget does.
	client := h.client(ctx)
	budgeted := !visitor.IsInternal(client)
	if budgeted {
		if wait := h.budget.Wait(ratelimit.AddressKey(client), ctx.Time()); wait > 0 {
			h.pages.askToRetry(ctx, fasthttp.StatusTooManyRequests, h.pages.slowDown, wait)
			return nil
		}
	}

	route, err := h.Resolver.Resolve(context.Background(), at.ID, code)
	// Second, because an imported code may end in "+" itself.
	code, previewed := strings.CutSuffix(link.TrimPunctuation(code), "+")
	if previewed = previewed && errors.Is(err, link.ErrNotFound); previewed {
		route, err = h.Resolver.Resolve(context.Background(), at.ID, code)
	}
	switch {
	case err == nil && previewed:
		h.preview(ctx, at, route)
	case err == nil:
		return route
	case errors.Is(err, link.ErrNotFound):
		if budgeted {
			h.budget.Take(ratelimit.AddressKey(client), 1, ctx.Time())
		}
		h.pages.deadEnd(ctx, at)
	default:
		h.pages.cannotTell(ctx)
	}
	return nil
}
