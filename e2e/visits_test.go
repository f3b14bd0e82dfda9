package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// mixedCaseLink returns a generated code that has letters of both cases.
func mixedCaseLink(c client) string {
	for {
		if code := c.create(nil).Code; code != strings.ToLower(code) && code != strings.ToUpper(code) {
			return code
		}
	}
}

func TestVisitRedirectsUncachedAndOnlyGetIsAClick(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(nil).Code
	for _, method := range []string{"HEAD", "HEAD", "GET"} {
		r := n.visitor().do(method, "/"+code, nil)
		r.leadsTo(target)
		equal(t, "Cache-Control", r.header.Get("Cache-Control"), "no-store")
		equal(t, "Set-Cookie", r.header.Get("Set-Cookie"), "")
	}
	equal(t, "Allow", n.visitor().post("/"+code, nil).is(405).header.Get("Allow"), "GET, HEAD")
	n.restart()
	equal(t, "clicks", n.admin.link(code).Clicks, 1)
}

func TestNearMissesFindTheLink(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "Docs/Setup"})
	generated := mixedCaseLink(n.admin)
	for _, code := range []string{generated, "Docs/Setup", "docs/setup", "DOCS%2FSETUP"} {
		for _, tail := range []string{"", "/", ".", ",", ";", ":", "!", ")", "]", ").", "%29", "?utm_source=mail", "/?a=/b"} {
			n.visit(code + tail).leadsTo(target)
		}
		for _, tail := range []string{"x", "/x", "-", "_"} {
			n.visit(code + tail).is(404)
		}
	}
	n.visit("Docs").is(404)
	n.visit(strings.ToLower(generated)).is(404)
	n.visit(strings.ToUpper(generated)).is(404)
}

func TestExactCodeWinsOverAnAliasEvenWhenDeleted(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := mixedCaseLink(n.admin)
	alias := n.admin.create(object{"alias": strings.ToLower(code), "url": target + "/alias"})
	n.visit(alias.Code).leadsTo(alias.URL)
	n.visit(strings.ToUpper(code)).leadsTo(alias.URL)
	n.visit(code).leadsTo(target)

	n.admin.delete(linkPath(code)).is(204)
	n.visit(code).is(404)
	n.visit(code + ".").is(404)
	n.admin.delete(linkPath(code)).isProblem(404)
	n.visit(alias.Code).leadsTo(alias.URL)
}

func TestOneNotFoundPageServesEveryReason(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, alias := range []string{"expired", "disabled", "deleted"} {
		n.visit(n.admin.create(object{"alias": alias}).Code).is(302)
	}
	n.admin.edit("expired", object{"expiresAt": "2020-01-01T00:00:00Z"})
	n.admin.edit("disabled", object{"disabled": true})
	n.admin.delete(linkPath("deleted")).is(204)

	unknown := n.visit("unknown").is(404)
	unknown.header.Del("Date")
	contains(t, "Content-Type", unknown.header.Get("Content-Type"), "text/html")
	equal(t, "Cache-Control", unknown.header.Get("Cache-Control"), "no-store")
	for _, code := range []string{"expired", "disabled", "deleted"} {
		r := n.visit(code).is(404)
		r.header.Del("Date")
		equal(t, "the page for "+code, r.body, unknown.body)
		equal(t, "the headers for "+code, r.header, unknown.header)
	}
}

func TestLinkExpiresOnTimeFromAWarmCache(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(nil).Code
	expiry := *n.admin.edit(code, object{"expiresAt": time.Now().Add(1500 * time.Millisecond)}).ExpiresAt
	eventually(t, "the link expires", func() bool {
		sent := time.Now()
		r := n.visit(code)
		if r.status == 302 && sent.After(expiry) || r.status != 302 && time.Now().Before(expiry) {
			t.Fatalf("got %d, %v after the expiry", r.status, sent.Sub(expiry))
		}
		return r.status == 404
	})
	equal(t, "the status", n.admin.link(code).Status, "expired")

	n.admin.edit(code, object{"expiresAt": nil})
	n.visit(code).leadsTo(target)
}

func TestChangesReachEverySpellingAtOnce(t *testing.T) {
	t.Parallel()
	n := start(t)
	expect := func(status int) {
		t.Helper()
		for _, spelling := range []string{"Caf%C3%A9", "caf%c3%a9", "CAF%C3%89", "cafe%CC%81", "Caf%C3%A9/", "CAF%C3%89)."} {
			n.visit(spelling).is(status)
		}
	}
	expect(404)
	n.admin.create(object{"alias": "Café"})
	expect(302)
	equal(t, "the status", n.admin.edit("Café", object{"disabled": true}).Status, "disabled")
	expect(404)
	n.admin.edit("Café", object{"disabled": false})
	expect(302)
	n.admin.delete(linkPath("Café")).is(204)
	expect(404)
}

func TestSixteenKiBOfHeadersWork(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(nil).Code
	cookie := strings.Repeat("c", 16<<10)
	n.visitor().with("Cookie", cookie).get("/" + code).leadsTo(target)
	n.admin.with("Cookie", cookie).get("/api/me").is(200)
	n.raw("GET /"+code, "Cookie: "+cookie+cookie).is(431)
}

func TestOddPathsAreNeverAServerError(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, odd := range []string{
		"/", "//x", ".", "..", "../..", "a/../b", "%", "%2", "%zz", "%00", "%0d%0a", "%ff%fe", "\xff", "%ED%A0%80", "%2F", "%2e%2e",
		"%25", "%20", "?", "#", ";", "*", "'", "\\", "{code}", strings.Repeat("a", 8000), strings.Repeat("%CC%81", 1000),
	} {
		for _, prefix := range []string{"/", "/-/", "/api/", "/api/links/", "/api/users/", "/api/links?q=", "/api/links?tag=", "/api/links?owner=", "/api/links?cursor="} {
			if r := n.raw("GET "+prefix+odd, "X-Api-Key: "+n.admin.key); r.status >= 500 {
				t.Errorf("%q: got %d: %s", r.request, r.status, r.body)
			}
		}
	}
	n.raw("OPTIONS *").is(405)
}

func TestNotFoundBudgetBelongsToTheAddressThatTheProxySaw(t *testing.T) {
	t.Parallel()
	n := start(t, "--trusted-proxies", "127.0.0.1/32,10.0.0.0/8", "--not-found-limit", "3/h")
	from := func(chain string) client { return n.visitor().with("X-Forwarded-For", chain) }
	warm, cold := n.admin.create(nil).Code, n.admin.create(nil).Code
	n.visit(warm).is(302)

	for i := range 3 {
		from(fmt.Sprintf("198.51.100.%d, 203.0.113.7, 10.0.0.%[1]d", i)).get(fmt.Sprint("/guess", i)).is(404)
		from(fmt.Sprint("2001:db8::", i+1)).get(fmt.Sprint("/guess", i)).is(404)
	}
	for _, spent := range []string{"203.0.113.7", "192.0.2.1, 203.0.113.7", "127.0.0.1, 203.0.113.7", "2001:db8::ffff"} {
		from(spent).get("/guess").is(429).asksToRetry()
		from(spent).get("/" + cold).is(429)
		from(spent).get("/" + warm).leadsTo(target)
	}
	from("203.0.113.7, 203.0.113.8").get("/guess").is(404)
	from("2001:db8:0:1::1").get("/guess").is(404)
	for range 5 {
		from("192.168.1.1").get("/guess").is(404)
	}
}
