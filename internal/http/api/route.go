package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
)

// operation describes a route.
type operation struct {
	id      string
	route   string // the method and the path
	summary string
	status  int                        // of success, if not 200
	creates bool                       // --anonymous opens it to callers without a key
	content map[string]*huma.MediaType // of a download
}

// reply is the output of a handler that returns a body and nothing else.
type reply[T any] struct{ Body T }

// download is the output of a handler that chooses its content type. A Body of
// bytes is sent as it is.
type download struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        any
}

func replyWith[T any](body T, err error) (*reply[T], error) {
	if err != nil {
		return nil, err
	}
	return &reply[T]{Body: body}, nil
}

// add registers a route. Its handler gets the caller, and an input with the
// parameters and the jsonBody filled in, and may return any error from a service.
func add[I, O any](a *API, op operation, handle func(context.Context, auth.Principal, *I) (*O, error)) {
	method, path, _ := strings.Cut(op.route, " ")
	collection, _, _ := strings.Cut(strings.TrimPrefix(path, "/api/"), "/")
	spec := huma.Operation{
		OperationID: op.id, Method: method, Path: path, Summary: op.summary, Tags: []string{collection},
		DefaultStatus: op.status,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			begun := time.Now()
			next(ctx)
			a.Latency.Observe(op.id, ctx.Status(), begun)
		}},
	}
	if op.content != nil {
		spec.Responses = map[string]*huma.Response{"200": {Content: op.content}}
	}

	var parameters []*huma.Param // of the query, once huma has found them
	serve := func(ctx context.Context, input *I) (*O, error) {
		r := ctx.Value(requestKey{}).(*http.Request)
		c, err := a.caller(ctx, r)
		if err != nil {
			return nil, err
		}
		if c.Anonymous() && (!op.creates || a.Links.AuthorizeCreate(c) != nil) {
			return nil, authz.RequireCredentials(c)
		}
		if err := checkQuery(r, parameters); err != nil {
			return nil, err
		}
		if input, ok := any(input).(withBody); ok {
			if err := input.read(r); err != nil {
				return nil, err
			}
		}
		return handle(ctx, c, input)
	}
	huma.Register(a.huma, spec, func(ctx context.Context, input *I) (*O, error) {
		output, err := serve(ctx, input)
		if err != nil {
			return nil, a.refuse(op.id, err)
		}
		return output, nil
	})

	description := a.huma.OpenAPI()
	item := description.Paths[path]
	slot := map[string]**huma.Operation{
		http.MethodGet: &item.Get, http.MethodPost: &item.Post, http.MethodPatch: &item.Patch, http.MethodDelete: &item.Delete,
	}[method]
	for _, parameter := range (*slot).Parameters {
		if parameter.In == "query" {
			parameters = append(parameters, parameter)
		}
	}
	if input, ok := any(new(I)).(withBody); ok {
		// Described on a copy, or huma would read the body as well.
		*slot = new(**slot)
		(*slot).RequestBody = input.describe(description.Components.Schemas)
	}
}

// checkQuery refuses what huma would ignore. With a misspelled domain, a delete
// would hit another link, and with a misspelled filter a list would hold everything.
func checkQuery(r *http.Request, parameters []*huma.Param) error {
	var known, repeatable []string
	for _, parameter := range parameters {
		known = append(known, parameter.Name)
		if parameter.Schema.Type == huma.TypeArray && parameter.Explode != nil && *parameter.Explode {
			repeatable = append(repeatable, parameter.Name)
		}
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return httpx.NewError(http.StatusBadRequest, "the query cannot be read; percent-encode each value, and join them with &")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return errs.Invalid(name[:min(len(name), 80)], "is not a parameter of this route, which takes %s", cmp.Or(strings.Join(known, ", "), "none"))
		}
		if len(query[name]) > 1 && !slices.Contains(repeatable, name) {
			return errs.Invalid(name, "is given %d times; this route takes one value", len(query[name]))
		}
	}
	return nil
}

// PageParams are the query parameters of every list.
type PageParams struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
}

func (p PageParams) paging() paging.Request { return paging.Request{Limit: p.Limit, Cursor: p.Cursor} }

// List is one page of a list.
type List[T any] struct {
	Items      []T    `json:"items" nullable:"false"`
	NextCursor string `json:"nextCursor,omitempty" doc:"Absent on the last page."`
}

// ListOf returns a page in the form of the API.
func ListOf[S, T any](page paging.Page[S], show func(S) T) List[T] {
	return List[T]{Items: showEach(page.Items, show), NextCursor: page.Next}
}

// showEach never returns nil, which JSON would show as null.
func showEach[S, T any](items []S, show func(S) T) []T {
	shown := make([]T, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
