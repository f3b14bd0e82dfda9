package e2e

import (
	"testing"
	"time"
)

func TestShlinkFindsALinkOnlyIfItMatches(t *testing.T) {
	t.Parallel()
	n := start(t)
	ana, ben := n.member("ana"), n.member("ben")
	seen := map[string]bool{}
	for _, fields := range []object{
		{}, {"forwardQuery": false}, {"tags": []string{"a"}}, {"tags": []string{"a", "b"}}, {"maxVisits": 3}, {"maxVisits": 4},
		{"validSince": "2998-01-01T00:00:00+01:00"}, {"validUntil": "2999-01-01"}, {"customSlug": "mine", "forwardQuery": true},
	} {
		fields["findIfExists"] = true
		code := ana.shorten(fields).ShortCode
		equal(t, "the second answer", ana.shorten(fields).ShortCode, code)
		if seen[code] {
			t.Errorf("%v found a link that was made for another request", fields)
		}
		seen[code] = true
	}
	if code := ben.shorten(object{"findIfExists": true, "maxVisits": 3}).ShortCode; seen[code] {
		t.Errorf("ben found ana's link %s", code)
	}
	ben.post(shortURLs, withLongURL(object{"findIfExists": true, "customSlug": "mine", "forwardQuery": true})).isShlinkError(400, "non-unique-slug")
	ana.post(shortURLs, withLongURL(object{"findIfExists": true, "customSlug": "mine", "maxVisits": 1})).isShlinkError(400, "non-unique-slug")
}

func TestShlinkListsFilterSortAndPage(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	ana := n.member("ana")
	n.admin.create(object{"alias": "theirs", "tags": []string{"x"}})
	ana.delete(linkPath(ana.create(nil).Code)).is(204)
	ana.batch( // in one batch, their order of age is that of their IDs
		object{"alias": "b", "url": "https://c.example/", "title": "árbol", "tags": []string{"x", "y"}, "maxClicks": 1},
		object{"alias": "c", "url": "https://a.example/", "title": "Ñame", "tags": []string{"y"}},
		object{"alias": "a", "url": "https://b.example/", "title": "Éclair", "domain": "go.example"},
	)
	created := ana.edit("c", object{"expiresAt": "2001-01-01T00:00:00Z"}).CreatedAt
	n.visitor().with("User-Agent", linuxFirefox).get("/b").is(302)
	ana.awaitClicks("b", 1)
	second := func(offset time.Duration) string { return created.Add(offset * time.Second).Format(time.RFC3339) }

	type listing struct {
		ShortURLs struct {
			Data       []shortURL
			Pagination map[string]int
		}
	}
	for query, want := range map[string]string{
		"": "acb", "orderBy=dateCreated-ASC": "bca", "orderBy=shortCode-ASC": "abc", "orderBy=longUrl-DESC": "bac",
		"orderBy=title-ASC": "bac", "orderBy=visits-DESC": "bac", "orderBy=visits-ASC": "cab",
		"searchTerm=%C3%B1AME": "c", "searchTerm=b.example": "a", "searchTerm=%25": "",
		"tags[]=x&tags[]=y": "cb", "tags[0]=x&tags[1]=y&tagsMode=all": "b", "tags[]=none": "",
		"excludeTags[]=x&excludeTags[]=y": "a", "excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all": "ac",
		"domain=DEFAULT": "cb", "domain=go.example": "a", "domain=other.example": "",
		"excludeMaxVisitsReached=true": "ac", "excludePastValidUntil=true": "ab",
		"startDate=" + second(0) + "&endDate=" + second(0): "acb", "startDate=" + second(1): "", "endDate=" + second(-1): "",
		"itemsPerPage=2": "ac", "itemsPerPage=2&page=2": "b", "page=9": "", "itemsPerPage=-1": "acb",
	} {
		var got string
		for _, u := range decode[listing](ana.get(shortURLs + "?" + query).is(200)).ShortURLs.Data {
			got += u.ShortCode
		}
		equal(t, "the list for "+query, got, want)
	}
	equal(t, "an admin's pagination", decode[listing](n.admin.get(shortURLs+"?itemsPerPage=3&page=2").is(200)).ShortURLs.Pagination,
		map[string]int{"currentPage": 2, "pagesCount": 2, "itemsPerPage": 3, "itemsInCurrentPage": 1, "totalItems": 4})

	for query, want := range map[string]string{"": `["x","y"]`, "orderBy=tag-DESC": `["y","x"]`, "searchTerm=Y": `["y"]`, "itemsPerPage=1&page=2": `["y"]`, "page=2": `[]`} {
		contains(t, "the tags for "+query, ana.get("/rest/v3/tags?"+query).is(200).body, `"data":`+want)
	}
}

