package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// withAndWithoutServer runs a test twice: beside a running server, and after that
// server has stopped. The test calls ensureServing before it sends any request.
func withAndWithoutServer(t *testing.T, test func(t *testing.T, n *node, ensureServing func())) {
	for name, stopped := range map[string]bool{"running": false, "stopped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startNode(t, append(countryFlags(), "--base-url", "https://sho.example", "--code-length", "9")...)
			n.admin.create(object{"alias": "old", "title": "Winter"})
			n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/old").
				expect(302)
			n.visit("old").expect(302)
			n.admin.awaitClicks("old", 2)
			if stopped {
				n.stop()
			}
			test(t, n, func() {
				if n.exited() {
					n.start()
				}
			})
		})
	}
}

func TestServerSeesTheLinksThatCommandsChange(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		code, _ := strings.CutPrefix(n.cli("shorten", "shop.example/sale").expectSuccess(), "https://sho.example/")
		equal(t, "the length of the code "+code, len(code), 9)
		l := jsonOutput[link](n.cli("shorten", target, "--json", "--alias", "docs/Café", "--title", "Sale",
			"--rules", `[{"if": {"country": ["DE"]}, "url": "`+thirdTarget+`"}]`))
		n.cli("links", "edit", l.Code, "--url", "other.example/page", "--rules", "").expectSuccess()
		n.cli("links", "disable", "old").expectSuccess()
		n.cli("links", "delete", code).expectSuccess()

		ensureServing()
		n.admin.expectFields(l.Code, object{"url": otherTarget, "title": "Sale", "rules": []object{}})
		equal(t, "the command's JSON beside the API's", jsonOutput[object](n.cli("links", "show", l.Code, "--json")),
			n.admin.linkFields(l.Code))
		n.awaitStatus(code, 404)
		n.awaitStatus("old", 404)
		n.cli("links", "enable", "old").expectSuccess()
		n.awaitStatus("old", 302)
	})
}

func TestCommandShowsTheClicksThatTheServerRecorded(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		contains(t, "a link's statistics", collapseSpace(n.cli("stats", "old").expectSuccess()),
			"Clicks 2 People 1 Bots 1 Visitors 1", "Referrers 1 news.example", "Browsers 1 Firefox")

		from := hoursFromNow(-48)
		to := hoursFromNow(48)
		got := jsonOutput[object](n.cli("stats", "old", "--json",
			"--from", from, "--to", to, "--interval", "week", "--tz", "Asia/Tokyo"))
		ensureServing()
		fromAPI := n.admin.get("/api/links/old/stats?interval=week&tz=Asia/Tokyo&from=" + from + "&to=" + to)
		equal(t, "the command's JSON beside the API's", got, decode[object](fromAPI.expect(200)))
	})
}

func TestServerSeesTheDomainsAndBlocksThatCommandsChange(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		n.cli("domains", "add", "go.example", "--root-url", otherTarget, "--not-found-url", thirdTarget).expectSuccess()
		n.cli("block", "shop.example").expectSuccess()

		ensureServing()
		n.awaitStatus("old", 404)
		n.visitorAt("go.example").get("/").expectRedirect(otherTarget)
		for command, path := range map[string]string{"domains": "/api/domains", "block": "/api/blocked-hosts"} {
			equal(t, "the command's JSON beside "+path, jsonOutput[object](n.cli(command, "list", "--json")),
				decode[object](n.admin.get(path).expect(200)))
		}
		n.cli("domains", "delete", "go.example").expectSuccess()
		n.cli("block", "remove", "shop.example").expectSuccess()
		n.awaitStatus("old", 302)
		n.admin.get("/api/domains/go.example").expectProblem(404)
	})
}

func TestCommandResetsAPassword(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		words := strings.Fields(n.cli("users", "reset-password").expectSuccess())
		replaced := words[len(words)-1]
		contains(t, "the link", replaced, "https://sho.example/-/set-password/")
		latest := jsonOutput[struct{ URL string }](n.cli("users", "reset-password", "admin", "--json")).URL
		ensureServing()
		n.newBrowser().open(replaced).expect(404)
		browser := n.newBrowser().setPassword(latest)

		n.cli("users", "reset-password", "--stdin").expectFailure("0 characters")
		equal(t, "signed in after a refused password", browser.signedIn(), true)
		args := slices.Concat([]string{"users", "reset-password", "--stdin"}, n.storage.flags())
		piped := exec.Command(atajoBinary(), args...)
		piped.Env = environment()
		piped.Stdin = strings.NewReader(nextPassword + "\r\n")
		must(t, piped.Run())
		equal(t, "signed in after a new password", browser.signedIn(), false)
		browser.signIn("admin", nextPassword).expectPath("/-/")
	})
}
