package api_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/apitest"
)

func TestPagesRunNewestFirstAndDoNotShift(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		apitest.Equal(t, "an empty list", strings.TrimSpace(s.admin.Get("/api/links").Expect(200).Body), `{"items":[]}`)
		var want []string
		for _, result := range s.admin.batch(slices.Repeat([]any{object{"url": target}}, 60)...) {
			want = append(want, result.Link.Code)
		}
		slices.Reverse(want)
		apitest.Equal(t, "the links in pages of 7", s.admin.listCodes("limit=7"), want)
		apitest.Equal(t, "the cursor of a full last page",
			apitest.Decode[listPage[link]](s.admin.Get("/api/links?limit=60")).NextCursor, "")

		first := apitest.Decode[listPage[link]](s.admin.Get("/api/links").Expect(200))
		apitest.Equal(t, "the usual size of a page", len(first.Items), 50)
		s.admin.create(nil)
		s.admin.Delete(linkPath(want[0])).Expect(204)
		s.admin.Delete(linkPath(want[49])).Expect(204)
		second := apitest.Decode[listPage[link]](s.admin.Get("/api/links?cursor=" + first.NextCursor).Expect(200))
		if len(second.Items) != 10 || second.Items[0].Code != want[50] || second.NextCursor != "" {
			t.Errorf("the second page shifted: %+v", second)
		}
		s.admin.Get("/api/links?sort=clicks&cursor="+first.NextCursor).ExpectProblem(422, "cursor")
	})
}

func TestListsFilterBySearchTagAndStatus(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		menu := s.admin.create(object{
			"alias": "Menú",
			"url":   "https://food.example/Lunch",
			"title": "ÉTÉ 100%",
			"tags":  []string{"print", "summer"},
		})
		s.admin.create(object{"alias": "off", "title": "snake_case", "tags": []string{"print"}, "disabled": true})
		s.admin.create(object{"alias": "old", "tags": []string{"printer"}})
		expired := s.admin.edit("old", object{"expiresAt": "2020-01-01T00:00:00Z"})
		apitest.Equal(t, "the status", expired.Status, "expired")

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
			apitest.Equal(t, query, s.admin.listCodes(query), want)
		}

		type tag struct {
			Name  string
			Links int
		}
		s.admin.edit("Menú", object{"tags": []string{"print", "winter"}})
		s.admin.Delete(linkPath("old")).Expect(204)
		apitest.Equal(t, "the tags", apitest.Decode[listPage[tag]](s.admin.Get("/api/tags").Expect(200)).Items,
			[]tag{{"print", 2}, {"winter", 1}})
	})
}
