package dashboard

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/servicetest"
)

func TestReportsShowEachRangeAndDownloadAsCSV(t *testing.T) {
	s := newSite(t)
	person := click.Click{Visitor: 1, Referrer: "news.example", Browser: "Firefox", System: "Linux"}
	s.addClicks(s.AddLink(s.Admin, "docs/setup", links.Fields{}), person, click.Click{Bot: "curl"})
	b := s.browserOf(s.Admin).withCookie("atajo_zone", "Asia/Kolkata")

	columnsByRange := map[string]int{"24 hours": 24, "7 days": 7, "30 days": 30, "90 days": 90, "12 months": 12}
	for path, fileName := range map[string]string{
		"/-/links/docs%2Fsetup": "docs-setup-statistics.csv",
		"/-/overview":           "statistics.csv",
	} {
		page := b.open(path).expectText("news.example", "Firefox", "Linux", "curl", "Times are in Asia/Kolkata.")
		for label, columns := range columnsByRange {
			ranged := page.follow(label).expect(200)
			equal(t, "the totals of "+label, ranged.texts("#totals dd"), []string{"2", "1", "1", "1"})
			equal(t, "the columns of "+label, len(ranged.texts(".column")), columns)
		}
		past := page.submit("Show", inputs{"from": "2020-01-01", "to": "2020-01-10"}).
			expectText("No clicks in this range")
		equal(t, "the columns of ten days", len(past.texts(".column")), 10)
		contains(t, "the CSV of the past", past.follow("CSV").body,
			"total,2020-01-01T00:00:00+05:30/2020-01-11T00:00:00+05:30,0,0,0\n")
		page.submit("Show", inputs{"from": time.Now().AddDate(1, 0, 0).Format(time.DateOnly)}).expect(422)

		saved := page.follow("CSV").expect(200)
		equal(t, "the file", saved.header.Get("Content-Disposition"), "attachment; filename="+fileName)
		rows, err := csv.NewReader(strings.NewReader(saved.body)).ReadAll()
		servicetest.Check(t, err)
		equal(t, "the totals in the file", rows[1][2:], []string{"2", "1", "1"})
		contains(t, "the file", saved.body, "referrers,news.example,1,")
	}
}

func TestLongBreakdownIsCollapsed(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	for referrers, want := range map[int]string{10: "", 11: "3 more"} {
		var clicks []click.Click
		for i := range referrers {
			clicks = append(clicks, click.Click{Referrer: fmt.Sprintf("site%d.example", i)})
		}
		l := s.AddLink(s.Admin, fmt.Sprint("link-", referrers), links.Fields{})
		s.addClicks(l, clicks...)
		equal(t, "the collapsed part of "+l.Code, b.get(linkPath(l, "")).text(".breakdowns summary"), want)
	}
}

func TestIntervalSuitsTheLengthOfTheRange(t *testing.T) {
	now := time.Date(2024, 6, 15, 10, 30, 0, 0, time.UTC)
	for query, want := range map[string]stats.Query{
		"":                              {From: "2024-05-17", Interval: "day"},
		"range=24h":                     {From: "2024-06-14T11:00:00Z", Interval: "hour"},
		"range=12m":                     {From: "2023-07-01", Interval: "month"},
		"range=12m&from=2024-06-13":     {From: "2024-06-13", Interval: "hour"},
		"from=2024-06-12":               {From: "2024-06-12"},
		"from=2024-01-01":               {From: "2024-01-01", Interval: "week"},
		"from=2020-01-01&to=2023-01-01": {From: "2020-01-01", To: "2023-01-01", Interval: "month"},
		"to=2023-01-01":                 {To: "2023-01-01"},
	} {
		values, err := url.ParseQuery(query)
		servicetest.Check(t, err)
		got, _ := parseRange(&form{Values: values}, now)
		want.Zone = "UTC"
		equal(t, query, got, want)
	}
}

func TestChartStacksBotsOnPeopleUnderARoundAxis(t *testing.T) {
	c := newChart(&stats.Report{Series: []stats.Bucket{{Clicks: 90, Bots: 15}, {}}})
	equal(t, "the grid lines", c.GridLines, []gridLine{{0, 100}, {25, 75}, {50, 50}, {75, 25}, {100, 0}})
	first := c.Columns[0]
	equal(t, "the bar of people", []float64{first.PeopleY, first.PeopleHeight}, []float64{25, 75})
	equal(t, "the bar of bots", []float64{first.BotsY, first.BotsHeight}, []float64{10, 15})
	equal(t, "the centres", []float64{first.CenterX, c.Columns[1].CenterX}, []float64{25, 75})
}
