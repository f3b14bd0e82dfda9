package api_test

import (
	"strings"
	"testing"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// newBulkServer returns a server on which the admin has the links "one", "two" and "three".
func newBulkServer(t *testing.T) *server {
	t.Helper()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"alias": "one", "tags": []string{"a/b", "spring"}, "title": "Shoes"})
	s.admin.create(object{"alias": "two", "tags": []string{"spring"}, "disabled": true, "externalId": "x"})
	s.admin.create(object{"alias": "three"})
	return s
}

func TestBulkTakesTheFiltersOfTheList(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t)
	for filter, matched := range map[string]string{
		`{}`:                              "3",
		`{"tag": "spring"}`:               "2",
		`{"tag": ["spring", "a/b"]}`:      "1",
		`{"q": "shoes"}`:                  "1",
		`{"status": "disabled"}`:          "1",
		`{"externalId": "x"}`:             "1",
		`{"opened": true}`:                "0",
		`{"opened": "false"}`:             "3",
		`{"createdTo": "2001-01-01"}`:     "0",
		`{"createdFrom": "2999-01-01"}`:   "0",
		`{"owner": "admin", "tz": "UTC"}`: "3",
	} {
		body := `{"filter": ` + filter + `, "set": {"title": "New"}, "dryRun": true}`
		s.admin.Post("/api/links/bulk", body).Expect(200, `"matched":`+matched+`,"changed":`+matched+`,"errors":[]`)
	}
	s.admin.Post("/api/links/bulk", `{"codes": ["one", "none"], "delete": true}`).Expect(200,
		`"matched":1,"changed":1,"errors":[{"code":"none","domain":"go.example","error":{`, `"code":"not_found"`,
		`"errorCount":1`)
	s.admin.Post("/api/links/bulk", `{"filter": {"all": true}, "delete": true}`).Expect(200, `"changed":2`)
}

func TestBulkRejectsAMistakeAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t)
	before := s.admin.Get("/api/links").Body
	const disable = `, "set": {"disabled": true}}`
	for body, message := range map[string]string{
		`{"delete": true}`:                                      "codes: names no link",
		`{"codes": []` + disable:                                "codes: names no link",
		`{"codes": [], "filter": {}` + disable:                  "codes: cannot be combined",
		`{"codes": ["one"], "domain": "no.example"` + disable:   "domain: ",
		`{"filter": {}, "domain": "go.example"` + disable:       "domain: goes with codes",
		`{"filter": {"tga": "spring"}` + disable:                "tga: is not a field",
		`{"filter": {"tag": ""}` + disable:                      "filter.tag: has no value",
		`{"filter": {"tag": []}` + disable:                      "filter.tag: has no value",
		`{"filter": {"tag": null}` + disable:                    "filter.tag: has no value",
		`{"filter": {"q": " "}` + disable:                       "filter.q: has no value",
		`{"filter": {"opened": null}` + disable:                 "filter.opened: has no value",
		`{"filter": {"opened": "no"}` + disable:                 "neither true nor false",
		`{"filter": {"status": "gone"}` + disable:               "is not a status",
		`{"filter": {"domain": "no.example"}` + disable:         "domain: ",
		`{"filter": {}, "delete": true}`:                        "every link would be deleted",
		`{"filter": {"tz": "UTC"}, "delete": true}`:             "every link would be deleted",
		`{"filter": {}, "set": {}}`:                             "nothing to do",
		`{"codes": ["one"], "delete": true` + disable:           "delete: cannot be combined",
		`{"filter": {}, "addTags": [" "]}`:                      "addTags: one is empty",
		`{"filter": {}, "addTags": ["a"], "removeTags": ["a"]}`: "also to be added",
		`{"filter": {}, "addTags": ["a"], "set": {"tags": []}}`: "set.tags: replaces all",
		`{"filter": {}, "set": {"externalId": "y"}}`:            "set.externalId: is unique",
		`{"filter": {}, "set": {"alias": "y"}}`:                 "alias: is not a field",
		`{"filter": {}, "set": {"url": "nowhere"}}`:             "set.url: ",
		`{"filter": {}, "set": {"expiresAt": "soon"}}`:          "set.expiresAt: ",
		`{"filter": {}, "set": {"owner": "nobody"}}`:            "set.owner: ",
	} {
		s.admin.Post("/api/links/bulk", body).ExpectProblem(422, message)
	}
	s.admin.Post("/api/links/bulk", `{"filter": {"owner": "nobody"}`+disable).ExpectProblem(404, "nobody")
	s.admin.Delete("/api/tags/spring?dryRun").ExpectProblem(422, "dryRun: has no value")
	s.admin.Do("DELETE", "/api/tags/spring", `{"dryRun": true}`).ExpectProblem(422, "takes no body")
	s.admin.Delete("/api/tags/spring?dryRun=true").Expect(200, `"changed":2`)
	s.admin.Delete("/api/tags/none").ExpectProblem(404, "tag")
	s.admin.Patch("/api/tags/spring", object{}).ExpectProblem(422, "name: is empty")
	apitest.Equal(t, "the links", s.admin.Get("/api/links").Body, before)
}

func TestTagIsMergedAndDeletedOnlyOnTheLinksOfOneOwner(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t)
	ana := s.newMember("ana")
	ana.create(object{"tags": []string{"a/b", "spring"}})
	s.admin.Patch("/api/tags/a%2Fb", object{"name": "spring"}).Expect(200, `"matched":1,"changed":1`)
	s.admin.Get("/api/tags").Expect(200, `[{"name":"spring","links":2}]`)
	s.admin.Delete("/api/tags/spring?owner=ana").Expect(200, `"matched":1,"changed":1`)
	ana.Get("/api/tags").Expect(200, `[{"name":"a/b","links":1}]`)
}

func TestExportTakesASearchAStatusOrCodes(t *testing.T) {
	t.Parallel()
	s := newBulkServer(t)
	for query, want := range map[string]int{
		"q=shoes": 1, "status=active": 2, "domain=go.example": 3, "code=one&code=two&code=ONE": 2,
	} {
		body := s.admin.Get("/api/export?" + query).Expect(200).Body
		apitest.Equal(t, "the lines for "+query, strings.Count(body, "\n"), want)
	}
	s.admin.Get("/api/export?code=one&code=none").ExpectProblem(404, "none")
	s.admin.Get("/api/export?code=").ExpectProblem(404)
	s.admin.Get("/api/export?code=one&tag=spring").ExpectProblem(422, "cannot be combined")
	s.newMember("ana").Get("/api/export?code=one").ExpectProblem(404)
}
