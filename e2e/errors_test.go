package e2e

import (
	"strings"
	"testing"
)

func TestErrorsAreProblemsThatNameTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const url = `"url": "` + target + `"`
	for _, c := range []struct {
		request string
		body    any
		status  int
		detail  string
	}{
		{"POST /api/links", nil, 400, "empty"},
		{"POST /api/links", `{"url": `, 400, "JSON"},
		{"POST /api/links", "url=" + target, 400, "JSON"},
		{"POST /api/links", `{` + url + `} {}`, 400, "one object"},
		{"POST /api/links", `{` + url + ", \"title\": \"\xff\"}", 400, "UTF-8"},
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
		{"POST /api/links", `{` + url + `, "tags": "a"}`, 422, "tags"},
		{"POST /api/links", `{` + url + `, "alias": 7}`, 422, "alias"},
		{"POST /api/links", `{` + url + `, "expires": "7d"}`, 422, "expires"},
		{"POST /api/links", `{` + url + `, "expiresAt": "tomorrow"}`, 422, "RFC 3339"},
		{"POST /api/links", `{` + url + `, "expiresAt": "2020-01-01T00:00:00Z"}`, 422, "past"},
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
		n.admin.do(method, path, c.body).expectProblem(c.status, c.detail)
	}

	n.admin.with("Content-Type", "multipart/form-data").post("/api/import", target).expectProblem(400, "form")
	n.rawRequest("GET /api/links/50%").expectProblem(400)
	anonymous := n.visitor().get("/api/me").expectProblem(401, "Authorization")
	equal(t, "WWW-Authenticate", anonymous.header.Get("WWW-Authenticate"), "Bearer")
	n.newMember("ana").get("/api/users").expectProblem(403, "admin", "write")
	equal(t, "Allow", n.admin.delete("/api/links").expectProblem(405).header.Get("Allow"), "GET, POST")
}

func TestOversizedBodyIsRefusedWhetherOrNotItIsSent(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for range 4 {
		n.admin.post("/api/links", strings.Repeat("a", 8<<20)).expectProblem(413)
	}
	key := "X-Api-Key: " + n.admin.key
	n.rawRequest("POST /api/links", key, "Content-Length: 2000000").expectProblem(413)
	n.rawRequest("POST /api/links/batch", key, "Content-Length: 100000000").expectProblem(413)
	n.rawRequest("POST /api/links/batch", "Content-Length: 2000000").expectProblem(413)
}
