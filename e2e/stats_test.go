package e2e

import (
	"encoding/csv"
	"strings"
	"testing"
)

type (
	// fullStatistics is a response of either statistics route, with its breakdowns.
	fullStatistics struct {
		Clicks, Bots, Visitors int
		Series                 []struct{ Clicks, Bots int }

		Referrers, Countries, Browsers, Systems, Devices, BotNames []namedCount
		Links                                                      []linkCount
	}
	namedCount struct {
		Name   string
		Clicks int
	}
	linkCount struct {
		Code   string
		Clicks int
	}
)

func (c client) fullStats(code string) fullStatistics {
	c.node.t.Helper()
	return decode[fullStatistics](c.get(linkPath(code) + "/stats").expect(200))
}

func (c client) overview(query string) fullStatistics {
	c.node.t.Helper()
	return decode[fullStatistics](c.get("/api/stats?" + query).expect(200))
}

func TestStatisticsBreakPeopleDownAndKeepBotsApart(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	for _, visit := range []struct{ agent, referrer string }{
		{windowsChrome, "https://News.Example.org/a?b=c"},
		{windowsChrome, "https://news.example.org:8443/"},
		{windowsChrome, "not a URL"},
		{iPhoneInApp, ""},
		{iPhoneInApp, ""},
		{linuxFirefox, "https://news.example.org/"},
		{"curl/8.5.0", "https://bots.example/"},
		{"curl/7.1", ""},
		{"", ""},
		{"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", ""},
		{slackPreview, ""},
	} {
		n.visitor().with("User-Agent", visit.agent).with("Referer", visit.referrer).get("/" + code).expect(302)
	}
	n.admin.awaitClicks(code, 11)

	for route, s := range map[string]fullStatistics{
		"the link":     n.admin.fullStats(code),
		"the overview": n.admin.overview(""),
	} {
		bots := 0
		for _, bucket := range s.Series {
			bots += bucket.Bots
		}
		equal(t, route+": clicks, bots, bots in the series, visitors", []int{s.Clicks, s.Bots, bots, s.Visitors},
			[]int{11, 5, 5, 3})
		equal(t, route+": referrers", s.Referrers,
			[]namedCount{{"news.example.org", 3}, {"facebook.com", 2}, {"(unknown)", 1}})
		equal(t, route+": countries", s.Countries, []namedCount{{"(unknown)", 6}})
		equal(t, route+": browsers", s.Browsers, []namedCount{{"Chrome", 3}, {"Safari", 2}, {"Firefox", 1}})
		equal(t, route+": systems", s.Systems, []namedCount{{"Windows", 3}, {"iOS", 2}, {"Linux", 1}})
		equal(t, route+": devices", s.Devices, []namedCount{{"desktop", 4}, {"mobile", 2}})
		equal(t, route+": bots", s.BotNames,
			[]namedCount{{"curl", 2}, {"(unknown)", 1}, {"Googlebot", 1}, {"Slackbot", 1}})
	}

	r := n.admin.get("/api/stats?format=csv").expect(200)
	contains(t, "the type", r.header.Get("Content-Type"), "text/csv")
	_, err := csv.NewReader(strings.NewReader(r.body)).ReadAll()
	must(t, err)
	contains(t, "the CSV", r.body,
		"section,name,clicks,bots,visitors\n", ",11,5,3\n", "\nreferrers,news.example.org,3,,\n", "/"+code+",11,,\n")
	unvisited := n.admin.create(nil).Code
	contains(t, "a link without clicks", n.admin.get(linkPath(unvisited)+"/stats").body,
		`"referrers":[]`, `"botNames":[]`)
}

func TestOverviewCoversWhatThePrincipalMaySee(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	idle := n.newMember("idle")
	clicks := map[string]int{"a1": 1, "a2": 4, "b1": 2}
	for code, owner := range map[string]client{"a1": ana, "a2": ana, "b1": ben} {
		owner.create(object{"alias": code})
		for range clicks[code] {
			n.visit(code).expect(302)
		}
	}
	for code, want := range clicks {
		n.admin.awaitClicks(code, want)
	}
	want := func(who string, s fullStatistics, clicks int, links ...linkCount) {
		t.Helper()
		equal(t, who+": clicks", s.Clicks, clicks)
		equal(t, who+": links", s.Links, append([]linkCount{}, links...))
	}
	want("ana", ana.overview(""), 5, linkCount{"a2", 4}, linkCount{"a1", 1})
	want("a member without links", idle.overview(""), 0)
	want("the admin", n.admin.overview(""), 7, linkCount{"a2", 4}, linkCount{"b1", 2}, linkCount{"a1", 1})
	want("the admin, about ben", n.admin.overview("owner=ben"), 2, linkCount{"b1", 2})
	ana.get("/api/stats?owner=ben").expectProblem(404)
	n.admin.get("/api/stats?owner=nobody").expectProblem(404)

	ana.delete(linkPath("a2")).expect(204)
	ana.create(object{"alias": "a2"})
	want("ana, after deleting", ana.overview(""), 5, linkCount{"a1", 1})
	equal(t, "the clicks of a link that was created again", ana.fullStats("a2").Clicks, 0)
}

func TestOddHeadersAreCountedLikeAnyOther(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	redirected := 0
	for _, value := range []string{strings.Repeat("é", 3500), "\xff\xfe", "a\x00b", "https://\xff.example/", "=1+1"} {
		for _, agent := range []string{value, linuxFirefox + " " + value} {
			r := n.rawRequest("GET /"+code, "User-Agent: "+agent, "Referer: "+value)
			if r.status == 400 && strings.Contains(value, "\x00") {
				continue // HTTP allows a server to reject a NUL in a header.
			}
			r.expect(302)
			redirected++
		}
	}
	n.admin.awaitClicks(code, redirected)
	s := n.admin.fullStats(code)
	equal(t, "the statistics", s.Clicks, redirected)
	equal(t, "referrers", s.Referrers, []namedCount{{"(unknown)", s.Clicks - s.Bots}})
}
