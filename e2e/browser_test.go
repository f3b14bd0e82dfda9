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

// serveHTML starts a web server that answers every request with the same page, and returns its URL.
func serveHTML(t *testing.T, html string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestBrowserGoesFromTheFirstStartToSigningOut(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	shop := serveHTML(t, "<h1>The shop</h1>")
	tab.setUpAdmin(n)
	contains(t, "the first page", tab.text("main"), "Your password is set", "No links yet")

	tab.await(`document.activeElement.name === "url"`)
	tab.navigateBy(chromedp.KeyEvent(shop + "/sale\r"))
	l := n.admin.getLink(n.admin.listCodes("")[0])
	tab.do(clickOn("Copy"))
	tab.awaitText(".fresh button", "Copied")
	equal(t, "the clipboard", tab.clipboard(), l.ShortURL)

	list := tab.eval("location.href")
	tab.open(l.ShortURL)
	equal(t, "where the visit ends", tab.eval("location.href")+" "+tab.text("h1"), shop+"/sale The shop")
	tab.open(list)
	tab.awaitText(".links .count", "1 click ")

	tab.navigateBy(click(".links .short"))
	tab.await(`document.querySelector(".qr img").naturalWidth > 0`)
	tab.eval(`window.stayed = "yes"`)
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/today").get("/" + l.Code).
		expect(302)
	tab.awaitText("#clicks", "2")
	tab.awaitText("#breakdowns", "news.example")
	equal(t, "the page stayed loaded", tab.eval(`String(window.stayed)`), "yes")

	// The two clicks may fall on either side of midnight, so a column has one or both.
	const column = `document.querySelector(".column:has(.people)")`
	tab.hover(column)
	tab.await(`/\n[12] by people\n0 by bots$/.test(document.querySelector(".tip").textContent)`)
	tab.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.Home))
	tab.awaitText(".tip", "\n0 by people")

	tab.navigateBy(clickOn("Edit"))
	tab.navigateBy(fill("#title", "Spring sale"), fill("#url", kb.End+"/spring\r"))
	contains(t, "the link's page", tab.text("main"), "Saved", "Spring sale")
	n.visit(l.Code).expectRedirect(shop + "/sale/spring")

	tab.navigateBy(clickOn("Disable"))
	equal(t, "the badge", tab.text(".summary .badge"), "Disabled")
	n.visit(l.Code).expect(404)

	tab.navigateBy(clickOn("Sign out"))
	contains(t, "the last page", tab.text("main"), "You are signed out")
	tab.open(list)
	equal(t, "the page after signing out", tab.eval("location.pathname"), "/-/sign-in")
	tab.navigateBy(fill("#name", "admin"), fill("#password", userPassword+"\r"))
	equal(t, "the page after signing in again", tab.eval("location.href"), list)
}

func TestBrowserTakesTimesInTheViewersZoneAndAddsRows(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "America/St_Johns")
	n := startNode(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	tab.setUpAdmin(n)
	tab.do(
		fill("#url", "shop.example/sale"),
		clickOn("More options"),
		fill("#alias", "sale"),
		fill("#expiresAt", "07012099"+kb.ArrowRight+"0930P"), // 1 July 2099, 9:30 PM.
		clickOn("Rules"),
		fill(`[name="rules[0].if.country"]`, "DE"),
		fill(`[name="rules[0].url"]`, otherTarget),
		clickOn("Add a rule"),
	)
	tab.navigateBy(chromedp.KeyEvent("FR"), fill(`[name="rules[1].url"]`, thirdTarget+"\r"))

	equal(t, "the expiry", n.admin.getLink("sale").ExpiresAt, new(time.Date(2099, 7, 2, 0, 0, 0, 0, time.UTC)))
	equal(t, "the rules", n.admin.linkField("sale", "rules"),
		asJSON(t, []object{rule("country", "DE", otherTarget), rule("country", "FR", thirdTarget)}))
	tab.navigateBy(click(".links .short"))
	contains(t, "the link's page", tab.text("main"), "Until 1 Jul 2099, 21:30", "Times are in America/St_Johns")
	tab.navigateBy(clickOn("Edit"))
	equal(t, "the expiry in the form", tab.eval(`document.querySelector("#expiresAt").value`), "2099-07-01T21:30")
}

