package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/authz"
)

// route describes an operation of the API.
type route struct {
	id      string // the operationId, which also names the route in logs and metrics
	pattern string // the method and the path, as for http.ServeMux
	summary string
	status  int // the status of a success, if it is not 200

	// needs is the action that the route's service authorizes, from which the OpenAPI document takes the scope. It
	// is empty if any key will do.
	needs authz.Action
	// errors lists the codes that the route can answer with, besides those that errorCodesOf infers.
	errors []errs.Code

	// createsLinks opens the route to requests without an API key, if the server runs with --anonymous.
	createsLinks bool
	// accepted describes the status 202, for a route that may answer before its work is done.
	accepted string
	// content lists the media types of the response, for a handler that returns a download.
	content map[string]*huma.MediaType
}

// handler serves a route for an authenticated principal. Its input I has the path and query parameters filled in, and
// the body too if it is a bodyReader. It may return any error of a service.
type handler[I, O any] func(context.Context, auth.Principal, *I) (*O, error)

// register adds a route to the API and to its OpenAPI document.
func register[I, O any](a *API, rt route, handle handler[I, O]) {
	// huma finds the query parameters during Register, so this is filled in afterwards.
	var query queryParameters

	serve := func(ctx context.Context, input *I) (*O, error) {
		r := ctx.Value(requestKey{}).(*http.Request)
		p, err := a.requirePrincipal(ctx, r, rt)
		if err != nil {
			return nil, err
		}
		if err := query.check(r.URL.RawQuery); err != nil {
			return nil, err
		}
		if err := rt.checkIdempotencyKey(r); err != nil {
			return nil, err
		}
		if body, ok := any(input).(bodyReader); ok {
			if err := body.readBody(r); err != nil {
				return nil, err
			}
		}
		return handle(ctx, p, input)
	}
	a.routes = append(a.routes, rt)
	operation := a.operationFor(rt)
	huma.Register(a.huma, operation, func(ctx context.Context, input *I) (*O, error) {
		output, err := serve(ctx, input)
		if err != nil {
			return nil, handleError(ctx, err)
		}
		return output, nil
	})

	document := a.huma.OpenAPI()
	documented := operationSlot(document.Paths[operation.Path], operation.Method)
	query = queryParametersOf(*documented)
	if rt.accepted != "" {
		(*documented).Responses["202"] = &huma.Response{Description: rt.accepted}
	}
	if body, ok := any(new(I)).(bodyReader); ok {
		// huma serves requests from the same Operation that it puts in the document. If that had a RequestBody, huma
		// would read the body too. So the document gets a copy.
		withBody := **documented
		withBody.RequestBody = body.describeBody(document.Components.Schemas)
		*documented = &withBody
	}
}

// operationFor returns a route in the form that huma registers. Its tag is the first segment of its path after /api/.
func (a *API) operationFor(rt route) huma.Operation {
	method, path, _ := strings.Cut(rt.pattern, " ")
	resource, _, _ := strings.Cut(strings.TrimPrefix(path, "/api/"), "/")
	describe := func(ctx huma.Context, next func(huma.Context)) {
		entry := reqlog.FromContext(ctx.Context())
		entry.SetRoute(reqlog.HandlerAPI, rt.id, path)
		if code := ctx.Param("code"); code != "" {
			entry.Link = link.Ref{Domain: ctx.Query("domain"), Code: code}
		}
		next(ctx)
	}
	operation := huma.Operation{
		OperationID:   rt.id,
		Method:        method,
		Path:          path,
		Summary:       rt.summary,
		Tags:          []string{resource},
		DefaultStatus: rt.status,
		Middlewares:   huma.Middlewares{describe},
	}
	if rt.content != nil {
		operation.Responses = map[string]*huma.Response{"200": {Content: rt.content}}
	}
	return operation
}

// routeMethods returns the methods that a route can have.
func routeMethods() []string {
	return []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
}

// operationSlot returns the field of a path item that holds the operation for a method.
func operationSlot(item *huma.PathItem, method string) **huma.Operation {
	switch method {
	case http.MethodGet:
		return &item.Get
	case http.MethodPost:
		return &item.Post
	case http.MethodPut:
		return &item.Put
	case http.MethodPatch:
		return &item.Patch
	case http.MethodDelete:
		return &item.Delete
	default:
		panic("api: a route has the unsupported method " + method)
	}
}

// requirePrincipal authenticates a request. It rejects one without an API key, unless the route creates links and the
// server allows that to anybody.
func (a *API) requirePrincipal(ctx context.Context, r *http.Request, rt route) (auth.Principal, error) {
	p, err := a.authenticate(ctx, r)
	if err != nil || !p.Anonymous() {
		return p, err
	}
	if rt.createsLinks && a.Links.AuthorizeCreate(p) == nil {
		return p, requireOwnOrigin(r)
	}
	return p, authz.RequireCredentials(p)
}

// queryParameters holds the names of the query parameters that a route takes.
type queryParameters struct {
	known      []string
	repeatable []string // those that may be given more than once
}

func queryParametersOf(operation *huma.Operation) queryParameters {
	var q queryParameters
	for _, parameter := range operation.Parameters {
		if parameter.In != "query" {
			continue
		}
		q.known = append(q.known, parameter.Name)
		if parameter.Schema.Type == huma.TypeArray && parameter.Explode != nil && *parameter.Explode {
			q.repeatable = append(q.repeatable, parameter.Name)
		}
	}
	return q
}

// check rejects malformed, unknown and repeated parameters, which huma would ignore. If a misspelled "domain" were
// ignored, a delete would hit another link. If a misspelled filter were, a list would hold everything.
func (q queryParameters) check(rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return httpx.NewError(http.StatusBadRequest,
			"the query cannot be read; percent-encode each value, and join them with &")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(q.known, name) {
			known := cmp.Or(strings.Join(q.known, ", "), "none")
			return errs.Invalid(httpx.TruncateName(name), "is not a parameter of this route, which takes %s", known)
		}
		if len(query[name]) > 1 && !slices.Contains(q.repeatable, name) {
			return errs.Invalid(name, "is given %d times; this route takes one value", len(query[name]))
		}
	}
	return nil
}
