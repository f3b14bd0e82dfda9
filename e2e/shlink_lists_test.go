package e2e

import (
	"testing"
	"time"
)

func TestShlinkFindsALinkOnlyIfItMatches(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	seen := map[string]bool{}
	for _, fields := range []object{
		{},
		{"forwardQuery": false},
		{"tags": []string{"a"}},
		{"tags": []string{"a", "b"}},
		{"maxVisits": 3},
		{"maxVisits": 4},
		{"validSince": "2998-01-01T00:00:00+01:00"},
		{"validUntil": "2999-01-01"},
		{"customSlug": "mine", "forwardQuery": true},
	} {
		fields["findIfExists"] = true
		code := ana.shlinkCreate(fields).ShortCode
		equal(t, "the second answer", ana.shlinkCreate(fields).ShortCode, code)
		if seen[code] {
			t.Errorf("%v found a link that was made for another request", fields)
		}
		seen[code] = true
	}
	if code := ben.shlinkCreate(object{"findIfExists": true, "maxVisits": 3}).ShortCode; seen[code] {
		t.Errorf("ben found ana's link %s", code)
	}
	ben.post(shortURLs, withLongURL(object{"findIfExists": true, "customSlug": "mine", "forwardQuery": true})).
		expectShlinkError(400, "non-unique-slug")
	ana.post(shortURLs, withLongURL(object{"findIfExists": true, "customSlug": "mine", "maxVisits": 1})).
		expectShlinkError(400, "non-unique-slug")
}

func TestShlinkListsFilterSortAndPage(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	ana := n.newMember("ana")
	n.admin.create(object{"alias": "theirs", "tags": []string{"x"}})
	ana.delete(linkPath(ana.create(nil).Code)).expect(204)
	// These links have the same creation time, so their IDs decide the order by age.
	ana.batch(
		object{"alias": "b", "url": "https://c.example/", "title": "árbol", "tags": []string{"x", "y"}, "maxClicks": 1},
		object{"alias": "c", "url": "https://a.example/", "title": "Ñame", "tags": []string{"y"}},
		object{"alias": "a", "url": "https://b.example/", "title": "Éclair", "domain": "go.example"},
	)
	created := ana.edit("c", object{"expiresAt": "2001-01-01T00:00:00Z"}).CreatedAt
	n.visitor().with("User-Agent", linuxFirefox).get("/b").expect(302)
	ana.awaitClicks("b", 1)
	secondsLater := func(seconds time.Duration) string {
		return created.Add(seconds * time.Second).Format(time.RFC3339)
	}

	type listing struct {
		ShortURLs struct {
			Data       []shortURL
			Pagination map[string]int
		}
	}
	// The values are the one-letter codes that each query lists, in order.
	for query, want := range map[string]string{
		"":                        "acb",
		"orderBy=dateCreated-ASC": "bca",
		"orderBy=shortCode-ASC":   "abc",
		"orderBy=longUrl-DESC":    "bac",
		"orderBy=title-ASC":       "bac",
		"orderBy=visits-DESC":     "bac",
		"orderBy=visits-ASC":      "cab",

		"searchTerm=%C3%B1AME": "c",
		"searchTerm=b.example": "a",
		"searchTerm=%25":       "",

		"tags[]=x&tags[]=y":                                   "cb",
		"tags[0]=x&tags[1]=y&tagsMode=all":                    "b",
		"tags[]=none":                                         "",
		"excludeTags[]=x&excludeTags[]=y":                     "a",
		"excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all": "ac",

		"domain=DEFAULT":               "cb",
		"domain=go.example":            "a",
		"domain=other.example":         "",
		"excludeMaxVisitsReached=true": "ac",
		"excludePastValidUntil=true":   "ab",

		"startDate=" + secondsLater(0) + "&endDate=" + secondsLater(0): "acb",
		"startDate=" + secondsLater(1):                                 "",
		"endDate=" + secondsLater(-1):                                  "",

		"itemsPerPage=2":        "ac",
		"itemsPerPage=2&page=2": "b",
		"page=9":                "",
		"itemsPerPage=-1":       "acb",
	} {
		var got string
		for _, u := range decode[listing](ana.get(shortURLs + "?" + query).expect(200)).ShortURLs.Data {
			got += u.ShortCode
		}
		equal(t, "the list for "+query, got, want)
	}
	secondPage := decode[listing](n.admin.get(shortURLs + "?itemsPerPage=3&page=2").expect(200))
	equal(t, "an admin's pagination", secondPage.ShortURLs.Pagination,
		map[string]int{"currentPage": 2, "pagesCount": 2, "itemsPerPage": 3, "itemsInCurrentPage": 1, "totalItems": 4})

	for query, want := range map[string]string{
		"":                      `["x","y"]`,
		"orderBy=tag-DESC":      `["y","x"]`,
		"searchTerm=Y":          `["y"]`,
		"itemsPerPage=1&page=2": `["y"]`,
		"page=2":                `[]`,
	} {
		contains(t, "the tags for "+query, ana.get("/rest/v3/tags?"+query).expect(200).body, `"data":`+want)
	}
}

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

func TestShlinkFindsImportedLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.post("/api/import", `{"shortUrls": {"data": [
		{"shortCode": "AbC12", "longUrl": "https://a.example/", "forwardQuery": true, "tags": ["x"]},
		{"shortCode": "dEf34", "longUrl": "https://b.example/", "forwardQuery": false}]}}`).expect(200)
	for code, url := range map[string]string{"AbC12": "https://a.example/", "dEf34": "https://b.example/"} {
		for _, fields := range []object{{}, {"customSlug": code}} {
			fields["longUrl"] = url
			fields["findIfExists"] = true
			equal(t, "the link to "+url, decode[shortURL](n.admin.post(shortURLs, fields).expect(200)).ShortCode, code)
		}
	}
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
