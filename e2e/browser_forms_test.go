package e2e

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// slowNetworkTo starts a proxy that holds each of a node's responses back for 200 ms, and returns its URL.
func slowNetworkTo(t *testing.T, n *node) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.address})
	proxy.ErrorLog = log.New(t.Output(), "", 0)
	proxy.ModifyResponse = func(*http.Response) error {
		time.Sleep(200 * time.Millisecond)
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

// clickTwice presses a button, and presses it again while the form is on its way. The two clicks are separate ones,
// which the page's script lets through.
func (tab browserTab) clickTwice(label string) {
	tab.t.Helper()
	tab.eval(fmt.Sprintf(`(() => {
		window.isOldPage = "yes";
		const button = [...document.querySelectorAll("button")].find((e) => e.textContent.trim() === %q);
		setTimeout(() => button.click());
		setTimeout(() => button.click(), 100);
		return "";
	})()`, label))
	tab.await(`!window.isOldPage && document.readyState === "complete"`)
}

func (tab browserTab) goBack() {
	tab.t.Helper()
	tab.eval(`String(history.back())`)
}

// endSessions makes every session of a node expire.
func (n *node) endSessions() { n.storage.exec(`UPDATE passes SET expires_at = 1000`) }

func (tab browserTab) signInAsAdmin() {
	tab.t.Helper()
	tab.navigateBy(fill("#name", "admin"), fill("#password", userPassword+"\r"))
}

func TestBrowserDoubleClickOnASlowNetworkActsOnce(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	base := slowNetworkTo(t, n)

	tab.open(base + n.setPasswordPath())
	tab.do(fill("#password", userPassword))
	tab.clickTwice("Save and sign in")
	contains(t, "the first page", tab.text("main"), "Your password is set")

	tab.do(fill("#url", target), clickOn("More options"), fill("#alias", "sale"))
	tab.clickTwice("Shorten")
	contains(t, "the new link", tab.text(".fresh"), "/sale")
	tab.do(fill("#url", otherTarget))
	tab.clickTwice("Shorten")
	equal(t, "the number of links", len(n.admin.listCodes("")), 2)

	tab.open(base + "/-/keys")
	tab.do(fill("#name", "Reports"))
	tab.clickTwice("Make the key")
	n.withKey(tab.text(".copyable code")).get("/api/links").expect(200)
	equal(t, "the keys named Reports", strings.Count(tab.text(".entries"), "Reports"), 1)

	tab.open(base + "/-/users")
	tab.do(fill("#name", "ana"))
	tab.clickTwice("Add the user")
	equal(t, "the invitation works", n.newBrowser().setPassword(tab.text(".copyable code")).signedIn(), true)

	tab.open(base + "/-/links/sale/delete")
	tab.clickTwice("Delete the link")
	contains(t, "the page after deleting", tab.text("main"), "Deleted")
}

func TestBrowserReloadsAndReturnsToThePublicFormsResult(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t, "--anonymous")
	tab.open("http://" + n.address + "/")
	tab.navigateBy(fill("#url", target+"\r"))
	shortURL := tab.text(".copyable code")

	tab.navigateBy(chromedp.Reload())
	equal(t, "the result after reloading", tab.text(".copyable code"), shortURL)
	tab.navigateBy(clickOn("See where it leads"))
	contains(t, "the preview", tab.text("main"), target)
	tab.goBack()
	tab.awaitText(".copyable code", shortURL)
	equal(t, "the number of links", len(n.admin.listCodes("")), 1)
}

func TestBrowserGivesASignedInUserTheLinkFromTheFrontPage(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t, "--anonymous")
	tab.setUpAdmin(n)
	tab.open(tab.eval("location.origin"))
	tab.navigateBy(fill("#url", target+"\r"))
	equal(t, "the owner", n.admin.linkField(n.admin.listCodes("")[0], "owner"), any("admin"))
}

func TestBrowserKeepsInputAndAsksToSignInWhenTheSessionEnds(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	tab.allowFailedRequests()
	n := startNode(t)
	tab.setUpAdmin(n)
	tab.do(fill("#url", target), clickOn("More options"), fill("#alias", "sale"), fill("#title", "Spring"))
	n.endSessions()
	tab.navigateBy(clickOn("Shorten"))
	tab.navigateBy(chromedp.Reload())
	tab.signInAsAdmin()
	tab.navigateBy(chromedp.Reload())
	tab.navigateBy(clickOn("Shorten"))
	n.admin.expectFields("sale", object{"url": target, "title": "Spring"})

	path := filepath.Join(t.TempDir(), "links.csv")
	must(t, os.WriteFile(path, []byte("code,url\nlarge,"+target+strings.Repeat("\n", 2<<20)), 0o600))
	chooseFile := chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path})
	tab.navigateBy(clickOn("Import and export"))
	n.endSessions()
	tab.navigateBy(chooseFile, click("form[enctype] .primary"))
	tab.signInAsAdmin()
	contains(t, "the import form", tab.text("main"), "The file must be chosen again")
	tab.navigateBy(chooseFile, click("form[enctype] .primary"))
	n.visit("large").expectRedirect(target)
}

func TestBrowserShowsAHalfFilledDateInAClosedSection(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	tab.setUpAdmin(n)
	home := tab.eval("location.href")
	for _, withoutScript := range []bool{false, true} {
		params := emulation.SetScriptExecutionDisabledParams{Value: withoutScript}
		_, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled, params)
		must(t, err)
		tab.open(home)
		tab.do(clickOn("More options"), clickOn("Access"), fill("#startsAt", "0701"))
		tab.do(clickOn("Access"), clickOn("More options"), fill("#url", target+"\r"))
		// The browser shows its message at the input that it focuses.
		tab.await(`document.activeElement.name === "startsAt" && document.activeElement.checkVisibility()`)
	}
	equal(t, "the number of links", len(n.admin.listCodes("")), 0)
}

func TestDashboardAnswersABodyThatIsTooLargeWithAPage(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	cookie := n.setUpAdmin().sessionCookie().String()
	overOneMiB := strings.Repeat("x", 2<<20)
	for _, c := range []struct {
		path, cookie, body string
		status             int
		says               string
	}{
		{"/-/transfer", "", overOneMiB, 403, "Your sign-in has ended"},
		{"/-/transfer", cookie, strings.Repeat(overOneMiB, 33), 413, "over 64 MiB"},
		{"/-/", cookie, overOneMiB, 413, "over 1 MiB"},
	} {
		sender := n.visitor().with("Cookie", c.cookie).with("Content-Type", "multipart/form-data; boundary=b")
		contains(t, c.path, sender.post(c.path, c.body).expect(c.status).body, "<!doctype html>", c.says)
	}
}
