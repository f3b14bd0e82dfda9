package e2e

import (
	"net/url"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestOneTimeLinkWorksOnceAndIsOfferedUntilThereIsAPassword(t *testing.T) {
	t.Parallel()
	const hint = "The admin has no password yet"
	n := startNode(t)
	earlier := n.setPasswordPath()
	n.newBrowser().open("/").expectPath("/-/sign-in").expectText(hint)
	n.newBrowser().signIn("admin", "").expect(403)
	n.restart()

	browser := n.newBrowser()
	path := n.setPasswordPath()
	browser.open(path + "x").expect(404)
	form := browser.open(path).submit("Save and sign in", formInput{"password": "short"}).
		expectFieldError(422, "password", "10 or more")
	form.submit("Save and sign in", formInput{"password": userPassword}).expectPath("/-/")
	for _, used := range []string{path, earlier} {
		n.newBrowser().open(used).expect(404).expectText("has been used")
		n.newBrowser().load("POST", used, url.Values{"password": {nextPassword}}).expect(404)
	}

	n.restart()
	n.visitor().get(n.setPasswordPath()).expect(404) // The restart issued no new link.
	contains(t, "the start-up banner", n.findInOutput(`Dashboard: (\S+)`), "/-/")
	equal(t, "the sign-in outlasts a restart", browser.signedIn(), true)
	equal(t, "notices on the form", n.newBrowser().open("/-/sign-in").text(".notice"), "")
	n.newBrowser().signIn(" ADMIN ", userPassword).expectPath("/-/")
}

func TestOneOfManyRacingUsesOfAOneTimeLinkWins(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	// The set-password form has the same field as a link's password form.
	path := strings.TrimPrefix(n.setPasswordPath(), "/")
	responses := concurrently(t, 3, func(int) (response, error) { return n.visitor().tryPassword(path, userPassword) })
	equal(t, "the answers", countStatuses(responses), map[int]int{303: 1, 404: 2})
}

func TestSignInAttemptsAreLimitedForEachNameAndAddress(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--trusted-proxies", "127.0.0.1")
	n.setUpAdmin()
	guesser := n.newBrowser().with("X-Forwarded-For", "203.0.113.1")
	unknown := guesser.signIn("nobody", userPassword).expect(403).text("[role=alert]")

	spellings := []string{"admin", "ADMIN"}
	guesses := 0
	page := guesser.signIn("admin", "a guess")
	for page.status == 403 && guesses < 100 {
		guesses++
		equal(t, "a wrong password beside an unknown name", page.text("[role=alert]"), unknown)
		page = guesser.signIn(spellings[guesses%2], "a guess")
	}
	page.expect(429).expectText("too many wrong passwords").expectRetryAfter()
	if guesses < 10 {
		t.Errorf("only %d guesses were checked", guesses)
	}
	equal(t, "the password in the form", page.inputValue("password"), "")
	n.newBrowser().with("X-Forwarded-For", "203.0.113.2").signIn("admin", userPassword).expectPath("/-/")
}

func TestSessionGivesNoAccessToTheAPI(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	session := n.setUpAdmin().sessionCookie()
	n.visitor().with("Cookie", session.String()).get("/api/me").expectProblem(401)
	n.withKey(session.Value).get("/api/me").expectProblem(401)
}

func TestSessionsAreValidOnEveryNodeUntilTheyEnd(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startNodes(2)
	nodeA := nodes[0]
	nodeB := nodes[1]
	admin := nodeB.newBrowser().setPassword(nodeA.setPasswordPath())
	nodeB.newBrowser().open(nodeB.setPasswordPath()).expect(404)
	laptop := admin.invite("ana").onNode(nodeA)

	// A form that one node rendered can be submitted to the other.
	form := laptop.open("/-/")
	form.browser = laptop.onNode(nodeB)
	form.submit("Shorten", formInput{"url": target}).expectPath("/-/")

	// expectSessionEnds signs ana in on a second device, and expects end to sign that out on every node.
	expectSessionEnds := func(password, what string, end func(phone htmlBrowser)) {
		t.Helper()
		phone := nodeA.newBrowser()
		phone.signIn("ana", password).expectPath("/-/")
		equal(t, "signed in on the other node", phone.onNode(nodeB).signedIn(), true)
		end(phone)
		for _, n := range nodes {
			equal(t, "signed in after "+what, phone.onNode(n).signedIn(), false)
		}
	}
	expectSessionEnds(userPassword, "signing out", func(phone htmlBrowser) {
		// Put the cookie back afterwards, to show that the server has ended the session.
		place := &url.URL{Scheme: "http", Host: nodeA.address, Path: "/-/"}
		kept := phone.jar.Cookies(place)
		phone.open("/-/").submit("Sign out", nil).expectPath("/-/sign-in")
		kept[0].Path = "/-/"
		phone.jar.SetCookies(place, kept)
	})
	expectSessionEnds(userPassword, "a change of password", func(htmlBrowser) {
		page := laptop.open("/-/password").
			submit("Change it", formInput{"current": "a slip", "password": nextPassword}).
			expectFieldError(422, "current")
		page.submit("Change it", formInput{"current": userPassword, "password": nextPassword}).expectPath("/-/password")
		nodeB.newBrowser().signIn("ana", userPassword).expect(403)
	})
	expectSessionEnds(nextPassword, "a suspension that has ended", func(phone htmlBrowser) {
		users := admin.open("/-/users").row("ana").submit("Suspend…", nil).submit("Suspend the user", nil)
		equal(t, "signed in while suspended", phone.signedIn(), false)
		nodeA.newBrowser().signIn("ana", nextPassword).expect(403).expectText("suspended")
		users.row("ana").submit("End the suspension", nil).expectPath("/-/users")
	})
	expectSessionEnds(nextPassword, "a reset", func(htmlBrowser) {
		oneTime := admin.open("/-/users").row("ana").submit("Reset the password…", nil).
			submit("Reset the password", nil).text(".copyable code")
		nodeA.newBrowser().signIn("ana", nextPassword).expect(403)
		nodeA.newBrowser().setPassword(oneTime)
	})
}
