// Package shlink speaks Shlink's REST API under /rest/, so that its clients work
// with Atajo. It translates, and holds no rules. What Atajo lacks is refused by
// name: nothing is made up, and no restriction is dropped.
package shlink

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
)

// Config is what the API needs.
type Config struct {
	*service.Services
	CodeLength int
	Log        *slog.Logger
	Latency    *httpx.Latency
}

// API is the handler of all paths under /rest/.
type API struct {
	Config
	mux *http.ServeMux
}

// New returns the API with all its routes.
func New(config Config) *API {
	a := &API{Config: config, mux: http.NewServeMux()}
	a.add("GET /health", anybody, a.health)
	a.add("GET /mercure-info", keyHolders, noMercure)

	a.add("GET /short-urls", keyHolders, a.listShortURLs)
	a.add("POST /short-urls", creators, a.createShortURL)
	a.add("GET /short-urls/shorten", creatorsByQuery, a.shorten)
	a.add("GET /short-urls/{code...}", keyHolders, onLink(a.getShortURL))
	a.add("PATCH /short-urls/{code...}", keyHolders, onLink(a.editShortURL))
	a.add("DELETE /short-urls/{code...}", keyHolders, onLink(a.deleteShortURL))
	a.add("POST /short-urls/{code...}", keyHolders, onLink(func(c *call, _ link.Ref) (any, error) { return noRoute(c) }))

	a.add("GET /tags", keyHolders, a.listTags)
	a.add("GET /tags/stats", keyHolders, a.tagStats)
	a.add("PUT /tags", keyHolders, noTagEdits)
	a.add("DELETE /tags", keyHolders, noTagEdits)

	a.add("GET /domains", keyHolders, a.listDomains)
	a.add("PATCH /domains/redirects", keyHolders, a.editRedirects)

	a.add("GET /visits", keyHolders, a.visitsOverview)
	for _, route := range []string{
		"GET /visits/orphan", "DELETE /visits/orphan", "GET /visits/non-orphan", "GET /tags/{tag}/visits", "GET /domains/{domain}/visits",
	} {
		a.add(route, keyHolders, noSingleVisits)
	}
	a.mux.Handle("/", a.endpoint("unknown route", anybody, noRoute))
	return a
}

// ServeHTTP lets pages of any origin call. That is safe because a call acts only
// on the key that it carries, and never on a cookie.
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
	header.Set("Access-Control-Expose-Headers", "Retry-After")
	httpx.Serve(w, r, a.mux.ServeHTTP)
}

// access says who gets as far as a route's handler. Scopes are left to manage.
type access uint8

const (
	anybody access = iota
	keyHolders
	creators        // also callers without a key, under --anonymous
	creatorsByQuery // whose key may be in the query
)

// call is a request whose caller is known.
type call struct {
	*http.Request
	caller auth.Principal
	query  url.Values
}

// handler returns a body for write, or any error from manage.
type handler func(*call) (any, error)

// add registers a route under each version, all of which behave alike.
func (a *API) add(route string, who access, handle handler) {
	method, path, _ := strings.Cut(route, " ")
	for _, prefix := range []string{"/rest", "/rest/v1", "/rest/v2", "/rest/v3"} {
		a.mux.Handle(method+" "+prefix+path, a.endpoint(route, who, handle))
	}
}

func (a *API) endpoint(name string, who access, handle handler) http.HandlerFunc {
	operation := "shlink " + name
	return func(w http.ResponseWriter, r *http.Request) {
		begun := time.Now()
		var body any
		c, err := a.admit(r, who)
		if err == nil {
			body, err = handle(c)
		}
		if err != nil {
			body = problemOf(err, httpx.HandleError(a.Log, w.Header(), operation, err))
		}
		a.Latency.Observe(operation, write(w, body), begun)
	}
}

func (a *API) admit(r *http.Request, who access) (c *call, err error) {
	c = &call{Request: r}
	if c.query, err = httpx.ParseQuery(r.URL.RawQuery); err != nil || who == anybody {
		return c, err
	}
	secret := httpx.APIKey(r)
	if who == creatorsByQuery && c.query.Has("apiKey") {
		secret = c.query.Get("apiKey")
	}
	if c.caller, err = httpx.Authenticate(r.Context(), a.Keys, r, secret); err != nil {
		return c, err
	}
	if c.caller.Anonymous() && (who == keyHolders || a.Links.AuthorizeCreate(c.caller) != nil) {
		return c, ofKind("missing-authentication", httpx.NewError(http.StatusUnauthorized,
			`send an Atajo API key as "X-Api-Key: KEY", or to /short-urls/shorten as apiKey`))
	}
	return c, nil
}

// object is a JSON object that only wraps other values.
type object map[string]any

// document is a body with a status and a media type of its own.
type document interface {
	head() (status int, mediaType string)
}

// write sends nil as 204, a string as text, and anything else as JSON.
func write(w http.ResponseWriter, body any) (status int) {
	status, mediaType := http.StatusOK, "application/json"
	switch body := body.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
		return http.StatusNoContent
	case string:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write([]byte(body))
		return status
	case document:
		status, mediaType = body.head()
	}
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
	return status
}
