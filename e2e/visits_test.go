package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

// createMixedCaseCode creates links until one has a code with letters of both cases, and returns that code.
func createMixedCaseCode(c client) string {
	for {
		code := c.create(nil).Code
		if code != strings.ToLower(code) && code != strings.ToUpper(code) {
			return code
		}
	}
}

func TestVisitRedirectsUncachedAndOnlyGetIsAClick(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	for _, method := range []string{"HEAD", "HEAD", "GET"} {
		r := n.visitor().do(method, "/"+code, nil)
		r.expectRedirect(target)
		equal(t, "Cache-Control", r.header.Get("Cache-Control"), "no-store")
		equal(t, "Set-Cookie", r.header.Get("Set-Cookie"), "")
	}
	equal(t, "Allow", n.visitor().post("/"+code, nil).expect(405).header.Get("Allow"), "GET, HEAD")
	n.restart()
	equal(t, "clicks", n.admin.getLink(code).Clicks, 1)
}

func TestNearMissesFindTheLink(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "Docs/Setup"})
	generated := createMixedCaseCode(n.admin)
	for _, code := range []string{generated, "Docs/Setup", "docs/setup", "DOCS%2FSETUP"} {
		for _, tail := range []string{
			"", "/", ".", ",", ";", ":", "!", ")", "]", ").", "%29", "?utm_source=mail", "/?a=/b", "-", "_",
		} {
			n.visit(code + tail).expectRedirect(target)
		}
		for _, tail := range []string{"x", "/x", "-x", "_1", "🎉"} {
			n.visit(code + tail).expect(404)
		}
	}
	n.visit("Docs").expect(404)
	n.visit(strings.ToLower(generated)).expect(404)
	n.visit(strings.ToUpper(generated)).expect(404)
}

func TestLinksAreFoundAsTheyArrive(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	targets := map[string]string{}
	for _, c := range []struct{ alias, visit string }{
		{"sale", "sale\u3002"},
		{"sale", "sale\uff09"},
		{"sale", "sale\u201d"},
		{"sale", "sale'"},
		{"sale", "sale>"},
		{"sale", "sale**"},
		{"sale", "sale "},
		{"sale", "sale\u200b"},
		{"sale", "sale\n"},
		{"\u2764\ufe0f", "\u2764"},
		{"go\u2600", "go\u2600\ufe0f"},
	} {
		if targets[c.alias] == "" {
			targets[c.alias] = n.admin.create(object{"alias": c.alias, "url": fmt.Sprint(target, len(targets))}).URL
		}
		path := "/" + url.PathEscape(c.visit)
		n.rawRequest("GET " + path).expectRedirect(targets[c.alias])
		// The fast path leaves a request that may have a body to net/http.
		n.rawRequest("GET "+path, "Content-Length: 0").expectRedirect(targets[c.alias])
	}
	for _, lookalike := range []string{"\u2764", "GO\u2600\ufe0f"} {
		n.admin.post("/api/links", object{"url": target, "alias": lookalike}).expectProblem(409, "taken")
	}
}

func TestExactCodeWinsOverAnAliasEvenWhenDeleted(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := createMixedCaseCode(n.admin)
	alias := n.admin.create(object{"alias": strings.ToLower(code), "url": target + "/alias"})
	n.visit(alias.Code).expectRedirect(alias.URL)
	n.visit(strings.ToUpper(code)).expectRedirect(alias.URL)
	n.visit(code).expectRedirect(target)

	n.admin.delete(linkPath(code)).expect(204)
	n.visit(code).expect(404)
	n.visit(code + ".").expect(404)
	n.admin.delete(linkPath(code)).expectProblem(404)
	n.visit(alias.Code).expectRedirect(alias.URL)
}

func TestOneNotFoundPageServesEveryReason(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, alias := range []string{"expired", "disabled", "deleted"} {
		n.visit(n.admin.create(object{"alias": alias}).Code).expect(302)
	}
	n.admin.edit("expired", object{"expiresAt": "2020-01-01T00:00:00Z"})
	n.admin.edit("disabled", object{"disabled": true})
	n.admin.delete(linkPath("deleted")).expect(204)

	unknown := n.visit("unknown").expect(404)
	unknown.header.Del("Date")
	unknown.header.Del("X-Request-Id")
	contains(t, "Content-Type", unknown.header.Get("Content-Type"), "text/html")
	equal(t, "Cache-Control", unknown.header.Get("Cache-Control"), "no-store")
	for _, code := range []string{"expired", "disabled", "deleted"} {
		r := n.visit(code).expect(404)
		r.header.Del("Date")
		r.header.Del("X-Request-Id")
		equal(t, "the page for "+code, r.body, unknown.body)
		equal(t, "the headers for "+code, r.header, unknown.header)
	}
}

