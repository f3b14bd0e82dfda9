package e2e

import (
	"fmt"
	"html"
	"maps"
	"slices"
	"testing"
)

func TestEveryVisitorOfRulesAndASplitGetsTheUTMValues(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	const added = "utm_source=news+letter&utm_campaign=a%C3%B1o%26%23"
	addressOf := map[string]string{
		target + "/de#top":                 target + "/de?" + added + "#top",
		target + "/a?utm_source=old&x=%7e": target + "/a?x=%7e&" + added,
		target + "/b":                      target + "/b?" + added,
	}
	code := p.ana.create(object{
		"url":   otherTarget,
		"utm":   object{"source": "news letter", "campaign": "año&#"},
		"rules": []object{rule("language", "de", target+"/de#top")},
		"split": []object{variant(target+"/a?utm_source=old&x=%7e", 1), variant(target+"/b", 1)},
	}).Code

	const visitors = 90
	visitsByAddress := map[string]int{}
	for i := range visitors {
		visitor := p.alternate(i).visitorFrom(fmt.Sprint("203.0.113.", i)).with("User-Agent", linuxFirefox).
			with("Accept-Language", []string{"de", "en", "fr"}[i%3])
		address := visitor.get("/" + code).expect(302).header.Get("Location")
		visitor.do("HEAD", "/"+code, nil).expectRedirect(address)
		visitsByAddress[address]++
	}
	addresses := slices.Sorted(maps.Values(addressOf))
	equal(t, "the addresses that visitors got", slices.Sorted(maps.Keys(visitsByAddress)), addresses)
	contains(t, "the preview", html.UnescapeString(p.reader.visit(code+"+").expect(200).body), addresses...)

	p.ana.awaitClicks(code, visitors)
	stats := decode[struct{ Targets []namedCount }](p.ana.get(linkPath(code) + "/stats").expect(200))
	equal(t, "the number of targets in the statistics", len(stats.Targets), len(addressOf))
	for _, counted := range stats.Targets {
		equal(t, "the clicks of "+counted.Name, counted.Clicks, visitsByAddress[addressOf[counted.Name]])
	}
}

func TestUTMValuesWorkWithTheOtherOptions(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"utm": object{"source": "link", "medium": "mail"}, "expiredUrl": otherTarget}).Code
	n.visit(code + "?utm_source=visit").expectRedirect(target + "?utm_source=link&utm_medium=mail")

	n.admin.edit(code, object{"forwardQuery": true})
	const forwarded = target + "?utm_medium=mail&utm_source=visit"
	n.visit(code + "?utm_source=visit").expectRedirect(forwarded)

	n.admin.edit(code, object{"password": "secret", "maxClicks": 1})
	n.visitor().unlock(code+"?utm_source=visit", "secret").expectSeeOther(forwarded)
	n.visit(code).expectRedirect(otherTarget)
}

func TestShlinkFindsNoLinkWithUTMValuesForAPlainTarget(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"utm": object{"source": "news"}})
	n.admin.shlinkCreate(object{"findIfExists": true})
	equal(t, "the number of links", len(n.admin.listCodes("")), 2)
}