func TestBrowserShowsMarkupAsTextOnEveryPage(t *testing.T) {
	t.Parallel()
	markup := func(place string) string { return `'"></title></select><img id=injected src=/` + place + `>&amp;` }
	tab := openTab(t, "UTC")
	n := startNode(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	member := n.newMember(markup("user"))
	n.admin.post("/api/keys", object{"name": markup("key"), "scope": "read"}).expect(201)
	l := member.create(object{
		"title": markup("title"), "tags": []string{markup("tag")}, "url": target + "?" + markup("target"),
		"rules": []object{rule("country", "DE", otherTarget+"#"+markup("rule"))},
	})
	// An alias cannot contain markup, but an import keeps any code, so the test writes one to the database.
	member.post("/api/links", object{"url": target, "alias": markup("code")}).expectProblem(422)
	code := markup("code")
	const setCode = `UPDATE links SET kind = 3, key = '%s', code = '%[1]s' WHERE code = '%s'`
	n.storage.exec(fmt.Sprintf(setCode, strings.ReplaceAll(code, "'", "''"), l.Code))
	for _, prefix := range []string{"", "https://", "https://news.example/"} {
		referrer := prefix + markup("referrer")
		n.visitor().with("User-Agent", linuxFirefox).with("Referer", referrer).get("/" + url.PathEscape(code)).
			expect(302)
	}
	n.visitor().with("User-Agent", markup("agent")+"bot/1.0").get("/" + url.PathEscape(code)).expect(302)
	n.admin.awaitClicks(code, 4)

	tab.setUpAdmin(n)
	base := tab.eval("location.origin")
	page := "/-/links/" + url.PathEscape(code)
	expectShownAsText := func(texts ...string) {
		t.Helper()
		address := tab.eval("location.href")
		equal(t, "injected into "+address, tab.eval(`document.querySelector("#injected")?.outerHTML ?? ""`), "")
		shown := tab.eval(`document.body.textContent + [...document.querySelectorAll("input")].map((e) => e.value)`)
		contains(t, address, shown, texts...)
	}
	user := url.QueryEscape(markup("user"))
	tag := url.QueryEscape(markup("tag"))
	for path, texts := range map[string][]string{
		"/-/":                                  {code, markup("title"), markup("tag"), markup("user")},
		"/-/?tag=" + tag + "&owner=" + user:    {code, "Only the links of " + markup("user")},
		"/-/?q=" + tag:                         {code},
		"/-/?created=" + url.QueryEscape(code): {"Everybody else"},
		page: {
			code, markup("title"), markup("tag"), markup("user"), "news.example", "(unknown)",
		},
		page + "/edit":                   {code, markup("title"), markup("tag")},
		"/-/overview":                    {code, markup("title"), "news.example"},
		"/-/overview?owner=" + user:      {code, markup("user")},
		"/-/keys":                        {markup("key")},
		"/-/users":                       {markup("user")},
		"/" + url.PathEscape(code) + "+": {"shop.example"},
	} {
		tab.open(base + path)
		expectShownAsText(texts...)
	}

	// Markup must also stay text in the script's live refresh, in notices and on confirmation pages.
	tab.open(base + "/-/overview")
	n.visit(url.PathEscape(code)).expect(302)
	tab.awaitText("#clicks", "5")
	expectShownAsText(code, markup("title"))
	tab.open(base + page)
	tab.navigateBy(clickOn("Disable"))
	contains(t, "the notice", tab.text(".notice"), code)
	expectShownAsText()
	tab.navigateBy(clickOn("Delete"))
	expectShownAsText(code)
	tab.open(base + "/-/users")
	tab.navigateBy(click(".entries li:last-child summary"), clickOn("Reset the password"))
	expectShownAsText("Reset the password of " + markup("user"))
	tab.navigateBy(clickOn("Reset the password"))
	expectShownAsText("Send this link to " + markup("user"))

	tab.open(tab.text(".copyable code"))
	expectShownAsText(markup("user"))
	tab.navigateBy(fill("#password", userPassword+"\r"))
	tab.open(base + "/-/password")
	equal(t, "who is signed in", tab.text(".who"), markup("user"))
	expectShownAsText()
}

func TestBrowserLoadsNoResourcesForTheAPIDocs(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	tab.open("http://" + n.address + "/api/docs")
	styled := tab.eval(`String(document.styleSheets[0]?.cssRules.length > 0)`)
	equal(t, "the page has its style", styled, "true")
	const listResources = `performance.getEntriesByType("resource")
		.map((r) => r.name).filter((url) => !url.endsWith("/favicon.ico")).join()`
	equal(t, "what else it loaded", tab.eval(listResources), "")
}
