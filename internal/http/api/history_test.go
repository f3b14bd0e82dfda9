package api_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

const (
	otherTarget = "https://shop.example/other"
	thirdTarget = "https://shop.example/third"
)

type (
	change struct {
		From, To any
		Redacted bool
	}
	linkVersion struct {
		Version, RevertedTo, KeyID int
		Actor, FrontEnd            string
		Changes                    map[string]change
	}
)

// allPages returns the items on all pages of a list, and the size of the largest page. The path must have a query.
func allPages[T any](c client, path string) (items []T, largestBytes int) {
	c.T.Helper()
	cursor := ""
	for {
		r := c.Get(path + "&cursor=" + cursor).Expect(200)
		page := apitest.Decode[listPage[T]](r)
		items = append(items, page.Items...)
		largestBytes = max(largestBytes, len(r.Body))
		if page.NextCursor == "" {
			return items, largestBytes
		}
		cursor = page.NextCursor
	}
}

func (c client) history(code string) []linkVersion {
	c.T.Helper()
	versions, _ := allPages[linkVersion](c, linkPath(code)+"/history?limit=2")
	return versions
}

func (c client) revert(code string, version int) apitest.Response {
	return c.Post(linkPath(code)+"/revert", object{"version": version})
}

func TestHistorySaysWhoChangedWhat(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana := s.newMember("ana")
		code := ana.create(object{"title": "Sale"}).Code
		s.admin.edit(code, object{"url": otherTarget})
		ana.edit(code, object{"url": otherTarget}) // This changes nothing.
		ana.revert(code, 1).Expect(200, `"version":3`, target).ExpectHeader("ETag", `"3"`)
		ana.revert(code, 1).Expect(200, `"version":3`)

		apitest.Equal(t, "the history", ana.history(code), []linkVersion{
			{
				Version: 3, RevertedTo: 1, Actor: "ana", FrontEnd: "api", KeyID: 2,
				Changes: map[string]change{"url": {From: otherTarget, To: target}},
			},
			{
				Version: 2, Actor: "admin", FrontEnd: "api", KeyID: 1,
				Changes: map[string]change{"url": {From: target, To: otherTarget}},
			},
			{
				Version: 1, Actor: "ana",
				Changes: map[string]change{"url": {To: target}, "title": {To: "Sale"}, "owner": {To: "ana"}},
			},
		})
		s.newMember("ben").Get(linkPath(code) + "/history").ExpectProblem(404)
	})
}

func TestRevertRestoresAnyVersionOfRandomEdits(t *testing.T) {
	rule := func(country string) object { return object{"if": object{"country": []string{country}}, "url": target} }
	choices := []struct {
		field  string
		values []any
	}{
		{"url", []any{target, otherTarget}},
		{"split", []any{nil, []object{{"url": target, "weight": 1}}, []object{{"url": otherTarget, "weight": 2}}}},
		{"title", []any{nil, "A & B", "Año"}},
		{"tags", []any{nil, []string{"a", "b"}, []string{"b"}}},
		{"expiresAt", []any{nil, "2020-01-01T00:00:00.123+02:00", "2999-01-01T00:00:00Z"}},
		{"startsAt", []any{nil, "2019-01-01T00:00:00Z"}},
		{"deleteAt", []any{nil, "2998-01-01T00:00:00.123+02:00"}},
		{"externalId", []any{nil, "c1", "C1"}},
		{"disabled", []any{true, false}},
		{"locked", []any{true, false}},
		{"maxClicks", []any{nil, 5, 1_000_000_000_000}},
		{"expiredUrl", []any{nil, target}},
		{"forwardQuery", []any{true, false}},
		{"confirm", []any{true, false}},
		{"forwardPath", []any{true, false}},
		{"redirectStatus", []any{nil, 301, 302, 308}},
		{"utm", []any{nil, object{"source": "a"}, object{"term": "b"}}},
		{"rules", []any{nil, []object{rule("DE")}, []object{rule("FR"), rule("DE")}}},
	}
	onEachEngine(t, func(t *testing.T, s *server) {
		random := rand.New(rand.NewPCG(4, 5))
		states := map[int]object{}
		record := func(r apitest.Response) object {
			state := apitest.Decode[object](r)
			states[int(state["version"].(float64))] = state
			delete(state, "version")
			delete(state, "updatedAt")
			return state
		}
		record(s.admin.Post("/api/links", object{"url": target, "alias": "sale", "title": "First"}).Expect(201))
		for range 25 {
			edit := object{}
			for _, choice := range choices {
				// The url may change under a split only together with it, and likewise disabled under a lock.
				_, hasURL := edit["url"]
				_, hasDisabled := edit["disabled"]
				isNeeded := choice.field == "split" && hasURL || choice.field == "locked" && hasDisabled
				if isNeeded || random.IntN(3) == 0 {
					edit[choice.field] = choice.values[random.IntN(len(choice.values))]
				}
			}
			record(s.admin.Patch("/api/links/sale", edit).Expect(200))
			version := 1 + random.IntN(len(states))
			want := states[version]
			apitest.Equal(t, fmt.Sprint("version ", version), record(s.admin.revert("sale", version).Expect(200)), want)
		}
	})
}

