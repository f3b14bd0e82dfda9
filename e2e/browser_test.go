package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// serveHTML returns the URL of another site, all of whose pages are the same.
func serveHTML(t *testing.T, html string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestBrowserGoesFromTheFirstStartToSigningOut(t *testing.T) {
	t.Parallel()
	b, n, shop := openTab(t, "UTC"), start(t), serveHTML(t, "<h1>The shop</h1>")
	b.signInFirst(n)
	contains(t, "the first page", b.text("main"), "Your password is set", "No links yet")

	b.await(`document.activeElement.name === "url"`)
	b.leave(chromedp.KeyEvent(shop + "/sale\r"))
	l := n.admin.link(n.admin.codes("")[0])
	b.do(clickOn("Copy"))
	b.awaitText(".fresh button", "Copied")
	equal(t, "the clipboard", b.clipboard(), l.ShortURL)

	list := b.eval("location.href")
	b.open(l.ShortURL)
	equal(t, "where the visit ends", b.eval("location.href")+" "+b.text("h1"), shop+"/sale The shop")
	b.open(list)
	b.awaitText(".links .count", "1 clicks")

	b.leave(click(".links .short"))
	b.await(`document.querySelector(".qr img").naturalWidth > 0`)
	b.eval(`window.stayed = "yes"`)
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/today").get("/" + l.Code).is(302)
	b.awaitText("#clicks", "2")
	b.awaitText("#breakdowns", "news.example")
	equal(t, "the page stayed loaded", b.eval(`String(window.stayed)`), "yes")

	// The two clicks may lie on both sides of midnight.
	const column = `document.querySelector(".column:has(.people)")`
	b.hover(column)
	b.await(`/\n[12] by people\n0 by bots$/.test(document.querySelector(".tip").textContent)`)
	b.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.Home))
	b.awaitText(".tip", "\n0 by people")

	b.leave(clickOn("Edit"))
	b.leave(fill("#title", "Spring sale"), fill("#url", kb.End+"/spring\r"))
	contains(t, "the link's page", b.text("main"), "Saved.", "Spring sale")
	n.visit(l.Code).leadsTo(shop + "/sale/spring")

	b.leave(clickOn("Disable"))
	equal(t, "the badge", b.text(".summary .badge"), "Disabled")
	n.visit(l.Code).is(404)

	b.leave(clickOn("Sign out"))
	contains(t, "the last page", b.text("main"), "You are signed out")
	b.open(list)
	equal(t, "the page after signing out", b.eval("location.pathname"), "/-/sign-in")
	b.leave(fill("#name", "admin"), fill("#password", userPassword+"\r"))
	equal(t, "the page after signing in again", b.eval("location.href"), list)
}

