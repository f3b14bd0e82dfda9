package e2e

import (
	"net/url"
	"strings"
	"testing"
)

const shortURLs = "/rest/v3/short-urls"

type (
	shortURL struct {
		ShortCode, ShortURL, LongURL, DateCreated string

		Meta          object
		VisitsSummary visitsSummary
	}
	visitsSummary struct{ Total, NonBots, Bots int }
	shlinkProblem struct {
		Type            string
		InvalidElements []string
	}
)

// shorten makes a short URL, to target unless the fields have a longUrl.
func (c client) shorten(fields object) shortURL {
	c.node.t.Helper()
	return decode[shortURL](c.post(shortURLs, withLongURL(fields)).is(200))
}

func withLongURL(fields object) object {
	body := object{"longUrl": target}
	for name, value := range fields {
		body[name] = value
	}
	return body
}

// isShlinkError expects a problem of one of Shlink's kinds, which a page of any origin can read.
func (r reply) isShlinkError(status int, kind string, parts ...string) shlinkProblem {
	r.t.Helper()
	p := decode[shlinkProblem](r.isProblem(status, parts...))
	equal(r.t, r.request+": type", p.Type, "https://shlink.io/api/error/"+kind)
	equal(r.t, r.request+": allowed origin", r.header.Get("Access-Control-Allow-Origin"), "*")
	return p
}

func TestShlinkOptionsBecomeAtajosOwn(t *testing.T) {
	t.Parallel()
	n := start(t)
	made := n.admin.shorten(object{
		"pathPrefix": "x/", "customSlug": "once", "maxVisits": "1", "forwardQuery": true,
		"validSince": "2020-01-01T02:00:00+0200", "validUntil": "2999-01-01",
	})
	equal(t, "meta", made.Meta, object{"validSince": "2020-01-01T00:00:00Z", "validUntil": "2999-01-01T00:00:00Z", "maxVisits": 1.0})
	n.visit("x/once?a=1").leadsTo(target + "?a=1")
	n.visit("x/once").is(404)

	n.admin.patch(shortURLs+"/x/once", object{"maxVisits": nil, "crawlable": true, "domain": "DEFAULT"}).is(200)
	n.visit("x/once?b=2").leadsTo(target + "?b=2")
	n.admin.patch(shortURLs+"/x/once", object{"validSince": "2998-01-01T00:00:00Z"}).is(200)
	n.visit("x/once").is(404)

	// What clients send when their user has filled in nothing.
	untouched := n.admin.shorten(object{
		"customSlug": "", "domain": "", "title": nil, "tags": []string{}, "maxVisits": nil, "validSince": nil, "shortCodeLength": 5,
		"crawlable": false, "validateUrl": false, "findIfExists": false, "deviceLongUrls": object{"ios": nil},
	})
	n.visit(untouched.ShortCode + "?a=1").leadsTo(target + "?a=1")

	asText := n.visitor().get("/rest/v1/short-urls/shorten?format=txt&apiKey=" + n.admin.key + "&longUrl=" + url.QueryEscape(target)).is(200).body
	n.visit(asText[strings.LastIndexByte(asText, '/')+1:]).leadsTo(target)
}

func TestShlinkRefusesWhatItCannotHonour(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, c := range []struct {
		field string
		value any
	}{
		{"longUrl", nil}, {"longUrl", "ftp://shop.example/"}, {"customSlug", "a b"}, {"customSlug", "rest/x"}, {"domain", "other.example"},
		{"maxVisits", 0}, {"maxVisits", -1}, {"maxVisits", 1.5}, {"maxVisits", true}, {"validUntil", "2001-01-01"}, {"validSince", "soon"},
		{"tags", "a"}, {"pathPrefix", "x"}, {"shortCodeLength", "30"}, {"validateUrl", true}, {"deviceLongUrls", object{"ios": target}},
		{"password", "unknown to Shlink"},
	} {
		p := n.admin.post(shortURLs, withLongURL(object{c.field: c.value})).isShlinkError(400, "invalid-data", c.field)
		equal(t, "invalidElements", p.InvalidElements, []string{c.field})
	}
	for _, query := range []string{
		"page=0", "page=99999999999", "itemsPerPage=1001", "orderBy=nonBotVisits-DESC", "orderBy=title-UP", "tagsMode=some",
		"startDate=soon", "excludePastValidUntil=maybe", "apiKeyName=ci", "searchTerm=%00", "tags[]=%ff",
	} {
		n.admin.get(shortURLs+"?"+query).isShlinkError(400, "invalid-data", query[:strings.IndexAny(query, "[=")])
	}
	n.admin.post(shortURLs, "{").isShlinkError(400, "invalid-data", "JSON")
	n.admin.get(shortURLs+"?domain=%zz").isShlinkError(400, "invalid-data", "percent-encode")
	n.admin.get("/rest/v9/short-urls").isShlinkError(404, "not-found")
	n.admin.do("HEAD", shortURLs+"/shorten?longUrl="+target, nil).is(404)
	equal(t, "links made", len(n.admin.codes("")), 0)

	n.admin.patch(shortURLs+"/"+n.admin.shorten(nil).ShortCode, object{"domain": "go.example"}).isShlinkError(400, "invalid-data", "move")
	const redirects = "/rest/v3/domains/redirects"
	n.admin.patch(redirects, object{"domain": "go.example"}).isShlinkError(404, "domain-not-found")
	n.admin.patch(redirects, object{"domain": "DEFAULT", "regular404Redirect": target, "invalidShortUrlRedirect": nil}).isShlinkError(400, "invalid-data", "the same")
}

