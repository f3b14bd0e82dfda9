package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const staleNotice = ".notice.warning[role=status]"

// openLinkPage starts a node with the link "sale", and a tab in which the admin has opened that link's page.
func openLinkPage(t *testing.T) (browserTab, *node) {
	t.Helper()
	tab := openTab(t, "UTC")
	n := startNode(t)
	n.admin.create(object{"url": target, "alias": "sale"})
	tab.setUpAdmin(n)
	tab.open(tab.eval("location.origin") + "/-/links/sale")
	return tab, n
}

// visitSaleFrom visits the link "sale" as a person who comes from the given host.
func visitSaleFrom(n *node, referrer string) {
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://"+referrer+"/").get("/sale").expect(302)
}

// awaitRefresh waits until a refresh that starts after the call has finished.
func (tab browserTab) awaitRefresh() {
	tab.t.Helper()
	// Refreshes never overlap, so the first is done once the second has been requested.
	tab.eval(`{
		const send = window.fetch;
		window.fetches = 0;
		window.fetch = (...request) => {
			if (++window.fetches === 2) window.fetch = send;
			return send(...request);
		};
		"";
	}`)
	tab.await(`document.dispatchEvent(new Event("visibilitychange")) && window.fetches >= 2`)
}

func (tab browserTab) awaitNoStaleNotice() {
	tab.t.Helper()
	tab.await(fmt.Sprintf(`!document.querySelector(%q)`, staleNotice))
}

func TestBrowserRefreshesPartsThatAreInUse(t *testing.T) {
	t.Parallel()
	tab, n := openLinkPage(t)
	for i := range 12 {
		visitSaleFrom(n, fmt.Sprintf("site%02d.example", i))
	}
	tab.awaitText("#by-referrers summary", "4 more")

	tab.do(click("#by-referrers summary"))
	visitSaleFrom(n, "zzz.example")
	tab.awaitText("#by-referrers details[open]", "zzz.example")
	tab.awaitText("#by-browsers b", "13")
	equal(t, "the focus", tab.eval(`document.activeElement.textContent`), "5 more")

	tab.do(chromedp.MouseEvent("mouseMoved", 1, 1), chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.Home))
	tooltip := tab.text(".tip")
	visitSaleFrom(n, "zzz.example")
	const peopleInChart = `[...document.querySelectorAll(".column")]
		.reduce((sum, column) => sum + Number(column.ariaLabel.match(/(\d+) by people/)[1]), 0)`
	tab.await(peopleInChart + ` === 14`)
	equal(t, "the tooltip", tab.text(".tip"), tooltip)
	tab.await(`document.querySelector(".column").matches(".chosen")`)

	tab.do(chromedp.Focus(chromedp.CSS(`[formaction$="/disable"]`)))
	n.admin.edit("sale", object{"disabled": true, "url": otherTarget, "title": "Spring"})
	tab.awaitText(".summary .badge", "Disabled")
	contains(t, "the summary", tab.text(".summary"), otherTarget, "Spring", "14 clicks in all", "is disabled")
	equal(t, "the focus", tab.eval(`document.activeElement.textContent.trim()`), "Enable")
	tab.navigateBy(chromedp.KeyEvent("\r"))
	n.visit("sale").expectRedirect(otherTarget)
}

