package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// withAndWithoutServer runs a test beside a running server, and on the
// installation of one that has stopped. Then serve starts it again.
func withAndWithoutServer(t *testing.T, test func(t *testing.T, n *node, serve func())) {
	for name, stopped := range map[string]bool{"running": false, "stopped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := start(t, append(withCountries(), "--base-url", "https://sho.example", "--code-length", "9")...)
			n.admin.create(object{"alias": "old", "title": "Winter"})
			n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/old").is(302)
			n.visit("old").is(302)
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
	withAndWithoutServer(t, func(t *testing.T, n *node, serve func()) {
		code, _ := strings.CutPrefix(n.cli("shorten", "shop.example/sale").succeeds(), "https://sho.example/")
		equal(t, "the length of the code "+code, len(code), 9)
		equal(t, "the reused link", printed[link](n.cli("shorten", target, "--reuse", "--json")).URL, target)

		n.cli("users", "create", "ana").succeeds()
		begun := time.Now().Truncate(time.Second)
		l := printed[link](n.cli("shorten", target, "--json", "--alias", "docs/Café", "--owner", "ana", "--title", "Sale", "--tags", "a,b",
			"--expires", "7d", "--starts", "2020-01-01T00:00:00Z", "--max-clicks", "5", "--expired-url", third, "--password", "secret", "--forward-query",
			"--rules", `[{"if": {"country": ["DE"]}, "url": "`+elsewhere+`"}]`, "--split", `[{"url": "`+third+`", "weight": 7}]`))
		if made := l.ExpiresAt.Add(-7 * 24 * time.Hour); made.Before(begun) || made.After(time.Now()) {
			t.Errorf("7d from %v became %v", begun, l.ExpiresAt)
		}
		contains(t, "the link", squeeze(n.cli("links", "show", l.ShortURL).succeeds()), "Title Sale", "Tags a, b", "Owner ana", "Starts 20",
			"Click limit 5", "When expired "+third, "Password yes", "Forward query yes", "[DE] to "+elsewhere, "Split 7 to "+third)

		contains(t, "the table", squeeze(n.cli("links").succeeds()), "SHORT URL CLICKS STATUS", "https://sho.example/old 2 active", l.ShortURL)
		for filter, want := range map[string]string{"--tag=b": l.Code, "--owner=ana": l.Code, "--search=winter": "old", "--sort=clicks": "old"} {
			equal(t, "the first link with "+filter, printed[page[link]](n.cli("links", "list", filter, "--json")).Items[0].Code, want)
		}
		first := n.cli("links", "list", "--limit", "2")
		_, cursor, _ := strings.Cut(strings.TrimSpace(first.stderr.String()), "--cursor ")
		equal(t, "the rest of the list", printed[page[link]](n.cli("links", "list", "--cursor", cursor, "--json")).Items[0].Code, "old")

		n.cli("links", "edit", l.Code, "--url", "other.example/page", "--tags", "", "--expires", "never", "--starts", "", "--max-clicks", "none",
			"--expired-url", "", "--password", "", "--no-forward-query", "--rules", "", "--split", "[]").succeeds()
		equal(t, "disabling", n.cli("links", "disable", "old").succeeds(), "https://sho.example/old is now disabled.")
		equal(t, "deleting", printed[object](n.cli("links", "delete", code, "--json")), object{"deleted": code})

		serve()
		n.admin.expectFields(l.Code, object{
			"url": elsewhere, "title": "Sale", "tags": []string{}, "expiresAt": nil, "startsAt": nil, "maxClicks": nil, "expiredUrl": nil,
			"hasPassword": false, "forwardQuery": false, "rules": []object{}, "split": []object{},
		})
		equal(t, "the command's JSON beside the API's", printed[object](n.cli("links", "show", l.Code, "--json")), n.admin.fields(l.Code))
		n.awaitStatus(code, 404)
		n.awaitStatus("old", 404)
		equal(t, "enabling", printed[link](n.cli("links", "enable", "old", "--json")).Status, "active")
		n.awaitStatus("old", 302)
	})
}

func TestEmptyVariableChangesNothing(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "sale", "password": "secret", "maxClicks": 5})
	empty := []string{"ATAJO_LINK_PASSWORD=", "ATAJO_MAX_CLICKS="}
	spawnProgram(t, program(), empty, append([]string{"links", "edit", "sale", "--title", "New"}, n.storage.flags()...)...).succeeds()
	n.admin.expectFields("sale", object{"title": "New", "hasPassword": true, "maxClicks": 5})
}

