package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestFirstMatchingRuleGivesTheTarget(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"split": []object{variant(target+"/split", 1)}, "rules": []object{
		{"if": object{"country": []string{"at", "DE"}, "system": []string{"ios"}}, "url": target + "/both"},
		rule("language", "pt-br", target+"/brazilian"),
		rule("language", "de", target+"/german"),
		rule("device", "Mobile", target+"/mobile"),
	}}).Code
	for _, c := range []struct{ agent, country, language, want string }{
		{iPhoneInApp, "DE", "de", "/both"},
		{iPhoneInApp, "at", "", "/both"},
		{iPhoneInApp, "FR", "fr", "/mobile"},
		{iPhoneInApp, "", "DE-ch", "/german"},
		{windowsChrome, "DE", "pt-BR,de;q=0.9", "/brazilian"},
		{windowsChrome, "DE", "en;q=0.5,de", "/german"},
		{windowsChrome, "DE", "en,de;q=0.9", "/split"},
		{windowsChrome, "DE", "pt", "/split"},
		{"curl/8.5.0", "", "", "/split"},
	} {
		visitor := p.reader.visitor().with("User-Agent", c.agent).with("X-Country", c.country).
			with("Accept-Language", c.language)
		visitor.get("/" + code).expectRedirect(target + c.want)
		visitor.do("HEAD", "/"+code, nil).expectRedirect(target + c.want)
	}
}

func TestSplitKeepsEachVisitorsVariantAndCountsByTarget(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	// The first two targets are too long for a name in the statistics, and differ only at the end.
	long := target + "/" + strings.Repeat("a", 3000)
	code := p.ana.create(object{"split": []object{
		variant(long+"1", 60), variant(long+"2", 20), variant(otherTarget, 20),
	}}).Code
	const visitors = 100
	want := map[string]int{}
	for i := range visitors {
		visit := func(n *node) response {
			return n.visitor().with("User-Agent", linuxFirefox).with("X-Forwarded-For", fmt.Sprint("203.0.113.", i)).
				get("/" + code)
		}
		url := visit(p.writer).expect(302).header.Get("Location")
		visit(p.reader).expectRedirect(url)
		want[url] += 2
	}
	if len(want) != 3 || want[long+"1"] <= max(want[long+"2"], want[otherTarget]) {
		t.Errorf("weights of 60, 20 and 20 gave %d, %d and %d visits",
			want[long+"1"], want[long+"2"], want[otherTarget])
	}
	p.reader.visit(code).expect(302) // Without a browser's user agent, this click is in no breakdown.
	p.ana.awaitClicks(code, 2*visitors+1)

	targets := func(path string) []namedCount {
		return decode[struct{ Targets []namedCount }](p.writer.admin.get(path).expect(200)).Targets
	}
	got := map[string]int{}
	for _, c := range targets(linkPath(code) + "/stats") {
		got[c.Name] = c.Clicks
	}
	equal(t, "the clicks by target", got, want)
	contains(t, "the CSV", p.ana.get(linkPath(code)+"/stats?format=csv").body,
		fmt.Sprintf("targets,%s,%d", otherTarget, want[otherTarget]))
	equal(t, "the targets of a plain link", targets(linkPath(p.syncCode)+"/stats"), nil)
	equal(t, "the targets of the overview", targets("/api/stats"), nil)
	unvisited := p.ana.create(object{"split": []object{variant(target, 1)}}).Code
	equal(t, "the targets of an unvisited split", targets(linkPath(unvisited)+"/stats"), []namedCount{})

	p.ana.edit(code, object{"split": nil})
	equal(t, "the targets of a split that has ended", len(targets(linkPath(code)+"/stats")), 3)
}
