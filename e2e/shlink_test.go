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
		ShortCode     string
		Meta          object
		VisitsSummary visitsSummary
	}
	visitsSummary struct{ Total, NonBots, Bots int }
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
		r := n.admin.get(shortURLs + path).expectProblem(404)
		equal(t, r.request+": type", decode[struct{ Type string }](r).Type,
			"https://shlink.io/api/error/short-url-not-found")
		equal(t, r.request+": allowed origin", r.header.Get("Access-Control-Allow-Origin"), "*")
	}

	n.admin.shlinkCreate(object{"customSlug": "docs/visits"})
	n.admin.delete(shortURLs + "/docs/visits").expectProblem(404) // This is about the visits of "docs".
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
