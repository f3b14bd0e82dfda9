package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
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

func TestCommandsMakeListAndChangeLinks(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		code, _ := strings.CutPrefix(n.cli("shorten", "shop.example/sale").expectSuccess(), "https://sho.example/")
		equal(t, "the length of the code "+code, len(code), 9)
		equal(t, "the reused link", jsonOutput[link](n.cli("shorten", target, "--reuse", "--json")).URL, target)

		n.cli("users", "create", "ana").expectSuccess()
		begun := time.Now().Truncate(time.Second)
		l := jsonOutput[link](n.cli("shorten", target, "--json",
			"--alias", "docs/Café",
			"--owner", "ana",
			"--title", "Sale",
			"--tags", "a,b",
			"--expires", "7d",
			"--starts", "2020-01-01T00:00:00Z",
			"--max-clicks", "5",
			"--expired-url", thirdTarget,
			"--password", "secret",
			"--forward-query",
			"--rules", `[{"if": {"country": ["DE"]}, "url": "`+otherTarget+`"}]`,
			"--split", `[{"url": "`+thirdTarget+`", "weight": 7}]`,
		))
		if made := l.ExpiresAt.Add(-7 * 24 * time.Hour); made.Before(begun) || made.After(time.Now()) {
			t.Errorf("7d from %v became %v", begun, l.ExpiresAt)
		}
		contains(t, "the link", collapseSpace(n.cli("links", "show", l.ShortURL).expectSuccess()),
			"Title Sale", "Tags a, b", "Owner ana", "Starts 20", "Click limit 5", "When expired "+thirdTarget,
			"Password yes", "Forward query yes", "[DE] to "+otherTarget, "Split 7 to "+thirdTarget)

		contains(t, "the table", collapseSpace(n.cli("links").expectSuccess()),
			"SHORT URL CLICKS STATUS", "https://sho.example/old 2 active", l.ShortURL)
		firstByFilter := map[string]string{
			"--tag=b":         l.Code,
			"--owner=ana":     l.Code,
			"--search=winter": "old",
			"--sort=clicks":   "old",
		}
		for filter, want := range firstByFilter {
			listed := jsonOutput[listPage[link]](n.cli("links", "list", filter, "--json"))
			equal(t, "the first link with "+filter, listed.Items[0].Code, want)
		}
		first := n.cli("links", "list", "--limit", "2")
		_, cursor, _ := strings.Cut(strings.TrimSpace(first.stderr.String()), "--cursor ")
		rest := jsonOutput[listPage[link]](n.cli("links", "list", "--cursor", cursor, "--json"))
		equal(t, "the rest of the list", rest.Items[0].Code, "old")

		n.cli("links", "edit", l.Code, "--url", "other.example/page",
			"--tags", "", "--expires", "never", "--starts", "", "--max-clicks", "none", "--expired-url", "",
			"--password", "", "--no-forward-query", "--rules", "", "--split", "[]",
		).expectSuccess()
		equal(t, "disabling", n.cli("links", "disable", "old").expectSuccess(),
			"https://sho.example/old is now disabled.")
		equal(t, "deleting", jsonOutput[object](n.cli("links", "delete", code, "--json")), object{"deleted": code})

		ensureServing()
		n.admin.expectFields(l.Code, object{
			"url":          otherTarget,
			"title":        "Sale",
			"tags":         []string{},
			"expiresAt":    nil,
			"startsAt":     nil,
			"maxClicks":    nil,
			"expiredUrl":   nil,
			"hasPassword":  false,
			"forwardQuery": false,
			"rules":        []object{},
			"split":        []object{},
		})
		equal(t, "the command's JSON beside the API's", jsonOutput[object](n.cli("links", "show", l.Code, "--json")),
			n.admin.linkFields(l.Code))
		n.awaitStatus(code, 404)
		n.awaitStatus("old", 404)
		equal(t, "enabling", jsonOutput[link](n.cli("links", "enable", "old", "--json")).Status, "active")
		n.awaitStatus("old", 302)
	})
}

func TestEmptyVariableChangesNothing(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "sale", "password": "secret", "maxClicks": 5})
	empty := []string{"ATAJO_LINK_PASSWORD=", "ATAJO_MAX_CLICKS="}
	args := append([]string{"links", "edit", "sale", "--title", "New"}, n.storage.flags()...)
	startProcess(t, atajoBinary(), empty, args...).expectSuccess()
	n.admin.expectFields("sale", object{"title": "New", "hasPassword": true, "maxClicks": 5})
}

func TestCommandShowsStatistics(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		contains(t, "a link's statistics", collapseSpace(n.cli("stats", "old").expectSuccess()),
			"https://sho.example/old", "Clicks 2 People 1 Bots 1 Visitors 1", "█", "Referrers 1 news.example",
			"Browsers 1 Firefox")
		contains(t, "all statistics", collapseSpace(n.cli("stats", "--interval", "hour").expectSuccess()),
			"Links 2 https://sho.example/old", "hours to a column")
		contains(t, "the CSV", n.cli("stats", "--csv").expectSuccess(),
			"section,name,clicks", "referrers,news.example,1")
		n.cli("stats", "--csv", "--json").expectFailure("--csv and --json")
		past := n.cli("stats", "--from", "2020-01-01", "--to", "2020-01-31").expectSuccess()
		contains(t, "a range without clicks", past, "2020-01-01 to 2020-01-31", "Clicks 0")
		contains(t, "the QR code", n.cli("qr", "old").expectSuccess(), "█▀▀▀▀▀█", "https://sho.example/old")

		from := hoursFromNow(-48)
		to := hoursFromNow(48)
		got := jsonOutput[object](n.cli("stats", "old", "--json",
			"--from", from, "--to", to, "--interval", "week", "--tz", "Asia/Tokyo"))
		ensureServing()
		fromAPI := n.admin.get("/api/links/old/stats?interval=week&tz=Asia/Tokyo&from=" + from + "&to=" + to)
		equal(t, "the command's JSON beside the API's", got, decode[object](fromAPI.expect(200)))
	})
}

