package api_test

import (
	"strings"
	"testing"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestErrorsAreProblemsThatNameTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const urlField = `"url": "` + target + `"`
	for _, c := range []struct {
		request string
		body    any
		status  int
		detail  string
	}{
		{"POST /api/links", nil, 400, "empty"},
		{"POST /api/links", `{"url": `, 400, "JSON"},
		{"POST /api/links", "url=" + target, 400, "JSON"},
		{"POST /api/links", `{` + urlField + `} {}`, 400, "one object"},
		{"POST /api/links", `{` + urlField + ", \"title\": \"\xff\"}", 400, "UTF-8"},
		{"GET /api", nil, 404, "openapi.json"},
		{"GET /api/nothing", nil, 404, "openapi.json"},
		{"GET /api/links/docs/setup", nil, 404, "%2F"},
		{"GET /api/links/unknown", nil, 404, "link"},
		{"GET /api/users/nobody", nil, 404, "nobody"},
		{"PUT /api/links/sale", `{}`, 405, "PATCH"},
		{"POST /api/links", `{}`, 422, "url"},
		{"POST /api/links", `[]`, 422, "object"},
		{"POST /api/links", `{"url": "shop.example"}`, 422, "https://shop.example"},
		{"POST /api/links", `{"url": 7}`, 422, "url"},
		{"POST /api/links", `{` + urlField + `, "tags": "a"}`, 422, "tags"},
		{"POST /api/links", `{` + urlField + `, "alias": 7}`, 422, "alias"},
		{"POST /api/links", `{` + urlField + `, "expires": "7d"}`, 422, "expires"},
		{"POST /api/links", `{` + urlField + `, "expiresAt": "tomorrow"}`, 422, "RFC 3339"},
		{"POST /api/links", `{` + urlField + `, "expiresAt": "2020-01-01T00:00:00Z"}`, 422, "past"},
		{"POST /api/links", `{` + urlField + `, "startsAt": "tomorrow"}`, 422, "startsAt"},
		{"POST /api/links", `{` + urlField + `, "maxClicks": 0}`, 422, "maxClicks"},
		{"POST /api/links", `{` + urlField + `, "password": ""}`, 422, "send null"},
		{"POST /api/import?dryRun", target, 422, "dryRun=true"},
		{"POST /api/links/batch", `{}`, 422, "links"},
		{"GET /api/links?limit=0", nil, 422, "limit"},
		{"GET /api/links?limit=1001", nil, 422, "limit"},
		{"GET /api/links?limit=ten", nil, 422, "limit"},
		{"GET /api/links?status=gone", nil, 422, "disabled"},
		{"GET /api/links?sort=title", nil, 422, "clicks"},
		{"GET /api/links?cursor=nonsense", nil, 422, "cursor"},
		{"POST /api/users", `{"name": "ana", "role": "boss"}`, 422, "member"},
		{"POST /api/keys", `{"scope": "all"}`, 422, "write"},
		{"POST /api/keys", `{"user": "nobody"}`, 422, "nobody"},
		{"DELETE /api/keys/first", nil, 422, "id"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		s.admin.Do(method, path, c.body).ExpectProblem(c.status, c.detail)
	}

	s.admin.WithHeader("Content-Type", "multipart/form-data").Post("/api/import", target).ExpectProblem(400, "form")
	s.anonymous.Get("/api/me").ExpectProblem(401, "Authorization").ExpectHeader("WWW-Authenticate", "Bearer")
	s.newMember("ana").Get("/api/users").ExpectProblem(403, "admin", "write")
	s.admin.Delete("/api/links").ExpectProblem(405).ExpectHeader("Allow", "GET, POST")
}

func TestProblemsOfHumaAndOfTheServicesHaveOneForm(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	type detail struct{ Location, Message string }
	type problem struct {
		Type, Detail string
		Errors       []detail
	}
	for query, field := range map[string]string{"limit=0": "limit", "cursor=nonsense": "cursor"} {
		got := apitest.Decode[problem](s.admin.Get("/api/links?"+query).ExpectProblem(422, field+": "))
		message := strings.TrimPrefix(got.Detail, field+": ")
		apitest.Equal(t, query, got, problem{"about:blank", field + ": " + message, []detail{{field, message}}})
	}
}

func TestParameterThatARouteWouldIgnoreIsRejected(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.newMember("ana")
	code := s.admin.create(nil).Code
	for path, name := range map[string]string{
		"/api/stats?tags=x":                "tags",
		linkPath(code) + "/stats?tag=x":    "tag",
		"/api/links?tags=x":                "tags",
		"/api/export?user=ana":             "user",
		"/api/tags?user=ana":               "user",
		"/api/me?user=ana":                 "user",
		linkPath(code) + "/stats?Tz=UTC":   "Tz",
		linkPath(code) + "/qr?color=red":   "color",
		"/api/links?q=x&q=y":               "q",
		"/api/stats?owner=ana&owner=admin": "owner",
	} {
		s.admin.Get(path).ExpectProblem(422, name)
	}
	s.admin.Get("/api/links?tag=a;b").ExpectProblem(400)
}
