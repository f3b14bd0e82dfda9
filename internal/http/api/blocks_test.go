package api_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

type (
	blocklist struct {
		Name                string
		Entries, ErrorCount int
		Errors              []struct{ Line int }
	}
	block struct {
		Host, URL, List string
		ID              int
	}
)

func (c client) loadList(nameAndQuery, text string) apitest.Response {
	c.T.Helper()
	return c.Do("PUT", "/api/blocklists/"+nameAndQuery, text)
}

func (c client) blocks(path string) []block {
	c.T.Helper()
	return apitest.Decode[listPage[block]](c.Get(path).Expect(200)).Items
}

// hostLines returns a list of so many different hosts.
func hostLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "spam%d.example\n", i)
	}
	return text.String()
}

func TestBlocklistIsLoadedReplacedAndRemoved(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		code := s.admin.create(nil).Code
		text := "# A feed\n0.0.0.0 shop.example\n<html>\nhttps://forms.example/d/1\n"
		loaded := apitest.Decode[blocklist](s.admin.loadList("feed", text).Expect(200))
		want := blocklist{Name: "feed", Entries: 2, ErrorCount: 1, Errors: []struct{ Line int }{{3}}}
		apitest.Equal(t, "the loaded list", loaded, want)
		apitest.Equal(t, "the list", apitest.Decode[blocklist](s.admin.Get("/api/blocklists/feed")), want)
		s.admin.Get("/api/blocklists").Expect(200, `"name":"feed"`, `"entries":2`)
		apitest.Equal(t, "the status", s.admin.getLink(code).Status, "blocked")

		s.admin.loadList("feed", "a.example\nb.example\n").Expect(200, `"errors":[]`)
		apitest.Equal(t, "the status after the second load", s.admin.getLink(code).Status, "active")
		s.admin.Post("/api/links", object{"url": "https://a.example"}).ExpectCode(422, "host_blocked")

		s.admin.Delete("/api/blocklists/feed").Expect(204)
		s.admin.Get("/api/blocklists/feed").ExpectProblem(404)
		s.admin.Delete("/api/blocklists/feed").ExpectProblem(404)
		s.admin.create(object{"url": "https://a.example"})
	})
}

func TestBlocklistTakesAnyContentTypeButNoForm(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const formType = "multipart/form-data; boundary=b"
	for _, contentType := range []string{"application/x-www-form-urlencoded", "application/json", ";", formType} {
		c := client{s.admin.WithHeader("Content-Type", contentType)}
		c.loadList("feed", "spam.example\n").Expect(200, `"entries":1`)
	}
	form := "--b\r\nContent-Disposition: form-data; name=\"f\"\r\n\r\nspam.example\n\r\n--b--\r\n"
	client{s.admin.WithHeader("Content-Type", formType)}.loadList("feed", form).ExpectProblem(400, "--data-binary")
}

func TestBlocklistShrinksMuchOnlyByForce(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.loadList("feed", hostLines(1000)).Expect(200)
	s.admin.loadList("feed", hostLines(10)).ExpectCode(409, "conflict")
	s.admin.loadList("feed?force", hostLines(10)).ExpectProblem(422, "force=true")
	s.admin.loadList("feed?force=true", "").ExpectProblem(422)
	s.admin.Get("/api/blocklists/feed").Expect(200, `"entries":1000`)
	s.admin.loadList("feed?force=true", hostLines(10)).Expect(200, `"entries":10,`)
}

func TestOnlyAnAdminMaySendALargeBlocklist(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	for key, want := range map[string]int{
		s.admin.Key: 64 << 20, s.AddKey(s.Admin, auth.ScopeWrite): 0, s.newMember("ana").Key: 0, "": 0,
	} {
		head := httptest.NewRequest("PUT", "/api/blocklists/feed", nil)
		head.Header.Set("X-Api-Key", key)
		limit, err := s.api.BodyLimit(head)
		servicetest.Check(t, err)
		apitest.Equal(t, "the limit", limit.Bytes, want)
	}
}

func TestURLIsBlockedUntilItsIDIsDeleted(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	blocked := apitest.Decode[block](s.admin.Post("/api/blocked-urls", object{"url": target}).Expect(201))
	apitest.Equal(t, "the URLs", s.admin.blocks("/api/blocked-urls"), []block{{ID: blocked.ID, URL: target}})
	s.admin.Post("/api/links", object{"url": target + "/below"}).ExpectCode(422, "host_blocked")
	s.admin.create(object{"url": target + "s"})
	s.admin.Post("/api/blocked-urls", object{}).ExpectProblem(422, "url")

	path := fmt.Sprint("/api/blocked-urls/", blocked.ID)
	s.admin.Delete(path).Expect(204)
	s.admin.Delete(path).ExpectProblem(404)
	s.admin.create(nil)
}

func TestSearchFindsEveryKindOfBlock(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.Post("/api/blocked-hosts", object{"host": "a.shop.example"}).Expect(201)
	id := apitest.Decode[block](s.admin.Post("/api/blocked-urls", object{"url": target})).ID
	s.admin.loadList("feed", "b.shop.example\nother.example\n").Expect(200)

	apitest.Equal(t, "the search", s.admin.blocks("/api/blocked-hosts?q=shop"), []block{
		{Host: "a.shop.example"}, {Host: "b.shop.example", List: "feed"}, {Host: "shop.example", URL: target, ID: id},
	})
	s.admin.Get("/api/blocked-hosts").Expect(200, `{"items":[{"host":"a.shop.example","createdAt":`)
	apitest.Equal(t, "the single hosts", len(s.admin.blocks("/api/blocked-hosts")), 1)
}

func TestBlockedLinkNamesItsBlocksAndOnlyAdminsSeeTheLists(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	ana := s.newMember("ana")
	path := linkPath(ana.create(nil).Code)
	apitest.Equal(t, "an active link has blockedBy", strings.Contains(ana.Get(path).Body, "blockedBy"), false)

	s.admin.loadList("one", "shop.example\n").Expect(200)
	s.admin.loadList("two", "shop.example\n").Expect(200)
	const withLists = `"blockedBy":[{"host":"shop.example","list":"one"},{"host":"shop.example","list":"two"}]`
	s.admin.Get(path).Expect(200, withLists).ExpectHeader("ETag", `"1"`)
	s.admin.Get("/api/links?status=blocked").Expect(200, withLists)
	ana.Get(path).Expect(200, `"blockedBy":[{"host":"shop.example"}]`)
	ana.Get("/api/links").Expect(200, `"blockedBy":[{"host":"shop.example"}]`)

	s.admin.Post("/api/blocked-urls", object{"url": target}).Expect(201)
	ana.Get(path).Expect(200, `{"host":"shop.example","url":"`+target+`"}`)
}
