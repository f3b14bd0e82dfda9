package dashboard

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/dbtest"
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
			equal(t, "the totals of "+label, ranged.texts("#totals dd[id]"), []string{"2", "1", "1", "1"})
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
		"from=2024-06-13":               {From: "2024-06-13", To: "2024-06-15", Interval: "hour"},
		"from=2024-06-12":               {From: "2024-06-12", To: "2024-06-15", Interval: "day"},
		"from=2024-01-01":               {From: "2024-01-01", To: "2024-06-15", Interval: "week"},
		"from=2020-01-01&to=2023-01-01": {From: "2020-01-01", To: "2023-01-01", Interval: "month"},
		"to=2023-01-01":                 {From: "2022-12-03", To: "2023-01-01", Interval: "day"},
	} {
		values, err := url.ParseQuery(query)
		servicetest.Check(t, err)
		got, _, err := parseRange(&form{Values: values}, now)
		servicetest.Check(t, err)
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

func TestRangeErrorsUseTheFormsWords(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	b := s.browserOf(s.Admin)
	for _, path := range []string{"/-/overview?", "/-/links/sale?"} {
		for query, want := range map[string]struct{ input, text string }{
			"from=2020-03-02&to=2020-03-01": {"to", "The range ends before it starts; choose 2 Mar 2020 or"},
			"from=2999-01-01&to=2999-01-02": {"from", "This day is still to come; choose today"},
			"from=2999-01-01":               {"from", "This day is still to come"},
			"from=2020-01-01&to=9999-01-01": {"to", "The range is longer than 100 years"},
			"from=0020-01-01&to=2020-01-01": {"from", "Choose a day in 1970 or later."},
			"from=2020-02-30&to=2020-03-01": {"from", `There is no date "2020-02-30"`},
			"from=2020-01-01&to=yesterday":  {"to", `There is no date "yesterday"`},
		} {
			b.get(path+query).expectInputError(422, want.input, want.text)
		}
		for query, want := range map[string]string{
			"range=5y":                 `There is no range "5y"`,
			"range=7d&from=2020-01-01": "two ranges at once",
		} {
			page := b.get(path + query).expect(422)
			contains(t, query, page.text("[role=alert]"), want)
			page.follow("7 days").expect(200)
		}
		b.get(path + "format=xml").expect(422).expectText(`Statistics can be saved as CSV, but not as "xml"`)

		// The widest ranges that the form accepts must not get an error from package stats.
		for _, query := range []string{"from=1970-01-01&to=2070-01-01", "to=1970-01-01", "to=2070-01-01"} {
			b.withCookie(zoneCookie, "Pacific/Kiritimati").get(path + query).expect(200)
		}
	}
}

func TestReportSaysWhatEachNumberIs(t *testing.T) {
	s := newSite(t)
	clicks := slices.Repeat([]click.Click{{Country: "DE"}}, 300)
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{}), append(clicks, click.Click{Referrer: "news.example"})...)
	b := s.browserOf(s.Admin)

	const deleted = "Includes clicks on links that have since been deleted."
	overview := b.get("/-/overview?range=7d").expectText(deleted, "Unique visitors leaves out bots")
	contains(t, "the top links", overview.text("#by-links"), "/sale", "301 100%", "deleted ones")
	equal(t, "the top link", overview.dom.Find("#by-links a").AttrOr("href", ""), "/-/links/sale?range=7d")

	page := b.get("/-/links/sale")
	equal(t, "a link's page speaks of deleted links", strings.Contains(page.text("main"), deleted), false)
	equal(t, "the heading", page.text("#by-referrers header"), "Referrers People only")
	equal(t, "the referrers", page.texts("#by-referrers li"),
		[]string{"(direct) no referrer, as from an app or a QR code 300 >99%", "news.example 1 <1%"})
	equal(t, "the countries", page.texts("#by-countries li"),
		[]string{"Germany 300 >99%", "(unknown) no location was available 1 <1%"})
	equal(t, "links with a download attribute", page.dom.Find("[download]").Length(), 0)
}

func TestOnlyNothingIsZeroPercentAndOnlyEverythingIsAHundred(t *testing.T) {
	for part, want := range map[int64]string{
		0: "0%", 1: "<1%", 99: "<1%", 100: "1%", 5049: "50%", 9900: "99%", 9901: ">99%", 9999: ">99%", 10000: "100%",
	} {
		equal(t, fmt.Sprint(part, " of 10,000"), formatShare(part, 10000), want)
	}
}