func TestBrowserRefreshSparesSelectedTextAndAPressedButton(t *testing.T) {
	t.Parallel()
	tab, n := openLinkPage(t)
	tab.eval(`getSelection().selectAllChildren(document.querySelector(".destinations dd")); ""`)
	n.admin.edit("sale", object{"url": otherTarget, "title": "Spring"})
	tab.awaitText("#link-name", "Spring")
	equal(t, "the selection", tab.eval(`getSelection().toString()`), target)
	tab.eval(`getSelection().removeAllRanges(); ""`)
	tab.awaitText(".destinations", otherTarget)

	middle := runInTab(tab, chromedp.Evaluate[[]float64](`((box) => [box.x + box.width / 2, box.y + box.height / 2])(
		document.querySelector('[formaction$="/disable"]').getBoundingClientRect())`))
	x, y := middle[0], middle[1]
	tab.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	n.admin.edit("sale", object{"disabled": true})
	tab.awaitRefresh()
	// Had the button become "Enable", releasing it would do the opposite of what the user pressed.
	tab.navigateBy(chromedp.MouseEvent("mouseReleased", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	n.visit("sale").expect(404)
}

func TestBrowserRefreshesAtOnceWhenItsTabBecomesVisible(t *testing.T) {
	t.Parallel()
	tab, n := openLinkPage(t)
	tab.awaitRefresh()
	// With no timer left, only the event can start a refresh.
	tab.eval(`window.setTimeout = () => 0; ""`)
	tab.awaitRefresh()
	n.admin.edit("sale", object{"title": "Spring"})
	tab.awaitRefresh()
	contains(t, "the heading", tab.text("#link-name"), "Spring")
}

func TestBrowserSaysThatTheSignInHasEnded(t *testing.T) {
	t.Parallel()
	tab, n := openLinkPage(t)
	page := tab.eval("location.href")
	// These requests share the tab's cookies, as those of another tab would.
	const signOut = `fetch("/-/sign-out", {
		method: "POST", body: new URLSearchParams(new FormData(document.querySelector(".top form"))),
	}).then(() => "")`
	signIn := fmt.Sprintf(`fetch("/-/sign-in", {
		method: "POST", body: new URLSearchParams({name: "admin", password: %q}),
	}).then(() => "")`, userPassword)

	tab.eval(signOut)
	tab.awaitText(staleNotice, "Your sign-in has ended")
	tab.eval(signIn)
	tab.awaitNoStaleNotice()
	tab.navigateBy(clickOn("Disable"))
	n.visit("sale").expect(404)

	tab.eval(signOut)
	tab.awaitText(staleNotice, "Your sign-in has ended")
	tab.navigateBy(clickOn("Sign in again"))
	tab.navigateBy(fill("#name", "admin"), fill("#password", userPassword+"\r"))
	equal(t, "the page after signing in", tab.eval("location.href"), page)
}

func TestBrowserSaysThatTheServerFailsOrTheLinkIsGone(t *testing.T) {
	t.Parallel()
	tab, n := openLinkPage(t)
	tab.allowFailedRequests()

	// The tab reaches the node through a proxy, which answers with the fault if there is one.
	var fault atomic.Pointer[http.HandlerFunc]
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handle := fault.Load(); handle != nil {
			(*handle)(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	// Cookies belong to a host name, on every port.
	tab.open(strings.Replace(proxy.URL, "127.0.0.1", tab.eval("location.hostname"), 1) + "/-/links/sale")

	for _, c := range []struct {
		fault http.HandlerFunc
		want  string
	}{
		{func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }, "The server answers with an error"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "The server does not answer"},
		{http.NotFound, "The server answers with an error"}, // A proxy's 404 does not mean that the link is gone.
	} {
		fault.Store(&c.fault)
		tab.awaitText(staleNotice, c.want)
		contains(t, "the notice", tab.text(staleNotice), "have not been updated since", "UTC")
		fault.Store(nil)
		tab.awaitNoStaleNotice()
	}

	hanging, resume := context.WithCancel(t.Context())
	fault.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-hanging.Done()
		forward.ServeHTTP(w, r)
	})))
	tab.awaitText(staleNotice, "The server does not answer")
	resume()
	tab.awaitNoStaleNotice()

	n.admin.delete(linkPath("sale")).expect(204)
	tab.awaitText(staleNotice, "This link has been deleted")
	equal(t, "actions are offered", tab.eval(`String(document.querySelector(".summary .actions").checkVisibility())`),
		"false")
}

func TestBrowserRefreshLeavesAnUnchangedPageAlone(t *testing.T) {
	t.Parallel()
	tab, _ := openLinkPage(t)
	tab.navigateBy(clickOn("Disable"))
	const mainHTML = `document.querySelector("main").innerHTML`
	before := tab.eval(mainHTML)
	contains(t, "the page, with its flash message and its forms' IDs", before, "Disabled ", `name="form"`)
	tab.awaitRefresh()
	equal(t, "the page after a refresh", tab.eval(mainHTML), before)
}
