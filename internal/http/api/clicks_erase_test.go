package api_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestErasingEmptiesOneLinkAndTakesItOutOfTheOverviews(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.AddMember("ana")
		apitest.AddClicks(t, s.Site, s.AddLink(ana, "erased", links.Fields{}), 5, 4)
		apitest.AddClicks(t, s.Site, s.AddLink(ana, "kept", links.Fields{}), 2, 1)
		owner := s.clientFor(ana, auth.ScopeWrite)

		for range 2 {
			owner.Delete("/api/links/erased/clicks").Expect(204)
		}
		owner.Get("/api/links/erased").Expect(200,
			`"clicks":0`, `"botClicks":0`, `"firstClickedAt":null`, `"lastClickedAt":null`, `"status":"active"`)
		wantClicks := func(c client, base string, want int) {
			t.Helper()
			stats := apitest.Decode[struct{ Clicks int }](c.Get(base + "/stats").Expect(200))
			apitest.Equal(t, "the statistics of "+base, stats.Clicks, want)
			list := apitest.Decode[listPage[object]](c.Get(base + "/clicks").Expect(200))
			apitest.Equal(t, "the single clicks of "+base, len(list.Items), want)
		}
		wantClicks(owner, "/api/links/erased", 0)
		wantClicks(owner, "/api/links/kept", 3)
		wantClicks(owner, "/api", 3)
		wantClicks(s.admin, "/api", 3)
	})
}

func TestErasingNeedsThePermissionToEditTheLink(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	ana := s.AddMember("ana")
	apitest.AddClicks(t, s.Site, s.AddLink(ana, "sale", links.Fields{}), 2, 0)
	const path = "/api/links/sale/clicks"

	s.newMember("bea").Delete(path).ExpectProblem(404)
	s.admin.Delete("/api/links/unknown/clicks").ExpectProblem(404)
	s.admin.Delete(path+"?from=2027-03-01").ExpectProblem(422, "from")
	s.admin.edit("sale", object{"locked": true})
	s.clientFor(ana, auth.ScopeWrite).Delete(path).ExpectProblem(403, "locked")
	apitest.Equal(t, "the clicks after the denied requests", s.admin.getLink("sale").Clicks, 2)

	s.admin.Delete(path).Expect(204)
	apitest.Equal(t, "the clicks after an admin's request", s.admin.getLink("sale").Clicks, 0)
}