func TestCommandsManageDomainsAndBlocks(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, ensureServing func()) {
		contains(t, "adding", n.cli("domains", "add", "go.example", "--root-url", otherTarget).expectSuccess(),
			"Added go.example")
		edited := jsonOutput[object](n.cli("domains", "edit", "go.example", "--not-found-url", thirdTarget, "--json"))
		equal(t, "editing", edited["rootUrl"], any(otherTarget))
		contains(t, "the domains", collapseSpace(n.cli("domains").expectSuccess()),
			"sho.example (default) - -", "go.example "+otherTarget+" "+thirdTarget)
		shortened := n.cli("shorten", thirdTarget, "--domain", "go.example", "--alias", "old").expectSuccess()
		equal(t, "a link on the domain", shortened, "https://go.example/old")
		n.cli("domains", "delete", "go.example").expectFailure("links")
		contains(t, "blocking", n.cli("block", "shop.example").expectSuccess(), "Blocked shop.example")
		contains(t, "the blocks", n.cli("block", "list").expectSuccess(), "HOST", "shop.example")
		n.cli("shorten", "www.shop.example").expectFailure("blocked")

		ensureServing()
		n.awaitStatus("old", 404)
		n.visitorAt("go.example").get("/").expectRedirect(otherTarget)
		for command, path := range map[string]string{"domains": "/api/domains", "block": "/api/blocked-hosts"} {
			equal(t, "the command's JSON beside "+path, jsonOutput[object](n.cli(command, "list", "--json")),
				decode[object](n.admin.get(path).expect(200)))
		}
		n.cli("links", "delete", "https://go.example/old").expectSuccess()
		n.cli("domains", "delete", "go.example").expectSuccess()
		equal(t, "lifting the block", jsonOutput[object](n.cli("block", "remove", "shop.example", "--json")),
			object{"deleted": "shop.example"})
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

func TestFailedCommandsSetTheExitCodeAndNameTheFlag(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "sale"})
	before := n.admin.get("/api/links").body
	// The keys are the exit code and the command, and the value is part of the error message.
	for exit, cases := range map[int]map[string]string{
		1: {
			"shorten ftp://shop.example":                                  "url: ",
			"shorten shop.example --alias SALE":                           "--alias: ",
			"shorten shop.example --expires 2001-01-01":                   "--expires: is in the past",
			"shorten shop.example --starts 2d --expires 1d":               "--starts: is not before",
			"shorten shop.example --expired-url nowhere":                  "--expired-url: ",
			"shorten shop.example --max-clicks 9000000000000000000":       "--max-clicks: ",
			`shorten shop.example --split [{"url":"nowhere","weight":1}]`: "--split[0].url: ",
			"shorten shop.example --domain go.example":                    "--domain: ",
			"shorten shop.example --owner nobody":                         "--owner: ",
			"links edit sale --url nowhere":                               "--url: ",
			"links list --status lost --json":                             "--status: ",
			"links show unknown --json":                                   `no link "unknown"`,
			"links delete unknown":                                        `no link "unknown"`,
			"stats unknown":                                               `no link "unknown"`,
			"stats sale --tz Mars/Olympus":                                "--tz: ",
			"stats --from yesterday":                                      "--from: ",
			"qr unknown":                                                  `no link "unknown"`,
			"qr sale -o sale.png --size 1":                                "--size: ",
			"qr sale -o missing/sale.png":                                 "missing/sale.png",
			"domains add go.example --not-found-url nowhere":              "--not-found-url: ",
			"domains delete go.example":                                   "go.example",
			"block remove spam.example":                                   "spam.example",
			"users reset-password nobody":                                 "nobody",
		},
		2: {
			"shorten":                             "<url>",
			"shorten shop.example --expires soon": "--expires",
			"shorten shop.example --max-clicks 0": "--max-clicks",
			"shorten shop.example --rules {":      "--rules",
			"shorten shop.example --rules {}":     "expected an array",
			"shorten shop.example --password=":    "--password: is empty",
			"links edit sale":                     "nothing to change",
			"links list --sort name":              "--sort",
			"stats --interval year":               "--interval",
			"stats --domain go.example":           "--domain",
			"qr sale -o sale.jpg":                 "--output",
			"qr sale --format png --json":         "--json",
			"domains edit go.example":             "nothing to change",
			"block lst":                           "list",
		},
	} {
		for command, message := range cases {
			p := n.cli(strings.Fields(command)...)
			p.expectFailure(message)
			equal(t, "the exit code of "+command, p.wait(), exit)
		}
	}
	equal(t, "the links", n.admin.get("/api/links").body, before)
	for _, command := range []string{"shorten", "links", "stats", "qr", "domains", "block", "users"} {
		contains(t, "the help", runCommand(t, command, "--help").expectSuccess(), "Examples:", "  atajo "+command+" ")
	}
}
