package e2e

import (
	"maps"
	"net/url"
	"strings"
	"testing"
)

// shortURLs is the path of the links in the Shlink-compatible API.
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

// shlinkCreate creates a link through the Shlink API. Its URL is target unless the fields have a "longUrl".
func (c client) shlinkCreate(fields object) shortURL {
	c.node.t.Helper()
	return decode[shortURL](c.post(shortURLs, withLongURL(fields)).expect(200))
}

// withLongURL returns a copy of the fields in which "longUrl" defaults to target.
func withLongURL(fields object) object {
	body := object{"longUrl": target}
	maps.Copy(body, fields)
	return body
}

// expectShlinkError expects a problem with one of Shlink's error types, and a CORS
// header that lets a page of any origin read it.
func (r response) expectShlinkError(status int, kind string, parts ...string) shlinkProblem {
	r.t.Helper()
	p := decode[shlinkProblem](r.expectProblem(status, parts...))
	equal(r.t, r.request+": type", p.Type, "https://shlink.io/api/error/"+kind)
	equal(r.t, r.request+": allowed origin", r.header.Get("Access-Control-Allow-Origin"), "*")
	return p
}

func TestShlinkOptionsMapToAtajoOptions(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	made := n.admin.shlinkCreate(object{
		"pathPrefix": "x/", "customSlug": "once", "maxVisits": "1", "forwardQuery": true,
		"validSince": "2020-01-01T02:00:00+0200", "validUntil": "2999-01-01",
	})
	equal(t, "meta", made.Meta,
		object{"validSince": "2020-01-01T00:00:00Z", "validUntil": "2999-01-01T00:00:00Z", "maxVisits": 1.0})
	n.visit("x/once?a=1").expectRedirect(target + "?a=1")
	n.visit("x/once").expect(404)

	n.admin.patch(shortURLs+"/x/once", object{"maxVisits": nil, "crawlable": true, "domain": "DEFAULT"}).expect(200)
	n.visit("x/once?b=2").expectRedirect(target + "?b=2")
	n.admin.patch(shortURLs+"/x/once", object{"validSince": "2998-01-01T00:00:00Z"}).expect(200)
	n.visit("x/once").expect(404)

	// This is what Shlink's clients send when the user leaves every option blank.
	untouched := n.admin.shlinkCreate(object{
		"customSlug":      "",
		"domain":          "",
		"title":           nil,
		"tags":            []string{},
		"maxVisits":       nil,
		"validSince":      nil,
		"shortCodeLength": 5,
		"crawlable":       false,
		"validateUrl":     false,
		"findIfExists":    false,
		"deviceLongUrls":  object{"ios": nil},
	})
	n.visit(untouched.ShortCode + "?a=1").expectRedirect(target + "?a=1")

	query := "format=txt&apiKey=" + n.admin.key + "&longUrl=" + url.QueryEscape(target)
	asText := n.visitor().get("/rest/v1/short-urls/shorten?" + query).expect(200).body
	n.visit(asText[strings.LastIndexByte(asText, '/')+1:]).expectRedirect(target)
}

func TestShlinkRejectsInvalidAndUnsupportedInput(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, c := range []struct {
		field string
		value any
	}{
		{"longUrl", nil},
		{"longUrl", "ftp://shop.example/"},
		{"customSlug", "a b"},
		{"customSlug", "rest/x"},
		{"domain", "other.example"},
		{"maxVisits", 0},
		{"maxVisits", -1},
		{"maxVisits", 1.5},
		{"maxVisits", true},
		{"validUntil", "2001-01-01"},
		{"validSince", "soon"},
		{"tags", "a"},
		{"pathPrefix", "x"},
		{"shortCodeLength", "30"},
		{"validateUrl", true},
		{"deviceLongUrls", object{"ios": target}},
		{"password", "unknown to Shlink"},
	} {
		p := n.admin.post(shortURLs, withLongURL(object{c.field: c.value})).
			expectShlinkError(400, "invalid-data", c.field)
		equal(t, "invalidElements", p.InvalidElements, []string{c.field})
	}
	for _, query := range []string{
		"page=0", "page=99999999999", "itemsPerPage=1001", "orderBy=nonBotVisits-DESC", "orderBy=title-UP",
		"tagsMode=some", "startDate=soon", "excludePastValidUntil=maybe", "apiKeyName=ci", "searchTerm=%00",
		"tags[]=%ff",
	} {
		parameter := query[:strings.IndexAny(query, "[=")]
		n.admin.get(shortURLs+"?"+query).expectShlinkError(400, "invalid-data", parameter)
	}
	n.admin.post(shortURLs, "{").expectShlinkError(400, "invalid-data", "JSON")
	n.admin.get(shortURLs+"?domain=%zz").expectShlinkError(400, "invalid-data", "percent-encode")
	n.admin.get("/rest/v9/short-urls").expectShlinkError(404, "not-found")
	n.admin.do("HEAD", shortURLs+"/shorten?longUrl="+target, nil).expect(404)
	equal(t, "links made", len(n.admin.listCodes("")), 0)

	n.admin.patch(shortURLs+"/"+n.admin.shlinkCreate(nil).ShortCode, object{"domain": "go.example"}).
		expectShlinkError(400, "invalid-data", "move")
	const redirects = "/rest/v3/domains/redirects"
	n.admin.patch(redirects, object{"domain": "go.example"}).expectShlinkError(404, "domain-not-found")
	unequal := object{"domain": "DEFAULT", "regular404Redirect": target, "invalidShortUrlRedirect": nil}
	n.admin.patch(redirects, unequal).expectShlinkError(400, "invalid-data", "the same")
}