func TestRevertPassesTheChecksOfAnEdit(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	team := s.AddTeam("shop")
	ana := s.clientFor(s.Join(s.AddMember("ana"), team, auth.TeamEditor), auth.ScopeWrite)
	viewer := s.clientFor(s.Join(s.AddMember("ben"), team, auth.TeamViewer), auth.ScopeWrite)
	ana.create(object{"alias": "sale", "url": "https://spam.example/"})
	ana.edit("sale", object{"url": "https://brand.example/"})
	ana.edit("sale", object{"url": target})
	s.admin.edit("sale", object{"owner": "shop", "locked": true, "title": "Locked"})

	viewer.revert("sale", 3).ExpectProblem(403, "editor")
	ana.revert("sale", 3).ExpectProblem(403, "locked")
	s.newMember("eve").revert("sale", 99).ExpectProblem(404)
	s.admin.revert("sale", 3).Expect(200, `"locked":false`, `"owner":"shop"`)
	ana.revert("sale", 4).Expect(200, `"locked":false`, `"title":"Locked"`)

	s.admin.Post("/api/blocked-hosts", object{"host": "spam.example"}).Expect(201)
	s.admin.Post("/api/domains", object{"name": "brand.example"}).Expect(201)
	ana.revert("sale", 1).ExpectProblem(422, "blocked")
	ana.revert("sale", 2).ExpectProblem(422, "loop")
	ana.revert("sale", 7).ExpectProblem(422, "no version 7", "newest is 6")
	ana.revert("sale", 0).ExpectProblem(422, "no version 0")
	ana.Post("/api/links/sale/revert", object{}).ExpectProblem(422, "version: is required")
	apitest.Equal(t, "the versions", len(viewer.history("sale")), 6)
}

func TestRevertKeepsOrRemovesAPasswordButCannotRestoreOne(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"alias": "sale"})
	s.admin.edit("sale", object{"password": "first", "title": "Kept"})
	s.admin.edit("sale", object{"password": "second", "title": nil})

	s.admin.revert("sale", 2).Expect(200, `"hasPassword":true`, `"title":"Kept"`)
	versions := s.admin.history("sale")
	apitest.Equal(t, "the revert", versions[0].Changes, map[string]change{"title": {From: "", To: "Kept"}})
	apitest.Equal(t, "the new password", versions[1].Changes["hasPassword"], change{From: true, To: true})
	s.admin.revert("sale", 1).Expect(200, `"hasPassword":false`)
	s.admin.revert("sale", 2).ExpectProblem(409, "set a password first")
}

