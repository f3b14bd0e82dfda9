package e2e

import (
	"testing"
)

func TestShlinkCountsVisitsAndTellsBotsApart(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ana.create(object{"alias": "a", "tags": []string{"both", "one"}})
	ana.create(object{"alias": "b", "tags": []string{"both"}})
	n.admin.create(object{"alias": "c", "tags": []string{"one"}})
	person := n.visitor().with("User-Agent", linuxFirefox)
	person.get("/a").expect(302)
	for _, code := range []string{"a", "a", "b", "c", "c"} {
		n.visit(code).expect(302)
	}
	for code, clicks := range map[string]int{"a": 3, "b": 1, "c": 2} {
		n.admin.awaitClicks(code, clicks)
	}

	equal(t, "the visits of a", decode[shortURL](ana.get(shortURLs+"/a").expect(200)).VisitsSummary,
		visitsSummary{3, 1, 2})
	contains(t, "the list", ana.get(shortURLs).expect(200).body,
		`{"total":3,"nonBots":1,"bots":2}`, `{"total":1,"nonBots":0,"bots":1}`)
	contains(t, "ana's overview", ana.get("/rest/v3/visits").expect(200).body,
		`"nonOrphanVisits":{"total":4,"nonBots":1,"bots":3}`)

	type tagInfo struct {
		Tag            string
		ShortURLsCount int
		VisitsSummary  visitsSummary
	}
	tags := func(c client, order string) []tagInfo {
		r := c.get("/rest/v3/tags/stats?orderBy=" + order).expect(200)
		return decode[struct{ Tags struct{ Data []tagInfo } }](r).Tags.Data
	}
	both := tagInfo{"both", 2, visitsSummary{4, 1, 3}}
	equal(t, "ana's tags", tags(ana, "shortUrlsCount-ASC"), []tagInfo{{"one", 1, visitsSummary{3, 1, 2}}, both})
	equal(t, "all tags", tags(n.admin, "visits-DESC"), []tagInfo{{"one", 2, visitsSummary{5, 1, 4}}, both})
}

func TestShlinkLinksForwardTheQueryUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	viaGet := n.visitor().get(shortURLs + "/shorten?apiKey=" + n.admin.key + "&longUrl=" + target)
	fetched := decode[shortURL](viaGet.expect(200))
	for _, l := range []shortURL{
		n.admin.shlinkCreate(object{}),
		n.admin.shlinkCreate(object{"forwardQuery": nil}),
		fetched,
	} {
		n.visit(l.ShortCode + "?a=1").expectRedirect(target + "?a=1")
	}
	n.visit(n.admin.shlinkCreate(object{"forwardQuery": false}).ShortCode + "?a=1").expectRedirect(target)
}

func TestShlinkConcurrentCallsFindOneLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	request := object{"longUrl": target, "findIfExists": true, "tags": []string{"a"}, "maxVisits": 5}
	codes := map[string]bool{}
	for _, r := range concurrently(t, 16, func(i int) (response, error) {
		return p.alternate(i).withKey(p.ana.key).try("POST", shortURLs, request)
	}) {
		codes[decode[shortURL](r.expect(200)).ShortCode] = true
	}
	equal(t, "the links", len(codes), 1)
}
