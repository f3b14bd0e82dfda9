// Package shlink serves the REST API of Shlink, another URL shortener, under /rest/, so that Shlink's clients work with
// Atajo. It translates between that API and the services, which hold all rules and make all permission decisions.
//
// A request for something that Atajo lacks gets an error that names it. The package never makes up an answer, and never
// silently drops a restriction that a client asks for.
//
// New lists the routes. Each handler takes an authenticated request and returns a body, which writeResponse sends, or
// an error, which problemOf puts in Shlink's form. Shlink calls a link a short URL, and a click a visit.
package shlink

import (
	"net/http"
	"net/url"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service"
)

// Config is what the API needs. All fields are required.
type Config struct {
	*service.Services
	CodeLength int // the length of generated codes
}

// API is the handler of all paths under /rest/.
type API struct {
	Config
	mux *httpx.Router
}

// New returns the API with all its routes.
func New(config Config) *API {
	a := &API{Config: config, mux: &httpx.Router{}}
	a.register("GET /health", authNone, a.getHealth)
	a.register("GET /mercure-info", authKey, unsupportedMercure)

	a.register("GET /short-urls", authKey, a.listShortURLs)
	a.register("POST /short-urls", authCreate, a.createShortURL)
	a.register("GET /short-urls/shorten", authCreateByQuery, a.shorten)
	a.register("GET /short-urls/{code...}", authKey,
		linkRoutes{link: a.getShortURL, visits: a.listShortURLVisits, rules: a.getRules}.serve)
	a.register("POST /short-urls/{code...}", authKey, linkRoutes{rules: a.setRules}.serve)
	a.register("PATCH /short-urls/{code...}", authKey, linkRoutes{link: a.editShortURL}.serve)
	a.register("DELETE /short-urls/{code...}", authKey,
		linkRoutes{link: a.deleteShortURL, visits: a.deleteShortURLVisits}.serve)

	a.register("GET /tags", authKey, a.listTags)
	a.register("GET /tags/stats", authKey, a.listTagStats)
	a.register("PUT /tags", authKey, a.renameTag)
	a.register("DELETE /tags", authKey, a.deleteTags)

	a.register("GET /domains", authKey, a.listDomains)
	a.register("PATCH /domains/redirects", authKey, a.editRedirects)

	a.register("GET /visits", authKey, a.getVisitsOverview)
	a.register("GET /visits/orphan", authKey, a.listOrphanVisits)
	a.register("DELETE /visits/orphan", authKey, a.deleteOrphanVisits)
	a.register("GET /visits/non-orphan", authKey, a.listNonOrphanVisits)
	a.register("GET /tags/{path...}", authKey, a.listTagVisits)
	a.register("GET /domains/{domain}/visits", authKey, a.listDomainVisits)

	a.mux.Handle("/rest/", a.httpHandler("unknown route", authNone, unknownRoute))
	return a
}

// Routes returns the patterns of all routes.
func (a *API) Routes() []string { return a.mux.Patterns() }

// ServeHTTP implements http.Handler. It allows cross-origin requests from any page, because Shlink's web client runs in
// a browser. That is safe because a request is authenticated only by the API key that it carries, never by a cookie.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	if r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
		header.Set("Access-Control-Allow-Headers", "X-Api-Key, Authorization, Content-Type, *")
		header.Set("Access-Control-Max-Age", "3600")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	header.Set("Access-Control-Expose-Headers", "Retry-After, "+reqlog.IDHeader)
	httpx.Serve(w, r, a.mux.ServeHTTP)
}

// authMode says how a route authenticates its requests. The services check the scope of the key.
type authMode uint8

const (
	// authNone ignores any API key.
	authNone authMode = iota
	// authKey requires an API key in a header.
	authKey
	// authCreate is like authKey, but also accepts a request without a key if the server runs with --anonymous.
	authCreate
	// authCreateByQuery is like authCreate, but also takes the key from the query parameter apiKey.
	authCreateByQuery
)

// request is an HTTP request that has been authenticated, and whose query has been parsed.
type request struct {
	*http.Request
	principal auth.Principal
	query     url.Values
}

// handler serves a route. It returns a body for writeResponse, or any error of a service.
type handler func(*request) (any, error)

// register adds a route, such as "GET /tags", under the prefix of each API version. All versions behave alike.
func (a *API) register(route string, mode authMode, handle handler) {
	method, path, _ := strings.Cut(route, " ")
	for _, prefix := range []string{"/rest", "/rest/v1", "/rest/v2", "/rest/v3"} {
		a.mux.Handle(method+" "+prefix+path, a.httpHandler(route, mode, handle))
	}
}

// httpHandler adapts a handler to net/http. The name identifies the route in logs and metrics.
func (a *API) httpHandler(name string, mode authMode, handle handler) http.HandlerFunc {
	operation := "shlink " + name
	return func(w http.ResponseWriter, r *http.Request) {
		entry := reqlog.FromContext(r.Context())
		entry.SetRoute(reqlog.HandlerAPI, operation, r.Pattern)
		entry.Writes = entry.Writes || mode == authCreateByQuery
		body, err := a.serve(r, mode, handle)
		if err != nil {
			body = problemOf(err, httpx.HandleError(r.Context(), w.Header(), err))
		}
		writeResponse(w, body)
	}
}

func (a *API) serve(r *http.Request, mode authMode, handle handler) (any, error) {
	query, err := httpx.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	if code := r.PathValue("code"); code != "" {
		reqlog.FromContext(r.Context()).Link = link.Ref{Domain: domainName(query.Get("domain")), Code: code}
	}
	p, err := a.authenticate(r, query, mode)
	if err != nil {
		return nil, err
	}
	return handle(&request{Request: r, principal: p, query: query})
}

func (a *API) authenticate(r *http.Request, query url.Values, mode authMode) (auth.Principal, error) {
	if mode == authNone {
		return auth.Principal{}, nil
	}
	secret := httpx.APIKey(r)
	if mode == authCreateByQuery && query.Has("apiKey") {
		secret = query.Get("apiKey")
	}
	p, err := httpx.Authenticate(r.Context(), a.Keys, r, auth.FrontEndShlink, secret)
	if err != nil || !p.Anonymous() {
		return p, err
	}
	if mode != authKey && a.Links.AuthorizeCreate(p) == nil {
		return p, nil
	}
	return p, &typedError{
		name: "missing-authentication",
		err: httpx.NewError(http.StatusUnauthorized,
			`send an Atajo API key as "X-Api-Key: KEY", or to /short-urls/shorten as apiKey`),
	}
}
