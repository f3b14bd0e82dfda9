// Package api serves the JSON API under /api/. It translates between HTTP and the services, which hold all rules and
// make all permission decisions.
//
// Each resource has a file with its routes, JSON types and handlers. A route is declared with register, which
// authenticates the request, checks its query, decodes its body and turns any error into an RFC 9457 problem. The huma
// library routes requests, parses their parameters and generates the OpenAPI document from the Go types and their
// struct tags. It does not decode or validate bodies: see jsonBody. The names of the JSON types are public, because
// they name the schemas of that document: see schemaName.
//
// The Show functions and the types that they return are exported for the command line, whose --json output has the same
// form. Types such as PageParams are exported only because huma ignores embedded structs that are not.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
)

// maxBatchBytes is enough for a full batch of the longest targets.
const maxBatchBytes = 40 << 20

// Config is what the API needs. All fields are required.
type Config struct {
	*service.Services
	Version string // of Atajo, for the OpenAPI document
}

// API is the handler of all paths under /api/.
type API struct {
	Config
	mux    *httpx.Router
	huma   huma.API
	routes []route
}

// New returns the API with all its routes.
func New(config Config) *API {
	mux := &httpx.Router{}
	a := &API{Config: config, mux: mux, huma: humago.New(mux, humaConfig(config.Version))}

	a.registerLinkRoutes()
	a.registerBulkRoute()
	a.registerHistoryRoutes()
	a.registerAuditRoutes()
	a.registerTagRoutes()
	a.registerStatsRoutes()
	a.registerClickRoutes()
	a.registerClickFeedRoute()
	a.registerQRRoutes()
	a.registerUserRoutes()
	a.registerTeamRoutes()
	a.registerReassignmentRoutes()
	a.registerKeyRoutes()
	a.registerWebhookRoutes()
	a.registerShareRoutes()
	a.registerDomainRoutes()
	a.registerCertificateRoutes()
	a.registerMissRoutes()
	a.registerReportRoutes()
	a.registerBlockRoutes()
	a.registerBlocklistRoutes()
	a.registerTransferRoutes()
	a.registerMakerRoutes()
	a.completeDocument()
	mux.Handle("GET /api/docs", a.docsHandler()) // It lists the routes that are registered by now.
	mux.HandleFunc("/", a.serveUnknownRoute)
	return a
}

// Routes returns the patterns of all routes.
func (a *API) Routes() []string { return a.mux.Patterns() }

// requestKey is the context key of the *http.Request, which huma does not pass to its handlers.
type requestKey struct{}

// ServeHTTP implements http.Handler.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	httpx.Serve(w, r, func(w http.ResponseWriter, r *http.Request) {
		if serveCORS(w, r) {
			return
		}
		ctx := context.WithValue(r.Context(), requestKey{}, r)
		ctx = context.WithValue(ctx, responseHeaderKey{}, w.Header())
		r = r.WithContext(ctx)
		a.mux.ServeHTTP(w, r)
		if entry := reqlog.FromContext(ctx); entry.Operation == "" { // It is the reference, or an unknown route.
			entry.SetRoute(reqlog.HandlerOther, r.Pattern, r.Pattern)
		}
	})
}

// BodyLimit returns how large a body a request may have, or zero for the server's usual limit. The server calls it
// before it reads the body. Only a batch, an import or a blocklist whose API key permits it gets a higher limit, so
// that anonymous clients cannot make the server hold large bodies. It returns an error if the key cannot be checked.
func (a *API) BodyLimit(head *http.Request) (httpx.BodyLimit, error) {
	entry := reqlog.FromContext(head.Context())
	_, pattern := a.mux.Handler(head)
	switch pattern {
	case "POST /api/links/batch":
		entry.SetRoute(reqlog.HandlerAPI, "createLinks", pattern)
		return a.limitIfPermitted(head, authz.CreateLinks, maxBatchBytes)
	case "POST /api/import":
		entry.SetRoute(reqlog.HandlerAPI, "importLinks", pattern)
		return a.limitIfPermitted(head, authz.ImportLinks, transfer.MaxUploadBytes)
	case loadBlocklistPattern:
		entry.SetRoute(reqlog.HandlerAPI, "loadBlocklist", pattern)
		return a.limitIfPermitted(head, authz.ManageBlocks, transfer.MaxUploadBytes)
	default:
		return httpx.BodyLimit{}, nil
	}
}

// limitIfPermitted returns limit if a request has a valid API key that permits the action, and otherwise zero.
func (a *API) limitIfPermitted(r *http.Request, action authz.Action, limit int) (httpx.BodyLimit, error) {
	ctx, cancel := context.WithTimeout(r.Context(), httpx.RequestTimeout)
	defer cancel()
	p, err := a.authenticate(ctx, r)
	switch {
	case httpx.IsServerFault(err):
		return httpx.BodyLimit{}, err
	case err != nil || !authz.Can(p, action):
		return httpx.BodyLimit{}, nil
	default:
		return httpx.BodyLimit{Bytes: limit, AccountID: p.Account.ID}, nil
	}
}

func (a *API) authenticate(ctx context.Context, r *http.Request) (auth.Principal, error) {
	return httpx.Authenticate(ctx, a.Keys, r, auth.FrontEndAPI, httpx.APIKey(r))
}

// serveUnknownRoute answers 405 if the path has a route for another method, and 404 otherwise.
func (a *API) serveUnknownRoute(w http.ResponseWriter, r *http.Request) {
	reqlog.FromContext(r.Context()).SetRoute(reqlog.HandlerAPI, "unknown route", "/api/")
	var allowed []string
	for _, method := range routeMethods() {
		_, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL})
		if pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, http.StatusNotFound, errs.CodeUnknownRoute,
			`there is no such route; /api/openapi.json lists them, and a "/" in a code is written "%2F"`)
		return
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	writeProblem(w, http.StatusMethodNotAllowed, errs.CodeMethodNotAllowed, "this route takes "+methods)
}
