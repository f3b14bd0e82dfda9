package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// startOtherSite starts a server that allows every origin, and answers with the method, the URI and the header X-Test
// of each request. It returns its URL, whose host is not the nodes'.
func startOtherSite(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "*")
		w.Header().Set("Access-Control-Allow-Methods", "*")
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("X-Test"))
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}

func TestBrowserMakesAOneTimeLinkAndOpensItWithTheButton(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	site := startOtherSite(t)
	tab := openTab(t, "UTC")
	tab.setUpAdmin(n)
	typeLimitOfOne := func(alias string) {
		tab.do(fill("#url", site+"/voucher"), clickOn("More options"), fill("#alias", alias), clickOn("Access"),
			fill("#maxClicks", "1"))
		tab.await(`document.querySelector("[name=confirm]").checked`)
	}
	typeLimitOfOne("declined")
	tab.do(fill("#maxClicks", "0"))
	tab.await(`!document.querySelector("[name=confirm]").checked`)
	tab.do(fill("#maxClicks", "\b"), click("[name=confirm]"))
	tab.navigateBy(fill("#maxClicks", "\r"))
	n.admin.expectFields("declined", object{"maxClicks": 1.0, "confirm": false})

	typeLimitOfOne("once")
	tab.navigateBy(click("[name=forwardQuery]"), fill("#maxClicks", "\r"))
	tab.open("http://" + n.address + "/once?a=1#top")
	n.admin.expectFields("once", object{"clicksLeft": 1.0, "confirm": true})
	tab.navigateBy(clickOn("Open the link"))
	equal(t, "the address", tab.eval("location.href"), site+"/voucher?a=1#top")
	equal(t, "the target's page", tab.text("body"), "GET /voucher?a=1")
	n.admin.awaitClicks("once", 1)
}

func TestBrowserFetchesThroughAShortLinkFromAnotherOrigin(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	data := startOtherSite(t) + "/data"
	n.admin.create(object{"alias": "plain", "url": data})
	n.admin.create(object{"alias": "once", "url": data, "maxClicks": 1})
	n.admin.create(object{"alias": "gated", "url": data, "confirm": true})
	n.admin.create(object{"alias": "secret", "url": data, "password": "secret"})
	tab := openTab(t, "UTC")
	tab.allowFailedRequests()
	tab.open(startOtherSite(t))
	fetch := func(code, options string) string {
		const script = `fetch("http://%s/%s", %s).then((response) => response.text(), () => "blocked")`
		return strings.TrimSpace(tab.eval(fmt.Sprintf(script, n.address, code, options)))
	}

	equal(t, "a simple request", fetch("plain", `{}`), "GET /data")
	equal(t, "a request with a preflight", fetch("once", `{headers: {"X-Test": "sent"}}`), "GET /data sent")
	equal(t, "a confirmed visit", fetch("gated", `{method: "POST"}`), "GET /data")
	for _, code := range []string{"plain", "once", "gated"} {
		n.admin.awaitClicks(code, 1)
	}
	for _, code := range []string{"gated", "secret", "plain+"} {
		equal(t, "the page of "+code, fetch(code, `{}`), "blocked")
	}
	equal(t, "a request with credentials", fetch("plain", `{credentials: "include"}`), "blocked")
}

func TestBrowserDoesNotKeepAPermanentRedirectAndSendsNoPasswordOn(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	site := startOtherSite(t)
	tab := openTab(t, "UTC")
	for _, status := range []int{301, 308} {
		code := n.admin.create(object{"url": site + "/old", "redirectStatus": status}).Code
		for _, path := range []string{"/old", "/old", "/new"} {
			n.admin.edit(code, object{"url": site + path})
			tab.open("http://" + n.address + "/" + code)
			equal(t, "the target's page", tab.text("body"), "GET "+path)
		}
		n.admin.awaitClicks(code, 3)
	}

	n.admin.create(object{"alias": "hook", "url": site + "/hook", "redirectStatus": 307})
	const script = `fetch("http://%s/hook", {method: "PUT", body: "x".repeat(5e6)}).then((answer) => answer.text())`
	equal(t, "a large PUT", strings.TrimSpace(tab.eval(fmt.Sprintf(script, n.address))), "PUT /hook")
	n.admin.awaitClicks("hook", 1)

	for _, removesPassword := range []bool{false, true} {
		n.admin.edit("hook", object{"password": "secret"})
		tab.open("http://" + n.address + "/hook")
		if removesPassword {
			n.admin.edit("hook", object{"password": nil})
		}
		tab.navigateBy(fill("#password", "secret\r"))
		equal(t, "the target's page", tab.text("body"), "GET /hook")
	}
}
