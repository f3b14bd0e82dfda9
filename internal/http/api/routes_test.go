package api_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/service"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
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
		{"GET /api/links/{code}/stats/export", nil, 200, readers},
		{"GET /api/stats/export", nil, 200, readers},
		{"GET /api/links/{code}/qr", nil, 200, readers},
		{"GET /api/stats", nil, 200, readers},
		{"GET /api/links/{code}/clicks", nil, 200, readers},
		{"GET /api/clicks", nil, 200, readers},
		{"GET /api/clicks/feed", nil, 200, readers},
		{"GET /api/clicks/export", nil, 200, readers},
		{"GET /api/tags", nil, 200, readers},
		{"GET /api/export", nil, 200, readers},
		{"POST /api/import", target, 200, writers},
		{"PATCH /api/links/{code}", object{"title": "New"}, 200, writers},
		{"POST /api/links/bulk", object{"filter": object{}, "addTags": []string{"old"}}, 200, writers},
		{"PATCH /api/tags/{tag}", object{"name": "old"}, 200, writers},
		{"DELETE /api/tags/{tag}", nil, 200, writers},
		{"GET /api/audit", nil, 200, readers},
		{"GET /api/links/{code}/history", nil, 200, readers},
		{"POST /api/links/{code}/revert", object{"version": 1}, 200, writers},
		{"DELETE /api/links/{code}/clicks", nil, 204, writers},
		{"DELETE /api/links/{code}", nil, 204, writers},
		{"POST /api/keys", object{"scope": "read"}, 201, writers},
		{"GET /api/keys", nil, 200, writers},
		{"DELETE /api/keys/{id}", nil, 204, writers},
		{"POST /api/webhooks", object{"url": target, "events": []string{"link.created"}}, 201, writers},
		{"GET /api/webhooks", nil, 200, writers},
		{"GET /api/webhooks/{id}", nil, 200, writers},
		{"POST /api/webhooks/{id}/test", nil, 200, writers},
		{"GET /api/webhooks/{id}/deliveries", nil, 200, writers},
		{"PATCH /api/webhooks/{id}", object{"disabled": true}, 200, writers},
		{"DELETE /api/webhooks/{id}", nil, 204, writers},
		{"POST /api/shares", object{"code": "shared"}, 201, writers},
		{"GET /api/shares", nil, 200, readers},
		{"DELETE /api/shares/{id}", nil, 204, writers},
		{"POST /api/users", object{"name": "ana"}, 201, "admin"},
		{"GET /api/users", nil, 200, "admin"},
		{"GET /api/users/{name}", nil, 200, "admin"},
		{"PUT /api/users/{name}/identity", object{"issuer": "proxy", "subject": "ana"}, 200, "admin"},
		{"DELETE /api/users/{name}/identity", nil, 204, "admin"},
		{"PATCH /api/users/{name}", object{"role": "admin"}, 200, "admin"},
		{"POST /api/teams", object{"name": "new"}, 201, "admin"},
		{"GET /api/teams", nil, 200, readers},
		{"GET /api/teams/{name}", nil, 200, readers},
		{"PUT /api/teams/{name}/members/{user}", object{"role": "viewer"}, 200, "admin"},
		{"GET /api/teams/{name}/members", nil, 200, readers},
		{"DELETE /api/teams/{name}/members/{user}", nil, 204, "admin"},
		{"POST /api/teams/{name}/transfer", object{"transferTo": "admin"}, 204, "admin"},
		{"POST /api/users/{name}/transfer", object{"transferTo": "admin"}, 204, "admin"},
		{"PATCH /api/teams/{name}", object{"name": "Old"}, 200, "admin"},
		{"DELETE /api/teams/{name}", nil, 204, "admin"},
		{"DELETE /api/users/{name}", nil, 204, "admin"},
		{"POST /api/domains", object{"name": "new.example"}, 201, "admin"},
		{"GET /api/domains", nil, 200, readers},
		{"GET /api/domains/{name}", nil, 200, readers},
		{"PATCH /api/domains/{name}", object{"rootUrl": target}, 200, "admin"},
		{"GET /api/certificates", nil, 200, "admin"},
		{"POST /api/certificates/{name}/retry", nil, 202, "admin"},
		{"DELETE /api/domains/{name}", nil, 204, "admin"},
		{"GET /api/makers", nil, 200, "admin"},
		{"GET /api/makers/{maker}", nil, 200, "admin"},
		{"POST /api/makers/{maker}/stop", object{}, 200, "admin"},
		{"POST /api/makers/{maker}/allow", object{"unlock": true}, 200, "admin"},
		{"GET /api/reports", nil, 200, "admin"},
		{"GET /api/reports/{id}", nil, 200, "admin"},
		{"PATCH /api/reports/{id}", object{"status": "dismissed"}, 200, "admin"},
		{"GET /api/misses", nil, 200, "admin"},
		{"POST /api/blocked-hosts", object{"host": "spam.example"}, 201, "admin"},
		{"GET /api/blocked-hosts", nil, 200, "admin"},
		{"DELETE /api/blocked-hosts/{host}", nil, 204, "admin"},
		{"POST /api/blocked-urls", object{"url": "https://forms.example/d/1"}, 201, "admin"},
		{"GET /api/blocked-urls", nil, 200, "admin"},
		{"DELETE /api/blocked-urls/{id}", nil, 204, "admin"},
		{"PUT /api/blocklists/{name}", "spam.example\n", 200, "admin"},
		{"GET /api/blocklists", nil, 200, "admin"},
		{"GET /api/blocklists/{name}", nil, 200, "admin"},
		{"DELETE /api/blocklists/{name}", nil, 204, "admin"},
	}
}

func TestEachScopeOpensItsRoutesAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.Post("/api/domains", object{"name": "old.example"}).Expect(201)
	servicetest.FailCertificate(t, s.DB, "old.example", "no such name")
	s.Join(s.Admin, s.AddTeam("old"), auth.TeamViewer)
	s.Join(s.Admin, s.AddTeam("led"), auth.TeamManager) // Only a manager can read the audit log with any key.
	s.admin.create(object{"alias": "shared"})
	documented := readOperations(s.anonymous)
	for _, scope := range []string{"none", "wrong", "create", "read", "write", "admin"} {
		c := s.anonymous
		deniedStatus := 401
		if scope == "wrong" {
			c = s.withKey(s.admin.Key + "x")
		} else if scope != "none" {
			c = s.withKey(s.admin.newKey("admin", scope).Key)
			deniedStatus = 403
		}
		blocked := apitest.Decode[block](s.admin.Post("/api/blocked-urls", object{"url": "https://forms.example/d/2"}))
		fill := strings.NewReplacer(
			"blocked-urls/{id}", fmt.Sprint("blocked-urls/", blocked.ID),
			"shares/{id}", fmt.Sprint("shares/", s.AddShare(s.Admin, "shared").ID),
			"reports/{id}", fmt.Sprint("reports/", s.AddReport("shared").ID),
			"webhooks/{id}", fmt.Sprint("webhooks/", s.AddWebhook(s.Admin, "admin").ID),
			"{code}", s.admin.create(nil).Code, "{id}", fmt.Sprint(s.admin.newKey("admin", "read").ID),
			"{tag}", "old",
			"{maker}", s.AddMaker(),
			"certificates/{name}", "certificates/old.example",
			"domains/{name}", "domains/old.example", "teams/{name}", "teams/old",
			"{name}", "ana", "{user}", "ana", "{host}", "spam.example")
		for _, route := range routes() {
			method, path, _ := strings.Cut(fill.Replace(route.pattern), " ")
			r := c.Do(method, path, route.body)
			r.Request += " with the scope " + scope
			if strings.Contains(route.scopes, scope) {
				r.Expect(route.status)
			} else {
				r.ExpectProblem(deniedStatus)
			}
			if deniedStatus == 403 {
				needed := documented[route.pattern].Scope
				isEnough := needed == "any" || auth.Scope(scope).Includes(auth.Scope(needed))
				isRefused := strings.Contains(r.Body, `"code":"scope_required"`)
				apitest.Equal(t, r.Request+" lacks the documented scope "+needed, isRefused, !isEnough)
			}
		}
	}
}

func TestAnonymousRequestsMayOnlyCreateLinks(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.AllowAnonymous = true }))
	s.anonymous.Post("/api/links", object{"url": target}).Expect(201, `"owner":null`)
	s.anonymous.Get("/api/links").ExpectProblem(401)
	s.withKey("wrong").Post("/api/links", object{"url": target}).ExpectProblem(401)
}

func TestOnlyAPermittedBatchOrImportMayHaveALargeBody(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	member := s.newMember("ana").Key
	reader := s.AddKey(s.Admin, auth.ScopeRead)
	for _, c := range []struct {
		who, key, path string
		limit          int
	}{
		{"a member", member, "/api/links/batch", 40 << 20},
		{"a reader", reader, "/api/links/batch", 0},
		{"no key", "", "/api/links/batch", 0},
		{"a wrong key", "wrong", "/api/links/batch", 0},
		{"an admin", s.admin.Key, "/api/import", 64 << 20},
		{"a member", member, "/api/import", 64 << 20},
		{"a reader", reader, "/api/import", 0},
		{"an admin", s.admin.Key, "/api/links", 0},
	} {
		head := httptest.NewRequest("POST", c.path, nil)
		head.Header.Set("X-Api-Key", c.key)
		limit, err := s.api.BodyLimit(head)
		servicetest.Check(t, err)
		apitest.Equal(t, c.path+" with "+c.who, limit.Bytes, c.limit)
		apitest.Equal(t, c.path+" names the account of "+c.who, limit.AccountID != 0, c.limit > 0)
	}
}
