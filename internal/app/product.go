package app

import (
	"io"
	"net/http"
	"sync/atomic"

	"atajo/internal/http/api"
	"atajo/internal/http/compat/shlink"
	"atajo/internal/http/compat/yourls"
	"atajo/internal/http/dashboard"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
)

// product routes the paths that are not short links.
type product struct {
	http.ServeMux
	api       *api.API
	dashboard *dashboard.Dashboard
	stopping  atomic.Bool
}

// newProduct opens every door onto the same parts.
func (p *process) newProduct(c Config, services *service.Services) *product {
	latency := httpx.NewLatency(p.metrics)
	doors := &product{
		api:       api.New(api.Config{Services: services, Version: c.Version, Log: p.Log, Latency: latency}),
		dashboard: dashboard.New(dashboard.Config{Services: services, Log: p.Log}),
	}
	doors.Handle("/api", doors.api)
	doors.Handle("/api/", doors.api)
	doors.Handle("/{$}", doors.dashboard)
	doors.Handle("/-/", doors.dashboard)
	doors.Handle("/rest/", shlink.New(shlink.Config{Services: services, CodeLength: c.CodeLength, Log: p.Log, Latency: latency}))
	doors.Handle("/yourls-api.php", yourls.New(yourls.Config{Services: services, Log: p.Log, Latency: latency}))
	doors.Handle("GET /-/healthy", text(http.StatusOK, "healthy\n"))
	doors.HandleFunc("GET /-/ready", doors.ready)
	doors.Handle("GET /robots.txt", text(http.StatusOK, "User-agent: *\nDisallow: /-/\nDisallow: /api/\nDisallow: /rest/\n"))
	doors.Handle("GET /favicon.ico", text(http.StatusNoContent, ""))
	return doors
}

func (p *product) BodyLimit(head *http.Request) int {
	return max(p.api.BodyLimit(head), p.dashboard.BodyLimit(head))
}

// ready ignores the database on purpose: in an outage the balancer would
// remove every node, though they still serve from their caches.
func (p *product) ready(w http.ResponseWriter, r *http.Request) {
	if p.stopping.Load() {
		text(http.StatusServiceUnavailable, "stopping\n")(w, r)
	} else {
		text(http.StatusOK, "ready\n")(w, r)
	}
}

func text(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