func TestShlinkHasTheSamePermissionsAndLimits(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "3/h")
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	reader := n.withKey(ana.newKey("ana", "read").Key)
	creator := n.withKey(ana.newKey("ana", "create").Key)
	ana.shlinkCreate(object{"customSlug": "anas", "tags": []string{"secret"}})

	for _, c := range []struct {
		method, path                string
		body                        any
		ben, reader, creator, admin int // The status that each of them gets.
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
		n.visitor().do(c.method, path, c.body).expectShlinkError(401, "missing-authentication", "X-Api-Key")
		if seen := ben.do(c.method, path, c.body).expect(c.ben).body; strings.Contains(seen, "secret") {
			t.Errorf("%s %s shows ben another member's link: %s", c.method, path, seen)
		}
		reader.do(c.method, path, c.body).expect(c.reader)
		creator.do(c.method, path, c.body).expect(c.creator)
		n.admin.do(c.method, path, c.body).expect(c.admin)
	}
	n.visitor().get(shortURLs+"?apiKey="+ana.key).expectShlinkError(401, "missing-authentication")

	ana.create(nil) // This is ana's third link. The native API shares the rate limit.
	ana.post(shortURLs, withLongURL(nil)).expectProblem(429, "3/h").expectRetryAfter()
	ana.get(shortURLs+"/shorten?longUrl="+target).expectProblem(429, "3/h").expectRetryAfter()
}

func TestShlinkReachesOddCodes(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, code := range []string{"docs/set-up/v1.2", "Ünï/日本語", "🎉", "visits", "a/short-urls/b"} {
		n.admin.shlinkCreate(object{"customSlug": code})
		for _, path := range []string{(&url.URL{Path: code}).EscapedPath(), url.PathEscape(code)} {
			equal(t, "the code at "+path, decode[shortURL](n.admin.get(shortURLs+"/"+path).expect(200)).ShortCode, code)
		}
		n.admin.delete(shortURLs + "/" + url.PathEscape(code)).expect(204)
	}
	for _, path := range []string{"/", "/%00", "/%ff", "/missing", "/x?domain=other.example"} {
		n.admin.get(shortURLs+path).expectShlinkError(404, "short-url-not-found")
	}

	n.admin.shlinkCreate(object{"customSlug": "docs/visits"})
	n.admin.delete(shortURLs+"/docs/visits").expectProblem(501, "single visits")
	n.admin.delete(shortURLs + "/docs%2Fvisits").expect(204)
}

func TestShlinkPreflightAndHealthNeedNoKey(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	header := n.visitor().with("Origin", "https://app.example").do("OPTIONS", shortURLs+"/a/b", nil).expect(204).header
	equal(t, "allowed origin", header.Get("Access-Control-Allow-Origin"), "*")
	contains(t, "allowed methods", header.Get("Access-Control-Allow-Methods"), "PATCH", "DELETE")
	contains(t, "allowed headers", header.Get("Access-Control-Allow-Headers"), "X-Api-Key", "Content-Type")
	contains(t, "health", n.visitor().get("/rest/health").expect(200).body, `"status":"pass"`, `"version":"5.`)
}
