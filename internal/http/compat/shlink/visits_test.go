package shlink_test

import (
	"encoding/json"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

type visitList struct {
	Visits struct {
		Data       []json.RawMessage
		Pagination map[string]int
	}
}

func (c client) visits(path string) visitList {
	c.T.Helper()
	return apitest.Decode[visitList](c.Get("/rest/v3" + path).Expect(200))
}

func TestListsOfVisitsFilterAndPage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		_, err := s.Domains.Create(t.Context(), s.Admin, "second.example", domains.Fields{})
		servicetest.Check(t, err)
		p := s.AddMember("ana")
		ana := s.clientFor(p, auth.ScopeRead)
		tagged := links.Fields{URL: new(target), Tags: &[]string{"Big Sale/2"}}
		a := s.AddLink(p, "docs/a", tagged)
		b, err := s.Links.Create(t.Context(), p,
			links.CreateRequest{Alias: new("b"), Domain: "second.example", Fields: tagged})
		servicetest.Check(t, err)
		untagged := s.AddLink(p, "c", links.Fields{})
		theirs := s.AddLink(s.Admin, "theirs", tagged)

		// Each click is an hour after the one before, and has its number as the name of its browser or bot.
		start := time.Now().UTC().Truncate(time.Second).Add(-24 * time.Hour)
		at := func(hour time.Duration) time.Time { return start.Add(hour * time.Hour) }
		dbtest.Record(t, s.DB, []click.Click{
			{Route: &a.Route, At: at(1).Unix(), Browser: "1"},
			{Route: &a.Route, At: at(2).Unix(), Micros: 999_999, Bot: "2"},
			{Route: &a.Route, At: at(3).Unix(), Browser: "3"},
			{Route: &b.Route, At: at(4).Unix(), Browser: "4"},
			{Route: &untagged.Route, At: at(5).Unix(), Browser: "5"},
			{Route: &theirs.Route, At: at(6).Unix(), Browser: "6"},
		})
		second := at(2).Format(time.RFC3339)

		const ofA, ofAll = "/short-urls/docs/a/visits", "/visits/non-orphan"
		for _, c := range []struct {
			path, want string
			total      int
		}{
			{ofA, "321", 3},
			{ofA + "?itemsPerPage=-1&excludeBots=false", "321", 3},
			{ofA + "?excludeBots=true", "31", 2},
			{ofA + "?excludeBots", "31", 2},
			{ofA + "?startDate=" + second, "32", 2},
			{ofA + "?endDate=" + second, "21", 2},
			{ofA + "?startDate=" + second + "&endDate=" + second, "2", 1},
			{ofA + "?startDate=1900-01-01&endDate=9999-12-31", "321", 3},
			{"/short-urls/b/visits?domain=second.example", "4", 1},
			{"/tags/Big%20Sale/2/visits", "4321", 4},
			{"/tags/big-sale%2F2/visits?domain=DEFAULT&excludeBots=true", "31", 2},
			{"/domains/DEFAULT/visits", "5321", 4},
			{"/domains/second.example/visits", "4", 1},
			{ofAll, "54321", 5},
			{ofAll + "?domain=second.example", "4", 1},
			{ofAll + "?domain=other.example", "", 0},
			{ofAll + "?itemsPerPage=1", "5", 5},
			{ofAll + "?itemsPerPage=2&page=2", "32", 5},
			{ofAll + "?itemsPerPage=2&page=3", "1", 5},
			{ofAll + "?itemsPerPage=2&page=4", "", 5},
			{ofAll + "?page=2", "", 5},
		} {
			list := ana.visits(c.path).Visits
			got := ""
			for _, data := range list.Data {
				var v struct{ UserAgent string }
				servicetest.Check(t, json.Unmarshal(data, &v))
				got += v.UserAgent
			}
			apitest.Equal(t, "the visits of "+c.path, got, c.want)
			apitest.Equal(t, "the total of "+c.path, list.Pagination["totalItems"], c.total)
		}
		apitest.Equal(t, "an admin's pagination", s.admin.visits(ofAll+"?itemsPerPage=4&page=2").Visits.Pagination,
			map[string]int{
				"currentPage": 2, "pagesCount": 2, "itemsPerPage": 4, "itemsInCurrentPage": 2, "totalItems": 6,
			})

		expectError(ana.Get(shortURLs+"/theirs/visits"), 404, "short-url-not-found")
		expectError(ana.Get("/rest/v3/tags/none/visits"), 404, "tag-not-found", "none")
		expectError(ana.Get("/rest/v3/tags/none"), 404, "not-found")
		expectError(ana.Get("/rest/v3/domains/other.example/visits"), 404, "domain-not-found", "other.example")
		for query, parameter := range map[string]string{
			"itemsPerPage=100001":                     "itemsPerPage",
			"excludeBots=maybe":                       "excludeBots",
			"endDate=soon":                            "endDate",
			"startDate=2027-01-02&endDate=2027-01-01": "startDate",
		} {
			expectError(ana.Get("/rest/v3"+ofAll+"?"+query), 400, "invalid-data", parameter)
		}
	})
}

