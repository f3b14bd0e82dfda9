package app

import (
	"io"
	"net/http"
	"sync/atomic"

	"atajo/internal/api"
	"atajo/internal/manage"
	"atajo/internal/shlink"
	"atajo/internal/yourls"
)

// product routes the paths that are not short links.
type product struct {
	http.ServeMux
	api      *api.API
	stopping atomic.Bool
}

func newProduct(jsonAPI *api.API) *product {
	p := &product{api: jsonAPI}
	p.Handle("/api", jsonAPI)
	p.Handle("/api/", jsonAPI)
	p.Handle("GET /-/healthy", text(http.StatusOK, "healthy\n"))
	p.HandleFunc("GET /-/ready", p.ready)
	p.Handle("GET /robots.txt", text(http.StatusOK, "User-agent: *\nDisallow: /-/\nDisallow: /api/\nDisallow: /rest/\n"))
	p.Handle("GET /favicon.ico", text(http.StatusNoContent, ""))
	return p
}

func (p *product) addDashboard(pages http.Handler) {
	p.Handle("/-/", pages)
	p.Handle("/{$}", pages)
}

// addCompatibleAPIs opens the doors for other shorteners' clients, onto the
// same parts as the JSON API.
func (p *product) addCompatibleAPIs(codeLength int) {
	manager, catalog := p.api.Manager, manage.NewCatalog(p.api.Manager)
	p.Handle("/rest/", shlink.New(shlink.Config{Manager: manager, Catalog: catalog, Stats: p.api.Stats, CodeLength: codeLength, Log: p.api.Log}))
	p.Handle("/yourls-api.php", yourls.New(yourls.Config{Manager: manager, Catalog: catalog, Log: p.api.Log}))
}

func (p *product) BodyLimit(head *http.Request) int { return p.api.BodyLimit(head) }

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