func TestLinkExpiresOnTimeFromAWarmCache(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	expiry := *n.admin.edit(code, object{"expiresAt": time.Now().Add(1500 * time.Millisecond)}).ExpiresAt
	eventually(t, "the link expires", func() bool {
		sent := time.Now()
		r := n.visit(code)
		expiredLate := r.status == 302 && sent.After(expiry)
		expiredEarly := r.status != 302 && time.Now().Before(expiry)
		if expiredLate || expiredEarly {
			t.Fatalf("got %d, %v after the expiry", r.status, sent.Sub(expiry))
		}
		return r.status == 404
	})
	equal(t, "the status", n.admin.getLink(code).Status, "expired")

	n.admin.edit(code, object{"expiresAt": nil})
	n.visit(code).expectRedirect(target)
}

func TestChangesReachEverySpellingAtOnce(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	expect := func(status int) {
		t.Helper()
		for _, spelling := range []string{
			"Caf%C3%A9", "caf%c3%a9", "CAF%C3%89", "cafe%CC%81", "Caf%C3%A9/", "CAF%C3%89).",
		} {
			n.visit(spelling).expect(status)
		}
	}
	expect(404)
	n.admin.create(object{"alias": "Café"})
	expect(302)
	equal(t, "the status", n.admin.edit("Café", object{"disabled": true}).Status, "disabled")
	expect(404)
	n.admin.edit("Café", object{"disabled": false})
	expect(302)
	n.admin.delete(linkPath("Café")).expect(204)
	expect(404)
}

func TestSixteenKiBOfHeadersWork(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	cookie := strings.Repeat("c", 16<<10)
	n.visitor().with("Cookie", cookie).get("/" + code).expectRedirect(target)
	n.admin.with("Cookie", cookie).get("/api/me").expect(200)
	n.rawRequest("GET /"+code, "Cookie: "+cookie+cookie).expect(431)
}

func TestOddPathsAreNeverAServerError(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	prefixes := []string{
		"/", "/-/", "/api/", "/api/links/", "/api/users/", "/api/links?q=", "/api/links?tag=", "/api/links?owner=",
		"/api/links?cursor=",
	}
	for _, odd := range []string{
		"/", "//x", ".", "..", "../..", "a/../b", "%", "%2", "%zz", "%00", "%0d%0a", "%ff%fe", "\xff",
		"%ED%A0%80", "%2F", "%2e%2e", "%25", "%20", "?", "#", ";", "*", "'", "\\", "{code}",
		strings.Repeat("a", 8000), strings.Repeat("%CC%81", 1000),
	} {
		for _, prefix := range prefixes {
			if r := n.rawRequest("GET "+prefix+odd, "X-Api-Key: "+n.admin.key); r.status >= 500 {
				t.Errorf("%q: got %d: %s", r.request, r.status, r.body)
			}
		}
	}
	n.rawRequest("OPTIONS *").expect(405)
}

func TestNotFoundLimitAppliesToTheAddressThatTheProxySaw(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--trusted-proxies", "127.0.0.1/32,10.0.0.0/8", "--not-found-limit", "3/h")
	from := n.visitorFrom
	warm := n.admin.create(nil).Code
	cold := n.admin.create(nil).Code
	n.visit(warm).expect(302)

	for i := range 3 {
		from(fmt.Sprintf("198.51.100.%d, 203.0.113.7, 10.0.0.%[1]d", i)).get(fmt.Sprint("/guess", i)).expect(404)
		from(fmt.Sprint("2001:db8::", i+1)).get(fmt.Sprint("/guess", i)).expect(404)
	}
	for _, spent := range []string{
		"203.0.113.7", "192.0.2.1, 203.0.113.7", "127.0.0.1, 203.0.113.7", "2001:db8::ffff",
	} {
		from(spent).get("/guess").expect(429).expectRetryAfter()
		from(spent).get("/" + cold).expect(429)
		from(spent).get("/" + warm).expectRedirect(target)
	}
	from("203.0.113.7, 203.0.113.8").get("/guess").expect(404)
	from("2001:db8:0:1::1").get("/guess").expect(404)
	for range 5 {
		from("192.168.1.1").get("/guess").expect(404)
	}
}
