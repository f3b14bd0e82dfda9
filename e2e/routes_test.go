package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// route is an API request that succeeds with the given status for keys of the given scopes.
type route struct {
	pattern string
	body    any
	status  int
	scopes  string
}

// routes returns every route of the API, in an order in which all requests can succeed.
func routes() []route {
	const (
		creators = "create write admin"
		readers  = "read write admin"
		writers  = "write admin"
	)
	return []route{
		{"GET /api/me", nil, 200, "create read write admin"},
		{"POST /api/links", object{"url": target}, 201, creators},
		{"POST /api/links/batch", object{"links": []object{{"url": target}}}, 200, creators},
		{"GET /api/links", nil, 200, readers},
		{"GET /api/links/{code}", nil, 200, readers},
		{"GET /api/links/{code}/stats", nil, 200, readers},
		{"GET /api/links/{code}/qr", nil, 200, readers},
		{"GET /api/stats", nil, 200, readers},
		{"GET /api/tags", nil, 200, readers},
		{"GET /api/export", nil, 200, readers},
		{"POST /api/import", target, 200, "admin"},
		{"PATCH /api/links/{code}", object{"title": "New"}, 200, writers},
		{"DELETE /api/links/{code}", nil, 204, writers},
		{"POST /api/keys", object{"scope": "read"}, 201, writers},
		{"GET /api/keys", nil, 200, writers},
		{"DELETE /api/keys/{id}", nil, 204, writers},
		{"POST /api/users", object{"name": "ana"}, 201, "admin"},
		{"GET /api/users", nil, 200, "admin"},
		{"GET /api/users/{name}", nil, 200, "admin"},
		{"PATCH /api/users/{name}", object{"role": "admin"}, 200, "admin"},
		{"DELETE /api/users/{name}", nil, 204, "admin"},
		{"POST /api/domains", object{"name": "go.example"}, 201, "admin"},
		{"GET /api/domains", nil, 200, readers},
		{"GET /api/domains/{name}", nil, 200, readers},
		{"PATCH /api/domains/{name}", object{"rootUrl": target}, 200, "admin"},
		{"DELETE /api/domains/{name}", nil, 204, "admin"},
		{"POST /api/blocked-hosts", object{"host": "spam.example"}, 201, "admin"},
		{"GET /api/blocked-hosts", nil, 200, "admin"},
		{"DELETE /api/blocked-hosts/{host}", nil, 204, "admin"},
	}
}

func TestEachScopeOpensItsRoutesAndNoOthers(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.post("/api/domains", object{"name": "old.example"}).expect(201)
	for _, scope := range []string{"none", "wrong", "create", "read", "write", "admin"} {
		c := n.visitor()
		deniedStatus := 401
		if scope == "wrong" {
			c = n.withKey(n.admin.key + "x")
		} else if scope != "none" {
			c = n.withKey(n.admin.newKey("admin", scope).Key)
			deniedStatus = 403
		}
		fill := strings.NewReplacer(
			"{code}", n.admin.create(nil).Code, "{id}", fmt.Sprint(n.admin.newKey("admin", "read").ID),
			"domains/{name}", "domains/old.example", "{name}", "ana", "{host}", "spam.example")
		for _, route := range routes() {
			method, path, _ := strings.Cut(fill.Replace(route.pattern), " ")
			r := c.do(method, path, route.body)
			r.request += " with the scope " + scope
			if strings.Contains(route.scopes, scope) {
				r.expect(route.status)
			} else {
				r.expectProblem(deniedStatus)
			}
		}
	}
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	r := n.visitor().get("/api/openapi.json").expect(200)
	spec := decode[struct {
		OpenAPI string
		Paths   map[string]map[string]struct {
			RequestBody object
			Responses   object
		}
		Components struct{ Schemas object }
	}](r)
	contains(t, "the version", spec.OpenAPI, "3.1.")

	var described []string
	for path, operations := range spec.Paths {
		for method := range operations {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	for _, route := range routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		operation := spec.Paths[path][strings.ToLower(method)]
		equal(t, route.pattern+" describes its success", operation.Responses[fmt.Sprint(route.status)] != nil, true)
		equal(t, route.pattern+" describes a body", operation.RequestBody != nil, route.body != nil)
		described = slices.DeleteFunc(described, func(pattern string) bool { return pattern == route.pattern })
	}
	if len(described) > 0 {
		t.Errorf("routes() lacks %v", described)
	}
	for _, ref := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(r.body, -1) {
		equal(t, "the schema "+ref[1]+" exists", spec.Components.Schemas[ref[1]] != nil, true)
	}
}
