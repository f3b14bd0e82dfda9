package stats_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/servicetest"
)

func TestFilterValuesAreReadAsTheyAreRecorded(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	longValue := strings.Repeat("x", click.MaxUTMBytes)
	// The clicks of each kind are a different power of two, so a total shows which kinds it includes.
	for i, c := range []click.Click{
		{
			Referrer: "news.example.org", Country: "DE", Language: "de", Browser: "Samsung Internet", System: "iOS",
			Device: "mobile", UTM: click.UTM{Source: "a,b", Campaign: longValue},
		},
		{},
		{Referrer: stats.Unknown, UTM: click.UTM{Source: stats.None, Medium: stats.Other}},
		{Bot: stats.Unknown},
	} {
		s.record(l, noon, slices.Repeat([]click.Click{c}, 1<<i)...)
	}
	for _, test := range []struct {
		name, value string
		want        int64
	}{
		{"referrer", "News.Example.org", 1},
		{"referrer", "https://news.example.org:8443/a?b=c", 1},
		{"referrer", "news.example.org/a", 1},
		{"referrer", "(direct)", 2},
		{"referrer", "(unknown)", 4},
		{"country", " de ", 1},
		{"country", "(unknown)", 6},
		{"language", "DE", 1},
		{"browser", "samsung internet", 1},
		{"browser", "Mosaic", 0},
		{"system", "IOS", 1},
		{"device", "Mobile", 1},
		{"utmSource", "a,b", 1},
		{"utmSource", "a", 0},
		{"utmSource", "(none)", 6},
		{"utmCampaign", longValue + " and more", 1},
		{"botName", "(unknown)", 8},
		{"bot", "true", 8},
		{"bot", "false", 7},
	} {
		if got := s.ofLink(l, aroundNoon(stats.Filter{test.name: {test.value}})).Clicks; got != test.want {
			t.Errorf("%s=%s selects %d clicks; want %d", test.name, test.value, got, test.want)
		}
	}

	both := s.ofLink(l, aroundNoon(stats.Filter{"bot": {"true", "false"}}))
	if both.Clicks != 15 {
		t.Errorf("bots and people have %d clicks; want 15", both.Clicks)
	}
	wantCounts(t, both.UTMSources, count(stats.None, 6), count("a,b", 1))
	wantCounts(t, both.UTMMediums, count(stats.None, 3), count(stats.Other, 4))
}

func TestInvalidFilterIsRefusedByName(t *testing.T) {
	s := newSite(t)
	for wantText, filter := range map[string]stats.Filter{
		`"colour" is not a filter`:                         {"colour": {"red"}},
		"country: is empty":                                {"country": {"DE", " "}},
		"tag: is empty":                                    {"tag": {""}},
		`country: "Germany" is not a country`:              {"country": {"Germany"}},
		`write "de-DE" as de`:                              {"language": {"de-DE"}},
		`language: "d3" is not a language`:                 {"language": {"d3"}},
		`device: "phone" never occurs; use desktop, mobil`: {"device": {"phone"}},
		`system: "BeOS" never occurs; use Windows`:         {"system": {"BeOS"}},
		`referrer: "192.0.2.1" is not a host name`:         {"referrer": {"192.0.2.1"}},
		"utmSource: (other) stands for many":               {"utmSource": {"(other)"}},
		"city: is never (none)":                            {"city": {"(none)"}},
		"city: is not valid UTF-8":                         {"city": {"\xff"}},
		"tag: holds a line break or another control":       {"tag": {"a\x00b"}},
		"utmMedium: has 1001 characters":                   {"utmMedium": {strings.Repeat("x", 1001)}},
		"browser: is given 101 times":                      {"browser": slices.Repeat([]string{"Edge"}, 101)},
		`bot: "yes" is neither`:                            {"bot": {"yes"}},
		`domain: "no.example" is not one of`:               {"domain": {"no.example"}},
	} {
		_, err := s.Stats.Overview(t.Context(), s.Admin, "", stats.Query{Filter: filter})
		servicetest.WantError(t, err, errs.KindInvalid, wantText)
	}

	l := s.AddLink(s.Admin, "sale", links.Fields{})
	for _, name := range []string{"tag", "domain"} {
		_, err := s.Stats.OfLink(t.Context(), s.Admin, l, stats.Query{Filter: stats.Filter{name: {servicetest.Domain}}})
		servicetest.WantError(t, err, errs.KindInvalid, name+": chooses among many links")
	}
	_, err := s.withRetention(0).OfLink(t.Context(), s.Admin, l, stats.Query{Filter: stats.Filter{"country": {"DE"}}})
	servicetest.WantError(t, err, errs.KindInvalid, "country: filters need single clicks")
	_, err = s.Stats.OfLink(t.Context(), s.Admin, l, stats.Query{Compare: "lastYear"})
	servicetest.WantError(t, err, errs.KindInvalid, "compare: ")
}

func TestFiltersNeverShowAMemberAnothersClicks(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	bob := s.AddMember("bob")
	s.record(s.AddLink(ana, "a", links.Fields{Tags: &[]string{"shared"}}), noon, click.Click{})
	s.record(s.AddLink(bob, "b", links.Fields{Tags: &[]string{"shared", "secret"}}), noon, click.Click{}, click.Click{})
	read := func(filter stats.Filter) *stats.Report {
		report, err := s.Stats.Overview(t.Context(), ana, "", aroundNoon(filter))
		servicetest.Check(t, err)
		return report
	}

	for _, filter := range []stats.Filter{nil, {"tag": {"shared", "secret"}}, {"domain": {servicetest.Domain}}} {
		report := read(filter)
		if report.Clicks != 1 || len(report.Links) != 1 {
			t.Errorf("%v: got %d clicks on %d links; want 1 on 1", filter, report.Clicks, len(report.Links))
		}
		wantCounts(t, report.Tags, count("shared", 1))
	}
	if got := read(stats.Filter{"tag": {"secret"}}).Clicks; got != 0 {
		t.Errorf("another's tag selects %d clicks", got)
	}
	wantCounts(t, s.overview(aroundNoon(nil)).Tags, count("shared", 3), count("secret", 2))
}

func TestRangeOfSingleClicksIsNotWidened(t *testing.T) {
	got, err := stats.ParseRange("2025-03-01T12:00:07Z", "2025-03-01", "Asia/Kolkata")
	servicetest.Check(t, err)
	if got.From != noon.Unix()+7 || got.To != noon.Add(6*time.Hour+30*time.Minute).Unix() {
		t.Errorf("got %+v; want it from 12:00:07 to 18:30 UTC", got)
	}
	got, err = stats.ParseRange("", "", "")
	if err != nil || got.From != 0 || got.To <= time.Now().Unix() {
		t.Errorf("got %+v and the error %v; want all time", got, err)
	}
	_, err = stats.ParseRange("2025-03-02", "2025-03-01", "")
	servicetest.WantError(t, err, errs.KindInvalid, "from: must be before")
}
