package app

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"atajo/internal/core/link"
	"atajo/internal/http/api"
	"atajo/internal/http/compat/shlink"
	"atajo/internal/http/compat/yourls"
	"atajo/internal/http/dashboard"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
)

const healthyBody = "healthy\n"

const robotsTxt = "User-agent: *\nDisallow: /-/\nDisallow: /api/\nDisallow: /rest/\n"

// appHandler serves every path of the public port that is not a short link: the API, the dashboard, the Shlink and
// YOURLS compatibility APIs, the health checks and the association files. It implements server.AppHandler.
type appHandler struct {
	httpx.Router
	api       *api.API
	dashboard *dashboard.Dashboard

	// stopping makes the readiness check fail. It is set when shutdown begins.
	stopping atomic.Bool
}

// newAppHandler builds all handlers on the same services.
func newAppHandler(config ServerConfig, services *service.Services) *appHandler {
	h := &appHandler{
		api: api.New(api.Config{Services: services, Version: config.Version}),
		dashboard: dashboard.New(dashboard.Config{
			Services:       services,
			OIDC:           config.SignOn.newOIDCClient(config.BaseURL),
			AuthHeader:     config.SignOn.Header,
			TrustedProxies: config.TrustedProxies,
		}),
	}
	shlinkAPI := shlink.New(shlink.Config{Services: services, CodeLength: config.CodeLength})
	yourlsAPI := yourls.New(yourls.Config{Services: services})

	h.Handle("/api", h.api)
	h.Handle("/api/", h.api)
	h.Handle("/{$}", h.dashboard)
	h.Handle("/-/", h.dashboard)
	h.Handle("/rest/", shlinkAPI)
	h.Handle("/yourls-api.php", yourlsAPI)
	h.Handle("GET /-/healthy", textHandler(http.StatusOK, healthyBody))
	h.HandleFunc("GET /-/ready", h.serveReady)
	h.Handle("GET /robots.txt", textHandler(http.StatusOK, robotsTxt))
	h.Handle("GET /favicon.ico", textHandler(http.StatusNoContent, ""))
	h.Handle("GET /.well-known/acme-challenge/{token}", challengeHandler(services))
	h.Handle("GET /.well-known/apple-app-site-association",
		associationHandler(services, func(d link.Domain) string { return d.AppleAppSiteAssociation }))
	h.Handle("GET /.well-known/assetlinks.json",
		associationHandler(services, func(d link.Domain) string { return d.AssetLinks }))
	return h
}

// associationHandler serves one association file of the request's domain. Apple and Google follow no redirect to such
// a file, so a domain that has none answers 404, whatever it does with unknown codes.
func associationHandler(services *service.Services, fileOf func(link.Domain) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		domain, _ := services.Domains.Serving(r.Host) // The zero domain has no files.
		file := fileOf(domain)
		if file == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = io.WriteString(w, file)
	}
}

// showLink gives webhooks the API's form of a link. It leaves out the maker, which a receiver could keep for any time.
func showLink(l *link.Link, services *service.Services) any {
	shown := api.ShowLink(l, services)
	shown.Maker = ""
	return shown
}

// BodyLimit returns the size of body that the API or the dashboard allows a request whose body is not yet read.
func (h *appHandler) BodyLimit(head *http.Request) (httpx.BodyLimit, error) {
	if strings.HasPrefix(head.URL.Path, "/api/") {
		return h.api.BodyLimit(head)
	}
	return h.dashboard.BodyLimit(head)
}

// serveReady answers the readiness check. It deliberately ignores the database. Otherwise a database outage would make
// the load balancer remove every node, although they can still serve redirects from their caches.
func (h *appHandler) serveReady(w http.ResponseWriter, _ *http.Request) {
	if h.stopping.Load() {
		writeText(w, http.StatusServiceUnavailable, "stopping\n")
		return
	}
	writeText(w, http.StatusOK, "ready\n")
}

// textHandler returns a handler that always gives the same plain-text response.
func textHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { writeText(w, status, body) }
}

func writeText(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
