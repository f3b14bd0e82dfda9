package e2e

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestPagesRunNewestFirstAndDoNotShift(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	equal(t, "an empty list", strings.TrimSpace(n.admin.get("/api/links").expect(200).body), `{"items":[]}`)
	var want []string
	for _, result := range n.admin.batch(slices.Repeat([]any{object{"url": target}}, 60)...) {
		want = append(want, result.Link.Code)
	}
	slices.Reverse(want)
	equal(t, "the links in pages of 7", n.admin.listCodes("limit=7"), want)
	equal(t, "the cursor of a full last page",
		decode[listPage[link]](n.admin.get("/api/links?limit=60")).NextCursor, "")

	first := decode[listPage[link]](n.admin.get("/api/links").expect(200))
	equal(t, "the usual size of a page", len(first.Items), 50)
	n.admin.create(nil)
	n.admin.delete(linkPath(want[0])).expect(204)
	n.admin.delete(linkPath(want[49])).expect(204)
	second := decode[listPage[link]](n.admin.get("/api/links?cursor=" + first.NextCursor).expect(200))
	if len(second.Items) != 10 || second.Items[0].Code != want[50] || second.NextCursor != "" {
		t.Errorf("the second page shifted: %+v", second)
	}
	n.admin.get("/api/links?sort=clicks&cursor="+first.NextCursor).expectProblem(422, "cursor")
}

func TestListsFilterBySearchTagAndStatus(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	menu := n.admin.create(object{
		"alias": "Menú",
		"url":   "https://food.example/Lunch",
		"title": "ÉTÉ 100%",
		"tags":  []string{"print", "summer"},
	})
	n.admin.create(object{"alias": "off", "title": "snake_case", "tags": []string{"print"}, "disabled": true})
	n.admin.create(object{"alias": "old", "tags": []string{"printer"}})
	equal(t, "the status", n.admin.edit("old", object{"expiresAt": "2020-01-01T00:00:00Z"}).Status, "expired")

	for query, want := range map[string][]string{
		"q=MEN%C3%9A":                         {"Menú"},
		"q=lunch":                             {"Menú"},
		"q=%C3%A9t%C3%A9":                     {"Menú"},
		"q=summ":                              {"Menú"},
		"q=%25":                               {"Menú"},
		"q=" + url.QueryEscape(menu.ShortURL): {"Menú"},
		"q=_":                                 {"off"},
		"q=shop.example":                      {"old", "off"},
		"q=nothing":                           nil,
		"tag=print&limit=1":                   {"off", "Menú"},
		"tag=print&status=active":             {"Menú"},
		"status=disabled":                     {"off"},
		"status=expired":                      {"old"},
		"domain=" + menu.Domain:               {"old", "off", "Menú"},
		"domain=other.example":                nil,
	} {
		equal(t, query, n.admin.listCodes(query), want)
	}

	type tag struct {
		Name  string
		Links int
	}
	n.admin.edit("Menú", object{"tags": []string{"print", "winter"}})
	n.admin.delete(linkPath("old")).expect(204)
	equal(t, "the tags", decode[listPage[tag]](n.admin.get("/api/tags").expect(200)).Items,
		[]tag{{"print", 2}, {"winter", 1}})
}

func TestListSortsByClicks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, alias := range []string{"one", "three", "none", "two"} {
		n.admin.create(object{"alias": alias})
	}
	for _, alias := range []string{"one", "two", "two", "three", "three", "three"} {
		n.visit(alias).expect(302)
	}
	n.admin.awaitClicks("three", 3)
	equal(t, "the order", n.admin.listCodes("sort=clicks&limit=1"), []string{"three", "two", "one", "none"})
}
