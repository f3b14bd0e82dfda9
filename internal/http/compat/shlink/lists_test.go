package shlink_test

import (
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// addLinksToList gives a new member the links "b", "c" and "a", and returns the member and the time of their creation.
// All three have the same time, so their IDs decide the order by age. "b" has used up its one click, "c" has expired,
// and "a" is on another domain. The member's lists must show neither their deleted link nor the admin's.
func addLinksToList(t *testing.T, s *server) (client, time.Time) {
	t.Helper()
	ctx := t.Context()
	_, err := s.Domains.Create(ctx, s.Admin, "second.example", domains.Fields{})
	servicetest.Check(t, err)
	s.admin.create(object{"customSlug": "theirs", "tags": []string{"x"}})
	p := s.AddMember("ana")
	ana := s.clientFor(p, auth.ScopeWrite)
	ana.Delete(shortURLs + "/" + ana.create(nil).ShortCode).Expect(204)

	request := func(alias, url, title string, tags ...string) links.CreateRequest {
		return links.CreateRequest{Alias: &alias, Fields: links.Fields{URL: &url, Title: &title, Tags: &tags}}
	}
	b := request("b", "https://c.example/", "árbol", "x", "y")
	b.MaxClicks = new(int64(1))
	c := request("c", "https://a.example/", "Ñame", "y")
	a := request("a", "https://b.example/", "Éclair")
	a.Domain = "second.example"
	results, err := s.Links.CreateBatch(ctx, p, []links.CreateRequest{b, c, a})
	servicetest.Check(t, err)
	for _, result := range results {
		servicetest.Check(t, result.Err)
	}

	ana.Patch(shortURLs+"/c", object{"validUntil": "2001-01-01"}).Expect(200)
	usedUp := results[0].Link
	_, _, err = s.DB.ClickLimits.Spend(ctx, &usedUp.Route)
	servicetest.Check(t, err)
	apitest.AddClicks(t, s.Site, usedUp, 1, 0)
	return ana, usedUp.CreatedAt
}

func TestListsFilterSortAndPage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		ana, created := addLinksToList(t, s)
		secondsLater := func(seconds time.Duration) string {
			return created.Add(seconds * time.Second).Format(time.RFC3339)
		}

		type listing struct {
			ShortURLs struct {
				Data       []shortURL
				Pagination map[string]int
			}
		}
		// The values are the one-letter codes that each query lists, in order.
		for query, want := range map[string]string{
			"":                        "acb",
			"orderBy=dateCreated-ASC": "bca",
			"orderBy=shortCode-ASC":   "abc",
			"orderBy=longUrl-DESC":    "bac",
			"orderBy=title-ASC":       "bac",
			"orderBy=visits-DESC":     "bac",
			"orderBy=visits-ASC":      "cab",

			"searchTerm=%C3%B1AME": "c",
			"searchTerm=b.example": "a",
			"searchTerm=%25":       "",

			"tags[]=x&tags[]=y":                                   "cb",
			"tags[0]=x&tags[1]=y&tagsMode=all":                    "b",
			"tags[]=none":                                         "",
			"excludeTags[]=x&excludeTags[]=y":                     "a",
			"excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all": "ac",

			"domain=DEFAULT":               "cb",
			"domain=second.example":        "a",
			"domain=other.example":         "",
			"excludeMaxVisitsReached=true": "ac",
			"excludePastValidUntil=true":   "ab",

			"startDate=" + secondsLater(0) + "&endDate=" + secondsLater(0): "acb",
			"startDate=" + secondsLater(1):                                 "",
			"endDate=" + secondsLater(-1):                                  "",

			"itemsPerPage=2":        "ac",
			"itemsPerPage=2&page=2": "b",
			"page=9":                "",
			"itemsPerPage=-1":       "acb",
		} {
			var got string
			for _, u := range apitest.Decode[listing](ana.Get(shortURLs + "?" + query).Expect(200)).ShortURLs.Data {
				got += u.ShortCode
			}
			apitest.Equal(t, "the list for "+query, got, want)
		}
		secondPage := apitest.Decode[listing](s.admin.Get(shortURLs + "?itemsPerPage=3&page=2").Expect(200))
		apitest.Equal(t, "an admin's pagination", secondPage.ShortURLs.Pagination, map[string]int{
			"currentPage":        2,
			"pagesCount":         2,
			"itemsPerPage":       3,
			"itemsInCurrentPage": 1,
			"totalItems":         4,
		})

		for query, want := range map[string]string{
			"":                      `["x","y"]`,
			"orderBy=tag-DESC":      `["y","x"]`,
			"searchTerm=Y":          `["y"]`,
			"itemsPerPage=1&page=2": `["y"]`,
			"page=2":                `[]`,
		} {
			apitest.Contains(t, "the tags for "+query, ana.Get("/rest/v3/tags?"+query).Expect(200).Body, `"data":`+want)
		}
	})
}

func TestVisitSummariesCountBotsSeparately(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "a", links.Fields{Tags: &[]string{"sale"}}), 2, 1)
	for _, path := range []string{"/short-urls/a", "/short-urls", "/tags/stats", "/visits"} {
		s.admin.Get("/rest/v3"+path).Expect(200, `{"total":3,"nonBots":2,"bots":1}`)
	}
}