func TestChartLabelsAreUnambiguous(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin).withCookie(zoneCookie, "Europe/Helsinki")
	const narrowTicks = ".tick:not(.minor)"

	hours := b.get("/-/overview?from=2023-12-30&to=2024-01-01")
	equal(t, "hours", hours.texts(narrowTicks), []string{"00:00 30 Dec", "00:00 31 Dec", "00:00 1 Jan"})
	contains(t, "an hour", hours.texts(".column")[71], "Mon 1 Jan 2024, 23:00:")

	clocksBack := b.get("/-/overview?from=2023-10-29&to=2023-10-29")
	contains(t, "the repeated hour", clocksBack.text(".column"),
		"02:00: 0", "03:00 (UTC+03:00): 0", "03:00 (UTC+02:00): 0", "04:00: 0")

	days := b.get("/-/overview?from=2023-12-28&to=2024-01-04")
	equal(t, "days", days.texts(narrowTicks), []string{"28 Dec 2023", "30 Dec", "1 Jan 2024", "3 Jan"})

	weeks := b.get("/-/overview?from=2023-01-04&to=2024-01-02")
	contains(t, "weeks", weeks.text(".column"), "4 Jan – 8 Jan 2023:", "9 Jan – 15 Jan 2023:", "1 Jan – 2 Jan 2024:")

	months := b.get("/-/overview?from=2020-01-15&to=2023-01-10")
	contains(t, "months", months.text(".column"), "15 Jan – 31 Jan 2020:", "February 2020:", "1 Jan – 10 Jan 2023:")
	contains(t, "the years of months", months.text(narrowTicks), "2020", "2021", "2022")

	equal(t, "billions on the axis", abbreviate(2_500_000_000), "2.5B")
}

func TestTotalsShowTheChangeAgainstThePreviousPeriod(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	earlier := time.Now().AddDate(0, 0, -8).Unix()
	dbtest.Record(t, s.DB, []click.Click{
		{Route: &l.Route, At: earlier, Visitor: 1}, {Route: &l.Route, At: earlier, Visitor: 2},
	})
	s.addClicks(l, click.Click{Visitor: 1}, click.Click{Visitor: 1}, click.Click{Bot: "curl"})
	page := s.browserOf(s.Admin).get("/-/links/sale?range=7d").expectText("Changes are against")
	equal(t, "the changes", page.texts(".change"),
		[]string{"up 50% from 2", "no change", "up from 0", "down 50% from 2"})

	incomplete := &stats.Report{Clicks: 9, Previous: &stats.Totals{Clicks: 1, IsIncomplete: true}}
	equal(t, "the change against an incomplete period", newTotals(incomplete)[0].Change, nil)
	equal(t, "a small rise", newChange(1000, 1001).Percent, "<1%")
	equal(t, "a large rise", newChange(2, 1000).Percent, "49,900%")
	equal(t, "a fall that leaves something", newChange(1000, 1).Percent, ">99%")
}

func TestBreakdownsWithoutAKnownValueAreOnlyNamed(t *testing.T) {
	s := newSite(t)
	known := click.Click{Country: "DE", Language: "de", Browser: "Firefox", System: "Linux", Device: "desktop"}
	known.UTM.Source = "poster"
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{}), known, click.Click{})
	page := s.browserOf(s.Admin).get("/-/links/sale")
	equal(t, "the cards", page.texts(".breakdowns h2"),
		[]string{"Referrers", "Countries", "Languages", "Browsers", "Systems", "Devices", "UTM sources"})
	contains(t, "the line below them", page.text("#unrecorded"), ": Cities, UTM mediums, UTM campaigns.")
}

func TestFiguresThatAreNotExactAreMarkedWhereTheyStand(t *testing.T) {
	var flood []click.Click
	for i := range 3000 {
		visitor := click.VisitorHash(i * 2654435761)
		flood = append(flood, click.Click{Visitor: visitor, Country: "DE", Referrer: fmt.Sprintf("s%d.example", i)})
	}
	s := newSite(t, withLogOff)
	s.addClicks(s.AddLink(s.Admin, "sale", links.Fields{}), flood...)
	page := s.browserOf(s.Admin).get("/-/links/sale")
	equal(t, "the estimates", page.texts("#totals dt:has(.badge)"), []string{"Unique visitors estimate"})
	equal(t, "the inexact breakdowns", page.texts(".breakdowns header:has(.badge) h2"), []string{"Referrers"})
	contains(t, "the notes", page.text(".caveats"), "estimate")

	_, b := newFilterSite(t)
	equal(t, "the marks on exact figures", b.get("/-/links/sale?country=DE").texts("#totals .badge, .caveats"), nil)
}
