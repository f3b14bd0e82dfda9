package e2e

import (
	"net/http"
	"net/url"
	"testing"

	"atajo/internal/testutil/servers"
)

const nextPassword = "another long password"

func TestOneTimeLinkWorksOnceAndIsOfferedUntilThereIsAPassword(t *testing.T) {
	t.Parallel()
	const hint = "The admin has no password yet"
	n := start(t)
	earlier := n.passwordPath()
	n.surfer().open("/").at("/-/sign-in").says(hint)
	n.surfer().signIn("admin", "").has(403)
	n.restart()

	s, path := n.surfer(), n.passwordPath()
	s.open(path + "x").has(404)
	form := s.open(path).press("Save and sign in", typed{"password": "short"}).refuses(422, "password", "10 or more")
	form.press("Save and sign in", typed{"password": userPassword}).at("/-/")
	for _, used := range []string{path, earlier} {
		n.surfer().open(used).has(404).says("has been used")
		n.surfer().load("POST", used, url.Values{"password": {nextPassword}}).has(404)
	}

	n.restart()
	n.visitor().get(n.passwordPath()).is(404) // no new one was made
	contains(t, "the greeting", n.greeting(`Dashboard: (\S+)`), "/-/")
	equal(t, "the sign-in outlasts a restart", s.signedIn(), true)
	equal(t, "notices on the form", n.surfer().open("/-/sign-in").text(".notice"), "")
	n.surfer().signIn(" ADMIN ", userPassword).at("/-/")
}

func TestOneOfManyRacingUsesOfAOneTimeLinkWins(t *testing.T) {
	t.Parallel()
	n := start(t)
	replies := atOnce(t, 3, func(int) (reply, error) { return n.visitor().tryPassword(n.passwordPath()[1:], userPassword) })
	equal(t, "the answers", countStatuses(replies), map[int]int{303: 1, 404: 2})
}

func TestSignInsAndOneTimeLinksExpire(t *testing.T) {
	t.Parallel()
	n := start(t)
	admin := n.firstAdmin()
	invitation := admin.open("/-/users").press("Add the user", typed{"name": "ana"}).text(".copyable code")
	n.surfer().open(invitation).ok()
	n.storage.exec(`UPDATE passes SET expires_at = 1000`)
	equal(t, "signed in", admin.signedIn(), false)
	n.surfer().open(invitation).has(404)
}

func TestSignInAttemptsAreLimitedForEachNameAndAddress(t *testing.T) {
	t.Parallel()
	n := start(t, "--trusted-proxies", "127.0.0.1")
	n.firstAdmin()
	guesser := n.surfer().sending("X-Forwarded-For", "203.0.113.1")
	unknown := guesser.signIn("nobody", userPassword).has(403).text("[role=alert]")

	guesses, p := 0, guesser.signIn("admin", "a guess")
	for ; p.status == 403 && guesses < 100; p = guesser.signIn([]string{"admin", "ADMIN"}[guesses%2], "a guess") {
		guesses++
		equal(t, "a wrong password beside an unknown name", p.text("[role=alert]"), unknown)
	}
	p.has(429).says("too many wrong passwords").asksToRetry()
	if guesses < 10 {
		t.Errorf("only %d guesses were checked", guesses)
	}
	equal(t, "the password in the form", p.value("password"), "")
	n.surfer().sending("X-Forwarded-For", "203.0.113.2").signIn("admin", userPassword).at("/-/")
}

func TestSignInReturnsOnlyToAPageOfTheDashboard(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.firstAdmin()
	s := n.surfer()
	p := s.open("/-/overview?range=7d").at("/-/sign-in").press("Sign in", typed{"name": "admin", "password": "a slip"}).has(403)
	equal(t, "the page after signing in", p.press("Sign in", typed{"password": userPassword}).ok().address.String(), "/-/overview?range=7d")

	for _, back := range []string{
		elsewhere, "//other.example/-/", `/\other.example`, "/sale", "-/", "javascript:alert(1)", "/-/\r\nSet-Cookie: a=b",
		"/-/../sale", "/-/%2e%2E/sale", `/-/..\sale`, "/-/.\t./sale", "/-/..#",
	} {
		s.ask("GET", "/-/sign-in?back="+url.QueryEscape(back), nil).opens("/-/")
		n.surfer().ask("POST", "/-/sign-in", url.Values{"name": {"admin"}, "password": {userPassword}, "back": {back}}).opens("/-/")
	}
}

func TestSignInCookieIsHiddenAndSecureBehindHTTPS(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	n.firstAdmin()
	for host, secure := range map[string]bool{"sho.example": true, n.address: false} {
		r := n.surfer().sending("Host", host).ask("POST", "/-/sign-in", url.Values{"name": {"admin"}, "password": {userPassword}})
		cookie, err := http.ParseSetCookie(r.is(303).header.Get("Set-Cookie"))
		must(t, err)
		equal(t, "the cookie at "+host, []any{cookie.Path, cookie.HttpOnly, cookie.SameSite, cookie.Secure}, []any{"/-/", true, http.SameSiteLaxMode, secure})
		n.visitor().with("Cookie", cookie.Name+"="+cookie.Value).get("/api/me").isProblem(401)
		n.as(cookie.Value).get("/api/me").isProblem(401)
		n.surfer().open("/-/set-password/" + cookie.Value).has(404)
	}
}

func TestSignInsHoldOnEveryNodeUntilTheyEnd(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startTogether(2)
	near, far := nodes[0], nodes[1]
	admin := far.surfer().choosePassword(near.passwordPath())
	far.surfer().open(far.passwordPath()).has(404)
	laptop := admin.invite("ana").on(near)

	// A form that one node has shown is good on the other.
	form := laptop.open("/-/")
	form.by = laptop.on(far)
	form.press("Shorten", typed{"url": target}).at("/-/")

	ends := func(password, what string, end func(phone surfer)) {
		t.Helper()
		phone := near.surfer()
		phone.signIn("ana", password).at("/-/")
		equal(t, "signed in on the other node", phone.on(far).signedIn(), true)
		end(phone)
		for _, n := range nodes {
			equal(t, "signed in after "+what, phone.on(n).signedIn(), false)
		}
	}
	ends(userPassword, "signing out", func(phone surfer) {
		place := &url.URL{Scheme: "http", Host: near.address, Path: "/-/"}
		kept := phone.jar.Cookies(place)
		phone.open("/-/").press("Sign out", nil).at("/-/sign-in")
		kept[0].Path = "/-/"
		phone.jar.SetCookies(place, kept)
	})
	ends(userPassword, "a change of password", func(surfer) {
		p := laptop.open("/-/password").press("Change it", typed{"current": "a slip", "password": nextPassword}).refuses(422, "current")
		p.press("Change it", typed{"current": userPassword, "password": nextPassword}).at("/-/password")
		far.surfer().signIn("ana", userPassword).has(403)
	})
	ends(nextPassword, "a suspension that has ended", func(phone surfer) {
		users := admin.open("/-/users").row("ana").press("Suspend, with their links", nil)
		equal(t, "signed in while suspended", phone.signedIn(), false)
		near.surfer().signIn("ana", nextPassword).has(403).says("suspended")
		users.row("ana").press("End the suspension", nil).at("/-/users")
	})
	ends(nextPassword, "a reset", func(surfer) {
		oneTime := admin.open("/-/users").row("ana").press("Reset the password…", nil).press("Reset the password", nil).text(".copyable code")
		near.surfer().signIn("ana", nextPassword).has(403)
		near.surfer().choosePassword(oneTime)
	})
}
