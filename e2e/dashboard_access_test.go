package e2e

import "testing"

func TestPublicFormNeedsTheAnonymousFlag(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "1/h")
	form := n.newBrowser().open("/").expectPath("/").submit("Shorten", formInput{"url": "ftp://shop.example"}).
		expectFieldError(422, "url", "http://")
	equal(t, "what was typed", form.inputValue("url"), "ftp://shop.example")
	made := form.submit("Shorten", formInput{"url": "shop.example/sale"}).expectOK()
	l := n.admin.getLink(n.admin.listCodes("")[0])
	equal(t, "the link", []string{l.ShortURL, l.URL, l.Owner}, []string{made.text(".copyable code"), target, ""})
	made.submit("Shorten", formInput{"url": target}).expect(429).expectRetryAfter()

	n.flags = nil
	n.restart()
	n.newBrowser().open("/").expectPath("/-/sign-in")
	n.newBrowser().open("/-/shorten").expectPath("/-/sign-in")
	made.submit("Shorten", formInput{"url": target}).expect(403)
}

func TestAPIDocsNameEveryRouteAndLoadNoResources(t *testing.T) {
	t.Parallel()
	page := startNode(t).newBrowser().open("/api/docs").expectOK()
	for _, route := range routes() {
		contains(t, "the routes", page.text("summary"), route.pattern+" ")
	}
	equal(t, "elements that load something", page.dom.Find("[src], link, script, object").Length(), 0)
	contains(t, "the policy", page.header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, a := range page.dom.Find(`a[href^="#"]`).EachIter() {
		id := a.AttrOr("href", "")[1:]
		equal(t, "elements with the ID "+id, page.dom.Find(`[id="`+id+`"]`).Length(), 1)
	}
}
