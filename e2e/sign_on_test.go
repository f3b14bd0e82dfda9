package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"atajo/internal/testutil/oidctest"
)

// The server is at localhost and the provider at 127.0.0.1, which are different sites to a browser.
func TestBrowserLinksAnAccountAndSignsInAtAProviderOnAnotherSite(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	tab.allowFailedRequests()
	provider := oidctest.Start(t)
	n := startNode(t, append(provider.Flags(), "--oidc-allow=work.example")...)
	tab.setUpAdmin(n)
	tab.do(chromedp.EmulateViewport(360, 740))
	base := tab.eval("location.origin")
	contains(t, "the server's address", base, "http://localhost:")
	checkLayout := func() {
		t.Helper()
		equal(t, "the problems of "+tab.eval("location.pathname"), tab.eval(layoutProblems), "")
	}
	approve := func(person oidctest.Person) {
		t.Helper()
		tab.await(`location.hostname === "127.0.0.1" && document.readyState === "complete"`)
		provider.QueueUser(person)
		tab.navigateBy(clickOn("Approve"))
		checkLayout()
	}
	signOn := func(person oidctest.Person) {
		t.Helper()
		tab.navigateBy(click(`[title="Sign out"]`))
		tab.open(base + "/-/overview?range=24h")
		checkLayout()
		tab.do(clickOn("Sign in with single sign-on"))
		approve(person)
	}

	boss := oidctest.Employee(strings.Repeat("w", 60))
	tab.open(base + "/-/password")
	checkLayout()
	tab.do(fill("#confirmation", userPassword+"\r"))
	approve(boss)
	contains(t, "the page", tab.text("main"), "Your account is linked")
	signOn(boss)
	equal(t, "the user", tab.text(".who"), "admin")
	tab.open(base + "/-/users")
	checkLayout()

	signOn(oidctest.Employee("ana"))
	equal(t, "the user and the page", tab.text(".who")+" "+tab.eval("location.href"),
		"ana "+base+"/-/overview?range=24h")
	tab.open(base + "/-/")
	tab.navigateBy(fill("#url", target+"\r"))
	equal(t, "the number of ana's links", len(n.admin.listCodes("owner=ana")), 1)

	signOn(oidctest.Employee("ben").With("email", "ben@home.example"))
	contains(t, "the page", tab.text("main"), "Single sign-on failed", "ben@home.example")
}

func TestServerBelievesTheUserHeaderOfANamedProxyOnlyInTheDashboard(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--auth-header=remote-user", "--trusted-proxies=192.0.2.1")
	equal(t, "signed in from a peer that is not named", n.newBrowser().with("Remote-User", "ana").signedIn(), false)

	n.restart("--trusted-proxies=127.0.0.1")
	n.newBrowser().with("Remote-User", "ana").open("/-/").submit("Shorten", formInput{"url": target}).expectOK()
	equal(t, "the number of ana's links", len(n.admin.listCodes("owner=ana")), 1)
	n.visitor().with("Remote-User", "ana").get("/api/links").expect(401)
	n.rawRequest("GET /-/", "Remote-User: ana", "remote-user: ana").expect(403)
}

func TestDoctorChecksTheOpenIDProvider(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t)
	n := startNode(t)
	doctor := func(flags ...string) string {
		p := n.cli(slices.Concat([]string{"doctor", "--oidc-allow=staff"}, provider.Flags(), flags)...)
		p.wait()
		return collapseSpace(firstGroup(`(?m)^(\w+ +sign-on .*)`, p.stdout.String()))
	}
	contains(t, "the check", doctor(), "ok sign-on", "openid profile email groups", "/-/oidc/callback")
	contains(t, "the check", doctor("--oidc-client-secret=wrong"), "mend sign-on", "rejects the client")
	contains(t, "the check", doctor("--oidc-issuer="+provider.Issuer()+"/"), "mend sign-on", "must be exactly that")
	provider.SetDown(mockoidc.DiscoveryEndpoint, true)
	contains(t, "the check", doctor(), "mend sign-on", "503")
}
