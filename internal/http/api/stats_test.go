package api_test

import (
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestStatisticsTakeEveryFilter(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	route := &s.AddLink(s.Admin, "sale", links.Fields{Tags: &[]string{"a,b"}}).Route
	now := time.Now().Unix()
	dbtest.Record(t, s.DB, []click.Click{
		{Route: route, At: now, Country: "DE", City: "Washington, D.C.", UTM: click.UTM{Campaign: "spring"}},
		{Route: route, At: now, Country: "AT"},
		{Route: route, At: now, Bot: "curl"},
		{Route: route, At: now - 40*click.DaySeconds, Country: "DE"},
		{Route: route, At: now - 400*click.DaySeconds, Country: "DE"},
	})
	type count struct {
		Name   string
		Clicks int
	}
	type statistics struct {
		Clicks             int
		UTMCampaigns, Tags []count
		Previous           *struct{ Clicks int }
		Notes              []string
	}
	get := func(path string) statistics { return apitest.Decode[statistics](s.admin.Get(path).Expect(200)) }

	for path, want := range map[string]int{
		"/api/stats?country=de&country=AT":                  2,
		"/api/stats?country=DE&utmCampaign=(none)":          0,
		"/api/stats?tag=a,b&domain=go.example&bot=true":     1,
		"/api/stats?tag=a":                                  0,
		"/api/links/sale/stats?city=Washington,+D.C.":       1,
		"/api/links/sale/stats?domain=go.example&bot=false": 2,
		"/api/links/sale/stats?bot=true&bot=false":          3,
	} {
		apitest.Equal(t, path, get(path).Clicks, want)
	}
	apitest.Equal(t, "a comparison", get("/api/stats?country=DE&compare=previous"), statistics{
		Clicks:       1,
		UTMCampaigns: []count{{"spring", 1}},
		Tags:         []count{{"a,b", 1}},
		Previous:     &struct{ Clicks int }{1},
	})
	apitest.Equal(t, "notes beyond the log", len(get("/api/stats?country=DE&from=2020-01-01").Notes), 1)

	for _, name := range stats.FilterNames() {
		s.admin.Get("/api/stats?"+name+"=&"+name+"=x").ExpectProblem(422, name+": is empty")
	}
	s.admin.Get("/api/links/sale/stats?country=").ExpectProblem(422, "country: is empty")
	s.admin.Get("/api/stats?compare=next").ExpectProblem(422, "compare")
}