func TestAVisitShowsWhatWasRecorded(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	l := s.AddLink(s.Admin, "café", links.Fields{URL: new(target)})
	at := time.Now().UTC().Add(-time.Hour)
	dbtest.Record(t, s.DB, []click.Click{
		{
			Route: &l.Route, At: at.Unix(), Micros: 2, Referrer: "news.example", Country: "DE", City: "Köln",
			Browser: "Firefox", System: "Windows", Device: "desktop",
		},
		{Route: &l.Route, At: at.Unix(), Micros: 1, Bot: "Googlebot"},
		{Route: &l.Route, At: at.Unix()},
	})

	date := `"date":"` + at.Format(time.RFC3339) + `"`
	const urls = `"visitedUrl":"https://go.example/caf%C3%A9","redirectUrl":"` + target + `"}`
	var got []string
	for _, data := range s.admin.visits("/short-urls/café/visits").Visits.Data {
		got = append(got, string(data))
	}
	apitest.Equal(t, "the visits", got, []string{
		`{"referer":"news.example",` + date + `,"userAgent":"Firefox (Windows NT; desktop)","visitLocation":{` +
			`"countryCode":"DE","countryName":"Germany","regionName":"","cityName":"Köln","latitude":0,"longitude":0,` +
			`"timezone":"","isEmpty":false},"potentialBot":false,` + urls,
		`{"referer":"",` + date + `,"userAgent":"Googlebot","visitLocation":null,"potentialBot":true,` + urls,
		`{"referer":"",` + date + `,"userAgent":"","visitLocation":null,"potentialBot":false,` + urls,
	})
}

func TestARequestForAllVisitsNeverGetsOnlySome(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	l := s.AddLink(s.Admin, "a", links.Fields{})
	many := make([]click.Click, 100_001)
	start := time.Now().Unix() - int64(len(many))
	for i := range many {
		many[i] = click.Click{Route: &l.Route, At: start + int64(i/1000*1000)}
	}
	dbtest.Record(t, s.DB, many)

	expectError(s.admin.Get(shortURLs+"/a/visits"), 400, "invalid-data", "100001 items", "page by page")
	long := s.admin.visits("/short-urls/a/visits?itemsPerPage=25000&page=2").Visits
	apitest.Equal(t, "the visits on a page that is streamed", len(long.Data), 25_000)
	last := s.admin.visits("/short-urls/a/visits?itemsPerPage=5000&page=21").Visits
	apitest.Equal(t, "the visits on the last page", len(last.Data), 1)
	apitest.Equal(t, "the pages", last.Pagination["pagesCount"], 21)
}

func TestDeletingVisitsKeepsTheShortURL(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "docs", links.Fields{}), 2, 1)
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "docs/visits", links.Fields{}), 1, 0)

	s.admin.Delete(shortURLs+"/docs/visits").Expect(200, `{"deletedVisits":3}`)
	s.admin.Delete(shortURLs+"/docs/visits").Expect(200, `{"deletedVisits":0}`)
	s.admin.Get(shortURLs+"/docs").Expect(200, `"total":0`)
	s.admin.Get(shortURLs+"/docs/visits").Expect(200, `"data":[]`)
	s.admin.Get(shortURLs+"/docs%2Fvisits/visits").Expect(200, `"totalItems":1`)
	s.admin.Get("/rest/v3/visits").Expect(200, `"nonOrphanVisits":{"total":1,`)

	s.admin.Delete(shortURLs + "/docs%2Fvisits").Expect(204)
	expectError(s.admin.Get(shortURLs+"/docs%2Fvisits"), 404, "short-url-not-found")
}

func TestEachMissedCodeIsOneOrphanVisit(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		var missed []sqldb.MissIncrement
		for _, code := range []string{"typo", "a/b", "made"} {
			missed = append(missed, sqldb.MissIncrement{Key: link.Key{Code: code}, Code: code, Added: 3, Seen: 3})
		}
		servicetest.Check(t, s.DB.Misses.Add(t.Context(), missed))
		s.AddLink(s.Admin, "made", links.Fields{})

		const orphans = "/rest/v3/visits/orphan"
		s.admin.Get(orphans+"?type=regular_404").Expect(200,
			`"visitedUrl":"https://go.example/a/b","redirectUrl":null,"type":"regular_404"}`, `"totalItems":1`)
		for query, want := range map[string]int{
			"":                       2,
			"type=invalid_short_url": 1,
			"type=base_url":          0,
			"domain=DEFAULT":         2,
			"domain=other.example":   0,
			"startDate=2020-01-01":   2,
			"startDate=2999-01-01":   0,
			"endDate=2020-01-01":     0,
			"itemsPerPage=1&page=2":  1,
			"itemsPerPage=1&page=9":  0,
		} {
			apitest.Equal(t, "the visits for "+query, len(s.admin.visits("/visits/orphan?"+query).Visits.Data), want)
		}
		expectError(s.admin.Get(orphans+"?type=other"), 400, "invalid-data", "type")

		ana := s.newMember("ana")
		ana.Get(orphans).Expect(200, `"data":[]`)
		ana.Get("/rest/v3/visits").Expect(200, `"orphanVisits":{"total":0,`)
		ana.Delete(orphans).ExpectProblem(403)
		s.clientFor(s.Admin, auth.ScopeCreate).Get(orphans).ExpectProblem(403)

		s.admin.Get("/rest/v3/visits").Expect(200, `"orphanVisits":{"total":2,"nonBots":2,"bots":0}`)
		s.admin.Delete(orphans).Expect(200, `{"deletedVisits":2}`)
		s.admin.Get(orphans).Expect(200, `"data":[]`)
		s.admin.Get("/rest/v3/visits").Expect(200, `"orphanVisits":{"total":0,`)
	})
}