// addLargeVersions gives the link "sale" four more versions, whose changes take over 5 MiB together.
func (c client) addLargeVersions() {
	for i := range 4 {
		rules := make([]object, 25)
		for j := range rules {
			url := fmt.Sprint(target, i, strings.Repeat("x", 32_000))
			rules[j] = object{"if": object{"device": []string{"mobile"}}, "url": url}
		}
		c.Patch("/api/links/sale", object{"rules": rules}).Expect(200)
	}
}

func TestPagesOfLargeVersionsEndEarly(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"alias": "sale"})
	s.admin.addLargeVersions()
	for _, path := range []string{"/api/links/sale/history?", "/api/audit?owner=admin"} {
		versions, largest := allPages[struct{ Version int }](s.admin, path)
		apitest.Contains(t, path, fmt.Sprint(versions), "[{5} {4} {3} {2} {1}")
		if largest > paging.MaxBytes {
			t.Errorf("a page of %s has %d bytes", path, largest)
		}
	}
}

func TestIfMatchGuardsEachChangeToALink(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const path = "/api/links/sale"
	s.admin.Post("/api/links", object{"url": target, "alias": "sale"}).Expect(201).ExpectHeader("ETag", `"1"`)
	s.admin.Patch(path, object{"title": "Sale"}).Expect(200).ExpectHeader("ETag", `"2"`)
	s.admin.Get(path).Expect(200).ExpectHeader("ETag", `"2"`)

	for status, values := range map[int][]string{
		200: {`"2"`, `*`, `W/"2"`, `"2-gzip"`, `"1", "a,b" ,, W/"2",`},
		412: {`"1"`, `"3"`, `W/"1"`, `"02"`, `""`, `"*"`, `"1,2"`, `"2-1"`, `"99999999999999999999"`},
		400: {``, `2`, `"2`, `"2" "2"`, `"2", 3`, `*, "2"`, `w/"2"`, `"2"x`},
	} {
		for _, value := range values {
			c := client{s.admin.WithHeader("If-Match", value)}
			responses := []apitest.Response{c.Get(path), c.Patch(path, object{"title": "Sale"}), c.revert("sale", 2)}
			if status != 200 {
				responses = append(responses, c.Patch(path, object{"title": "Lost"}), c.Delete(path))
			}
			for _, r := range responses {
				apitest.Equal(t, r.Request+" with "+value, r.Status, status)
			}
		}
	}

	outsider := s.newMember("ana").WithHeader("If-Match", `"1"`)
	outsider.Patch(path, object{}).ExpectProblem(404)
	outsider.Delete(path).ExpectProblem(404)
	s.admin.edit("sale", object{"owner": "ana", "locked": true})
	outsider.Patch(path, object{}).ExpectProblem(403)
	outsider.Delete(path).ExpectProblem(403)
	s.admin.WithHeader("If-Match", `"3"`).Delete(path).Expect(204)
	s.anonymous.Get("/api/openapi.json").Expect(200, `"name":"If-Match"`, `"412":`, `"ETag":`)
}

func TestOnlyOneOfConcurrentChangesToAVersionSucceeds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		s.admin.create(object{"alias": "sale"})
		s.admin.edit("sale", object{"url": otherTarget})
		c := client{s.admin.WithHeader("If-Match", `"2"`)}
		var (
			group   sync.WaitGroup
			refused atomic.Int64
		)
		count := func(r apitest.Response) {
			if r.Status == 412 {
				refused.Add(1)
			}
		}
		for i := range 4 {
			group.Go(func() { count(c.revert("sale", 1)) })
			group.Go(func() { count(c.Patch("/api/links/sale", object{"title": fmt.Sprint(i)})) })
		}
		group.Wait()
		apitest.Equal(t, "the refusals", refused.Load(), 7)
		apitest.Equal(t, "the versions", len(s.admin.history("sale")), 3)
	})
}