func TestBrowserTakesTimesInTheViewersZoneAndAddsRows(t *testing.T) {
	t.Parallel()
	b, n := openTab(t, "America/St_Johns"), start(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	b.signInFirst(n)
	b.do(fill("#url", "shop.example/sale"), clickOn("More options"), fill("#alias", "sale"),
		fill("#expiresAt", "07012099"+kb.ArrowRight+"0930P"),
		clickOn("Rules"), fill(`[name="rules[0].if.country"]`, "DE"), fill(`[name="rules[0].url"]`, elsewhere), clickOn("Add a rule"))
	b.leave(chromedp.KeyEvent("FR"), fill(`[name="rules[1].url"]`, third+"\r"))

	equal(t, "the expiry", n.admin.link("sale").ExpiresAt, new(time.Date(2099, 7, 2, 0, 0, 0, 0, time.UTC)))
	equal(t, "the rules", n.admin.field("sale", "rules"), asJSON(t, []object{rule("country", "DE", elsewhere), rule("country", "FR", third)}))
	b.leave(click(".links .short"))
	contains(t, "the link's page", b.text("main"), "Until 1 Jul 2099, 21:30", "Times are in America/St_Johns")
	b.leave(clickOn("Edit"))
	equal(t, "the expiry in the form", b.eval(`document.querySelector("#expiresAt").value`), "2099-07-01T21:30")
}

func TestBrowserShowsMarkupAsTextOnEveryPage(t *testing.T) {
	t.Parallel()
	markup := func(place string) string { return `'"></title></select><img id=injected src=/` + place + `>&amp;` }
	b, n := openTab(t, "UTC"), start(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	member := n.member(markup("user"))
	n.admin.post("/api/keys", object{"name": markup("key"), "scope": "read"}).is(201)
	l := member.create(object{
		"title": markup("title"), "tags": []string{markup("tag")}, "url": target + "?" + markup("target"),
		"rules": []object{rule("country", "DE", elsewhere+"#"+markup("rule"))},
	})
	// No alias takes markup, but an import keeps any code.
	member.post("/api/links", object{"url": target, "alias": markup("code")}).isProblem(422)
	code := markup("code")
	n.storage.exec(fmt.Sprintf(`UPDATE links SET kind = 3, key = '%s', code = '%[1]s' WHERE code = '%s'`, strings.ReplaceAll(code, "'", "''"), l.Code))
	for _, referrer := range []string{markup("referrer"), "https://" + markup("referrer"), "https://news.example/" + markup("referrer")} {
		n.visitor().with("User-Agent", linuxFirefox).with("Referer", referrer).get("/" + url.PathEscape(code)).is(302)
	}
	n.visitor().with("User-Agent", markup("agent")+"bot/1.0").get("/" + url.PathEscape(code)).is(302)
	n.admin.awaitClicks(code, 4)

	b.signInFirst(n)
	base, page := b.eval("location.origin"), "/-/links/"+url.PathEscape(code)
	shows := func(texts ...string) {
		t.Helper()
		equal(t, "injected into "+b.eval("location.href"), b.eval(`document.querySelector("#injected")?.outerHTML ?? ""`), "")
		contains(t, b.eval("location.href"), b.eval(`document.body.textContent + [...document.querySelectorAll("input")].map((e) => e.value)`), texts...)
	}
	user, tag := url.QueryEscape(markup("user")), url.QueryEscape(markup("tag"))
	for path, texts := range map[string][]string{
		"/-/":                                  {code, markup("title"), markup("tag"), markup("user")},
		"/-/?tag=" + tag + "&owner=" + user:    {code, "Only the links of " + markup("user")},
		"/-/?q=" + tag:                         {code},
		"/-/?created=" + url.QueryEscape(code): {"Leads to"},
		page:                                   {code, markup("title"), markup("tag"), markup("user"), "news.example", "(unknown)"},
		page + "/edit":                         {code, markup("title"), markup("tag")},
		"/-/overview":                          {code, markup("title"), "news.example"},
		"/-/overview?owner=" + user:            {code, markup("user")},
		"/-/keys":                              {markup("key")},
		"/-/users":                             {markup("user")},
		"/" + url.PathEscape(code) + "+":       {"shop.example"},
	} {
		b.open(base + path)
		shows(texts...)
	}

	// The script's own refresh, a notice, and the questions before a change.
	b.open(base + "/-/overview")
	n.visit(url.PathEscape(code)).is(302)
	b.awaitText("#clicks", "5")
	shows(code, markup("title"))
	b.open(base + page)
	b.leave(clickOn("Disable"))
	contains(t, "the notice", b.text(".notice"), code)
	shows()
	b.leave(clickOn("Delete"))
	shows(code)
	b.open(base + "/-/users")
	b.leave(click(".entries li:last-child summary"), clickOn("Reset the password"))
	shows("Reset the password of " + markup("user"))
	b.leave(clickOn("Reset the password"))
	shows("Send this link to " + markup("user"))

	b.open(b.text(".copyable code"))
	shows(markup("user"))
	b.leave(fill("#password", userPassword+"\r"))
	b.open(base + "/-/password")
	equal(t, "who is signed in", b.text(".who"), markup("user"))
	shows()
}

func TestBrowserLoadsNothingBesidesTheAPIsPage(t *testing.T) {
	t.Parallel()
	b, n := openTab(t, "UTC"), start(t)
	b.open("http://" + n.address + "/api/docs")
	equal(t, "the page has its style", b.eval(`String(document.styleSheets[0]?.cssRules.length > 0)`), "true")
	equal(t, "what else it loaded", b.eval(`performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.endsWith("/favicon.ico")).join()`), "")
}