func TestShlinkHasTheSamePermissionsAndLimits(t *testing.T) {
	t.Parallel()
	n := start(t, "--rate-limit", "3/h")
	ana, ben := n.member("ana"), n.member("ben")
	reader, creator := n.as(ana.newKey("ana", "read").Key), n.as(ana.newKey("ana", "create").Key)
	ana.shorten(object{"customSlug": "anas", "tags": []string{"secret"}})

	for _, c := range []struct {
		method, path             string
		body                     any
		ben, reader, creator, ok int
	}{
		{"GET", "/short-urls", nil, 200, 200, 403, 200},
		{"GET", "/tags", nil, 200, 200, 403, 200},
		{"GET", "/tags/stats", nil, 200, 200, 403, 200},
		{"GET", "/domains", nil, 200, 200, 403, 200},
		{"GET", "/visits", nil, 200, 200, 403, 200},
		{"PATCH", "/domains/redirects", object{"domain": "DEFAULT"}, 403, 403, 403, 200},
		{"POST", "/short-urls", withLongURL(nil), 200, 403, 200, 200},
		{"GET", "/short-urls/anas", nil, 404, 200, 403, 200},
		{"PATCH", "/short-urls/anas", object{"title": "New"}, 404, 403, 403, 200},
		{"DELETE", "/short-urls/anas", nil, 404, 403, 403, 204},
	} {
		path := "/rest/v3" + c.path
		n.visitor().do(c.method, path, c.body).isShlinkError(401, "missing-authentication", "X-Api-Key")
		if seen := ben.do(c.method, path, c.body).is(c.ben).body; strings.Contains(seen, "secret") {
			t.Errorf("%s %s shows ben another member's link: %s", c.method, path, seen)
		}
		reader.do(c.method, path, c.body).is(c.reader)
		creator.do(c.method, path, c.body).is(c.creator)
		n.admin.do(c.method, path, c.body).is(c.ok)
	}
	n.visitor().get(shortURLs+"?apiKey="+ana.key).isShlinkError(401, "missing-authentication")

	ana.create(nil) // the third, through another door
	ana.post(shortURLs, withLongURL(nil)).isProblem(429, "3/h").asksToRetry()
	ana.get(shortURLs+"/shorten?longUrl="+target).isProblem(429, "3/h").asksToRetry()
}

func TestShlinkReachesOddCodes(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, code := range []string{"docs/set-up/v1.2", "Ünï/日本語", "🎉", "visits", "a/short-urls/b"} {
		n.admin.shorten(object{"customSlug": code})
		for _, path := range []string{(&url.URL{Path: code}).EscapedPath(), url.PathEscape(code)} {
			equal(t, "the code at "+path, decode[shortURL](n.admin.get(shortURLs+"/"+path).is(200)).ShortCode, code)
		}
		n.admin.delete(shortURLs + "/" + url.PathEscape(code)).is(204)
	}
	for _, path := range []string{"/", "/%00", "/%ff", "/missing", "/x?domain=other.example"} {
		n.admin.get(shortURLs+path).isShlinkError(404, "short-url-not-found")
	}

	n.admin.shorten(object{"customSlug": "docs/visits"})
	n.admin.delete(shortURLs+"/docs/visits").isProblem(501, "single visits")
	n.admin.delete(shortURLs + "/docs%2Fvisits").is(204)
}

func TestShlinkLetsBrowsersInWithoutAKey(t *testing.T) {
	t.Parallel()
	n := start(t)
	header := n.visitor().with("Origin", "https://app.example").do("OPTIONS", shortURLs+"/a/b", nil).is(204).header
	equal(t, "allowed origin", header.Get("Access-Control-Allow-Origin"), "*")
	contains(t, "allowed methods", header.Get("Access-Control-Allow-Methods"), "PATCH", "DELETE")
	contains(t, "allowed headers", header.Get("Access-Control-Allow-Headers"), "X-Api-Key", "Content-Type")
	contains(t, "health", n.visitor().get("/rest/health").is(200).body, `"status":"pass"`, `"version":"5.`)
}