func TestCommandShowsStatistics(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, serve func()) {
		contains(t, "a link's statistics", squeeze(n.cli("stats", "old").succeeds()),
			"https://sho.example/old", "Clicks 2 People 1 Bots 1 Visitors 1", "█", "Referrers 1 news.example", "Browsers 1 Firefox")
		contains(t, "all statistics", squeeze(n.cli("stats", "--interval", "hour").succeeds()), "Links 2 https://sho.example/old", "hours to a column")
		contains(t, "the CSV", n.cli("stats", "--csv").succeeds(), "section,name,clicks", "referrers,news.example,1")
		n.cli("stats", "--csv", "--json").failsSaying("--csv and --json")
		contains(t, "a range without clicks", n.cli("stats", "--from", "2020-01-01", "--to", "2020-01-31").succeeds(), "2020-01-01 to 2020-01-31", "Clicks 0")
		contains(t, "the QR code", n.cli("qr", "old").succeeds(), "█▀▀▀▀▀█", "https://sho.example/old")

		from, to := inHours(-48), inHours(48)
		got := printed[object](n.cli("stats", "old", "--json", "--from", from, "--to", to, "--interval", "week", "--tz", "Asia/Tokyo"))
		serve()
		equal(t, "the command's JSON beside the API's", got,
			decode[object](n.admin.get("/api/links/old/stats?interval=week&tz=Asia/Tokyo&from="+from+"&to="+to).is(200)))
	})
}

func TestCommandsManageDomainsAndBlocks(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, serve func()) {
		contains(t, "adding", n.cli("domains", "add", "go.example", "--root-url", elsewhere).succeeds(), "Added go.example")
		equal(t, "editing", printed[object](n.cli("domains", "edit", "go.example", "--not-found-url", third, "--json"))["rootUrl"], any(elsewhere))
		contains(t, "the domains", squeeze(n.cli("domains").succeeds()), "sho.example (default) - -", "go.example "+elsewhere+" "+third)
		equal(t, "a link on the domain", n.cli("shorten", third, "--domain", "go.example", "--alias", "old").succeeds(), "https://go.example/old")
		n.cli("domains", "delete", "go.example").failsSaying("links")
		contains(t, "blocking", n.cli("block", "shop.example").succeeds(), "Blocked shop.example")
		contains(t, "the blocks", n.cli("block", "list").succeeds(), "HOST", "shop.example")
		n.cli("shorten", "www.shop.example").failsSaying("blocked")

		serve()
		n.awaitStatus("old", 404)
		n.visitor().with("Host", "go.example").get("/").leadsTo(elsewhere)
		for command, path := range map[string]string{"domains": "/api/domains", "block": "/api/blocked-hosts"} {
			equal(t, "the command's JSON beside "+path, printed[object](n.cli(command, "list", "--json")), decode[object](n.admin.get(path).is(200)))
		}
		n.cli("links", "delete", "https://go.example/old").succeeds()
		n.cli("domains", "delete", "go.example").succeeds()
		equal(t, "lifting the block", printed[object](n.cli("block", "remove", "shop.example", "--json")), object{"deleted": "shop.example"})
		n.awaitStatus("old", 302)
		n.admin.get("/api/domains/go.example").isProblem(404)
	})
}

func TestCommandResetsAPassword(t *testing.T) {
	t.Parallel()
	withAndWithoutServer(t, func(t *testing.T, n *node, serve func()) {
		words := strings.Fields(n.cli("users", "reset-password").succeeds())
		replaced := words[len(words)-1]
		contains(t, "the link", replaced, "https://sho.example/-/set-password/")
		latest := printed[struct{ URL string }](n.cli("users", "reset-password", "admin", "--json")).URL
		serve()
		n.surfer().open(replaced).has(404)
		s := n.surfer().choosePassword(latest)

		n.cli("users", "reset-password", "--stdin").failsSaying("0 characters")
		equal(t, "signed in after a refused password", s.signedIn(), true)
		piped := exec.Command(program(), slices.Concat([]string{"users", "reset-password", "--stdin"}, n.storage.flags())...)
		piped.Env, piped.Stdin = environment(), strings.NewReader(nextPassword+"\r\n")
		must(t, piped.Run())
		equal(t, "signed in after a new password", s.signedIn(), false)
		s.signIn("admin", nextPassword).at("/-/")
	})
}

func TestCommandsExitHonestlyAndNameTheFlagAtFault(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "sale"})
	before := n.admin.get("/api/links").body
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
		for command, says := range cases {
			p := n.cli(strings.Fields(command)...)
			p.failsSaying(says)
			equal(t, "the exit code of "+command, p.exitCode(), exit)
		}
	}
	equal(t, "the links", n.admin.get("/api/links").body, before)
	for _, command := range []string{"shorten", "links", "stats", "qr", "domains", "block", "users"} {
		contains(t, "the help", run(t, command, "--help").succeeds(), "Examples:", "  atajo "+command+" ")
	}
}