func TestShlinkCountsVisitsAndTellsBotsApart(t *testing.T) {
	t.Parallel()
	n := start(t)
	ana := n.member("ana")
	ana.create(object{"alias": "a", "tags": []string{"both", "one"}})
	ana.create(object{"alias": "b", "tags": []string{"both"}})
	n.admin.create(object{"alias": "c", "tags": []string{"one"}})
	person := n.visitor().with("User-Agent", linuxFirefox)
	person.get("/a").is(302)
	for _, code := range []string{"a", "a", "b", "c", "c"} {
		n.visit(code).is(302)
	}
	for code, clicks := range map[string]int{"a": 3, "b": 1, "c": 2} {
		n.admin.awaitClicks(code, clicks)
	}

	equal(t, "the visits of a", decode[shortURL](ana.get(shortURLs+"/a").is(200)).VisitsSummary, visitsSummary{3, 1, 2})
	contains(t, "the list", ana.get(shortURLs).is(200).body, `{"total":3,"nonBots":1,"bots":2}`, `{"total":1,"nonBots":0,"bots":1}`)
	contains(t, "ana's overview", ana.get("/rest/v3/visits").is(200).body, `"nonOrphanVisits":{"total":4,"nonBots":1,"bots":3}`)

	type tagInfo struct {
		Tag            string
		ShortURLsCount int
		VisitsSummary  visitsSummary
	}
	tags := func(c client, order string) []tagInfo {
		return decode[struct{ Tags struct{ Data []tagInfo } }](c.get("/rest/v3/tags/stats?orderBy=" + order).is(200)).Tags.Data
	}
	both := tagInfo{"both", 2, visitsSummary{4, 1, 3}}
	equal(t, "ana's tags", tags(ana, "shortUrlsCount-ASC"), []tagInfo{{"one", 1, visitsSummary{3, 1, 2}}, both})
	equal(t, "all tags", tags(n.admin, "visits-DESC"), []tagInfo{{"one", 2, visitsSummary{5, 1, 4}}, both})
}

func TestShlinkLinksForwardTheQueryUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	n := start(t)
	fetched := decode[shortURL](n.visitor().get(shortURLs + "/shorten?apiKey=" + n.admin.key + "&longUrl=" + target).is(200))
	for _, l := range []shortURL{n.admin.shorten(object{}), n.admin.shorten(object{"forwardQuery": nil}), fetched} {
		n.visit(l.ShortCode + "?a=1").leadsTo(target + "?a=1")
	}
	n.visit(n.admin.shorten(object{"forwardQuery": false}).ShortCode + "?a=1").leadsTo(target)
}

func TestShlinkFindsImportedLinks(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.post("/api/import", `{"shortUrls": {"data": [
		{"shortCode": "AbC12", "longUrl": "https://a.example/", "forwardQuery": true, "tags": ["x"]},
		{"shortCode": "dEf34", "longUrl": "https://b.example/", "forwardQuery": false}]}}`).is(200)
	for code, url := range map[string]string{"AbC12": "https://a.example/", "dEf34": "https://b.example/"} {
		for _, fields := range []object{{}, {"customSlug": code}} {
			fields["longUrl"], fields["findIfExists"] = url, true
			equal(t, "the link to "+url, decode[shortURL](n.admin.post(shortURLs, fields).is(200)).ShortCode, code)
		}
	}
}

func TestShlinkCallsAtOnceFindOneLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	request := object{"longUrl": target, "findIfExists": true, "tags": []string{"a"}, "maxVisits": 5}
	codes := map[string]bool{}
	for _, r := range atOnce(t, 16, func(i int) (reply, error) { return p.node(i).as(p.ana.key).try("POST", shortURLs, request) }) {
		codes[decode[shortURL](r.is(200)).ShortCode] = true
	}
	equal(t, "the links", len(codes), 1)
}
