// Package api is the JSON API under /api/. It translates, and holds no rules.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
)

// maxBatchBytes holds a full batch of the longest targets.
const maxBatchBytes = 40 << 20

// Config is what the API needs.
type Config struct {
	*service.Services
	Version string
	Log     *slog.Logger
	Latency *httpx.Latency
}

// API is the handler of all paths under /api/.
type API struct {
	Config
	mux  *http.ServeMux
	huma huma.API
}

// New returns the API with all its routes.
func New(config Config) *API {
	a := &API{Config: config, mux: http.NewServeMux()}

	spec := huma.DefaultConfig("Atajo", config.Version)
	spec.Info.Description = "Create and manage short links, and read their statistics."
	spec.OpenAPIPath = "/api/openapi"
	spec.DocsPath, spec.SchemasPath = "", "" // huma's page loads scripts from a CDN
	spec.CreateHooks = nil                   // they add $schema to every body
	spec.Transformers = []huma.Transformer{explainProblem}
	spec.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer"},
		"header": {Type: "apiKey", In: "header", Name: "X-Api-Key"},
	}
	spec.Security = []map[string][]string{{"bearer": {}}, {"header": {}}}
	a.huma = humago.New(a.mux, spec)

	a.addLinkRoutes()
	a.addStatsRoutes()
	a.addQRRoute()
	a.addUserRoutes()
	a.addKeyRoutes()
	a.addDomainRoutes()
	a.addBlockRoutes()
	a.addTransferRoutes()
	a.mux.Handle("GET /api/docs", a.docs())
	a.mux.HandleFunc("/", a.noRoute)
	return a
}

type requestKey struct{}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	httpx.Serve(w, r, func(w http.ResponseWriter, r *http.Request) {
		a.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
	})
}

// BodyLimit returns how large a body may be, or 0 for the usual limit. Only a
// caller who has shown a key can make the server hold a large one.
func (a *API) BodyLimit(head *http.Request) int {
	var (
		action authz.Action
		limit  int
	)
	switch head.Method + " " + head.URL.Path {
	case "POST /api/links/batch":
		action, limit = authz.CreateLinks, maxBatchBytes
	case "POST /api/import":
		action, limit = authz.ImportLinks, transfer.MaxUploadBytes
	default:
		return 0
	}
	ctx, cancel := context.WithTimeout(head.Context(), httpx.RequestTimeout)
	defer cancel()
	if c, err := a.caller(ctx, head); err != nil || !authz.Can(c, action) {
		return 0
	}
	return limit
}

func (a *API) caller(ctx context.Context, r *http.Request) (auth.Principal, error) {
	return httpx.Authenticate(ctx, a.Keys, r, httpx.APIKey(r))
}

// noRoute tells a wrong method from a wrong path.
func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, http.StatusNotFound, `there is no such route; /api/openapi.json lists them, and a "/" in a code is written "%2F"`)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", "))
}
