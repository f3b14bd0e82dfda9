package api_test

import (
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestErrorsHaveTheCodeOfTheirCause(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	ana := s.newMember("ana")
	ana.create(object{"alias": "sale"})
	s.admin.edit("sale", object{"locked": true})
	s.admin.Post("/api/blocked-hosts", object{"host": "spam.example"}).Expect(201)
	s.AddTeam("ads")
	s.admin.Do("PUT", "/api/teams/ads/members/ana", object{"role": "viewer"}).Expect(200)

	for _, c := range []struct {
		by      client
		request string
		body    any
		status  int
		code    string
	}{
		{ana, "POST /api/links", "{", 400, "bad_request"},
		{s.anonymous, "GET /api/me", nil, 401, "unauthenticated"},
		{s.withKey("wrong"), "GET /api/me", nil, 401, "key_invalid"},
		{ana, "POST /api/links", object{"url": target, "owner": "admin"}, 403, "forbidden"},
		{ana, "GET /api/users", nil, 403, "scope_required"},
		{ana, "POST /api/links", object{"url": target, "owner": "ads"}, 403, "role_required"},
		{ana, "DELETE /api/links/sale", nil, 403, "link_locked"},
		{ana, "GET /api/links/none", nil, 404, "not_found"},
		{ana, "GET /api/none", nil, 404, "unknown_route"},
		{ana, "PUT /api/links", nil, 405, "method_not_allowed"},
		{ana, "POST /api/links", object{"url": target, "alias": "SALE"}, 409, "alias_taken"},
		{s.admin, "POST /api/users", object{"name": "ads"}, 409, "name_taken"},
		{s.admin, "DELETE /api/users/ana", nil, 409, "has_links"},
		{s.admin, "PATCH /api/users/admin", object{"role": "member"}, 409, "last_admin"},
		{client{s.admin.WithHeader("If-Match", `"9"`)}, "DELETE /api/links/sale", nil, 412, "version_mismatch"},
		{ana, "POST /api/links", object{}, 422, "invalid"},
		{ana, "GET /api/links?limit=0", nil, 422, "invalid"},
		{ana, "GET /api/links?cursor=x", nil, 422, "cursor_invalid"},
		{ana, "POST /api/links", object{"url": target, "alias": "api"}, 422, "alias_reserved"},
		{ana, "POST /api/links", object{"url": "https://spam.example"}, 422, "host_blocked"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		c.by.Do(method, path, c.body).ExpectCode(c.status, c.code).Expect(c.status, `"type":"about:blank"`)
	}

	items := []any{object{"url": target, "alias": "sale"}, object{"url": 7}}
	ana.Post("/api/links/batch", object{"links": items}).Expect(200, `"code":"alias_taken"`, `"code":"invalid"`)
	s.admin.Patch("/api/users/ana", object{"suspended": true}).Expect(200)
	ana.Get("/api/me").ExpectCode(403, "user_suspended")
}

func TestOpenAPIListsTheScopeAndTheErrorsOfEachRoute(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	all := apitest.Decode[struct {
		Components struct {
			Schemas struct {
				ErrorModel struct {
					Properties struct{ Code struct{ Enum []string } }
				}
			}
		}
	}](s.anonymous.Get("/api/openapi.json")).Components.Schemas.ErrorModel.Properties.Code.Enum

	limited := []string{"createLink", "createLinks", "importLinks"}
	for pattern, operation := range readOperations(s.anonymous) {
		scope := strings.Join(operation.Security[0]["bearer"], " ")
		apitest.Equal(t, pattern+": the scope", scope, strings.TrimPrefix(operation.Scope, "any"))
		for _, status := range []string{"429", "503"} {
			hasWait := operation.Responses[status].Headers["Retry-After"] != nil
			apitest.Equal(t, pattern+" has Retry-After with "+status, hasWait, true)
		}
		for status, response := range operation.Responses {
			wantsQuota := slices.Contains(limited, operation.OperationID) && (status[0] == '2' || status == "429")
			hasQuota := response.Headers["X-RateLimit-Reset"] != nil
			apitest.Equal(t, pattern+" has rate-limit headers with "+status, hasQuota, wantsQuota)
			for _, code := range response.Codes {
				apitest.Equal(t, code+" is in the schema", slices.Contains(all, code), true)
			}
		}
	}
}

func TestAdminWithAWeakerKeyIsToldWhichScopeItNeeds(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.AddMember("ana")
	s.AddTeam("ads")
	own := s.AddTeam("own")
	s.Join(s.Admin, own, auth.TeamManager)
	s.Join(s.AddMember("mate"), own, auth.TeamViewer)
	member := s.newMember("ben")
	reader := s.clientFor(s.Admin, auth.ScopeRead)
	writer := s.clientFor(s.Admin, auth.ScopeWrite)
	writer.create(object{"alias": "sale"})

	reads := []string{
		"GET /api/links?owner=NAME", "GET /api/tags?owner=NAME", "GET /api/stats?owner=NAME",
		"GET /api/clicks?owner=NAME", "GET /api/clicks/export?owner=NAME", "GET /api/export?owner=NAME",
		"GET /api/audit?owner=NAME", "GET /api/teams/NAME", "GET /api/teams/NAME/members", "GET /api/users/NAME",
		"GET /api/clicks/feed?owner=NAME", "GET /api/stats/export?owner=NAME",
	}
	writes := []string{
		"GET /api/keys?user=NAME", "GET /api/keys?team=NAME",
		`POST /api/keys {"user":"NAME"}`, `POST /api/keys {"team":"NAME"}`,
		`POST /api/links {"url":"` + target + `","owner":"NAME"}`, `PATCH /api/links/sale {"owner":"NAME"}`,
		"POST /api/import?owner=NAME " + target, `POST /api/teams/own/transfer {"transferTo":"NAME"}`,
		`PUT /api/teams/NAME/members/ana {"role":"viewer"}`,
		"GET /api/shares?owner=NAME", `POST /api/shares {"tag":"spring","owner":"NAME"}`,
		"GET /api/webhooks?owner=NAME", `POST /api/webhooks {"url":"https://hooks.example","owner":"NAME"}`,
	}
	send := func(c client, request, name string) apitest.Response {
		method, rest, _ := strings.Cut(strings.ReplaceAll(request, "NAME", name), " ")
		path, body, _ := strings.Cut(rest, " ")
		return c.Do(method, path, body)
	}
	for _, request := range slices.Concat(reads, writes) {
		toStranger := send(member, request, "nobody").Body
		for _, name := range []string{"ana", "ads", "nobody"} {
			send(writer, request, name).ExpectCode(403, "scope_required").ExpectProblem(403, "admin scope", "write")
			if slices.Contains(reads, request) {
				send(reader, request, name).ExpectCode(403, "scope_required").ExpectProblem(403, "admin scope", "read")
			}
			got := strings.ReplaceAll(send(member, request, name).Body, `\"`+name+`\"`, `\"nobody\"`)
			apitest.Equal(t, "a member's answer to "+request+" for "+name, got, toStranger)
		}
	}
	reader.Get("/api/links?owner=admin").Expect(200, `"sale"`)
	reader.Get("/api/links?owner=own").Expect(200)
	writer.Patch("/api/links/sale", object{"owner": "mate"}).Expect(200)
}
