package dashboard

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"atajo/internal/service/links"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestSignInReturnsOnlyToAPageOfTheDashboard(t *testing.T) {
	s := newSite(t)
	s.setPassword("admin")
	b := s.newBrowser()
	page := b.open("/-/overview?range=7d").expectPath("/-/sign-in").
		submit("Sign in", inputs{"name": "admin", "password": "a slip"}).expect(403)
	equal(t, "the password in the form", page.value("password"), "")
	page = page.submit("Sign in", inputs{"password": userPassword}).expect(200)
	equal(t, "the page after signing in", page.url.String(), "/-/overview?range=7d")

	for _, back := range []string{
		otherTarget, "//other.example/-/", `/\other.example`, "/sale", "-/", "javascript:alert(1)",
		"/-/\r\nSet-Cookie: a=b", "/-/../sale", "/-/%2e%2E/sale", `/-/..\sale`, "/-/.\t./sale", "/-/..#",
	} {
		b.get("/-/sign-in?back=" + url.QueryEscape(back)).expectRedirect("/-/")
		values := url.Values{"name": {"admin"}, "password": {userPassword}, "back": {back}}
		s.newBrowser().post("/-/sign-in", values).expectRedirect("/-/")
	}
}

func TestSessionCookieIsHTTPOnlyAndSecureExceptOnTheServersMachine(t *testing.T) {
	s := newSite(t)
	s.setPassword("admin")
	for _, c := range []struct {
		host, forwardedFor string
		secure             bool
	}{
		{servicetest.Domain, "", true},
		{"127.0.0.1:8080", "", false},
		{"localhost", "", false},
		{"[::1]:8080", "", false},
		{"localhost", "203.0.113.1", true},
	} {
		b := s.newBrowser().withHeader("X-Forwarded-For", c.forwardedFor)
		b.host = c.host
		r := b.post("/-/sign-in", url.Values{"name": {"admin"}, "password": {userPassword}}).expect(303)
		cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
		servicetest.Check(t, err)
		equal(t, "the cookie at "+c.host,
			[]any{cookie.Name, cookie.Path, cookie.HttpOnly, cookie.SameSite, cookie.Secure},
			[]any{"atajo_sign_in", "/-/", true, http.SameSiteLaxMode, c.secure})
		// A session token is not a reset token.
		s.newBrowser().get("/-/set-password/" + cookie.Value).expect(404)
	}
}

func TestSessionsAndOneTimeLinksExpire(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := newSiteOn(t, dbtest.OpenFile(t, path))
	admin := s.browserOf(s.Admin)
	invitation := admin.open("/-/users").submit("Add the user", inputs{"name": "ana"}).text(".copyable code")
	s.newBrowser().open(invitation).expect(200)
	dbtest.Exec(t, path, `UPDATE passes SET expires_at = 1000`)
	equal(t, "signed in", admin.isSignedIn(), false)
	s.newBrowser().open(invitation).expect(404)
}

func TestUserSetsAndChangesAPasswordAndSignsOut(t *testing.T) {
	s := newSite(t)
	b := s.newBrowser()
	b.open(s.resetURL("admin")).
		submit("Save and sign in", inputs{"password": "short"}).expectInputError(422, "password", "This has 5").
		submit("Save and sign in", inputs{"password": userPassword}).expectPath("/-/").expectText("Welcome")

	firstSession := s.newBrowser().withCookie(sessionCookie, b.cookies[sessionCookie])
	page := b.open("/-/password").
		submit("Change it", inputs{"current": userPassword, "password": nextPassword}).expectPath("/-/password")
	equal(t, "the session from before the change", firstSession.isSignedIn(), false)

	secondSession := s.newBrowser().withCookie(sessionCookie, b.cookies[sessionCookie])
	equal(t, "the session from the change", secondSession.isSignedIn(), true)
	page.submit("Sign out", nil).expectPath("/-/sign-in").expectText("You are signed out.")
	equal(t, "the cookies after signing out", b.cookies, map[string]string{})
	equal(t, "the session after signing out", secondSession.isSignedIn(), false)
}

func TestFlashMessageIsShownOnceAndNotToABackgroundRefresh(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	b := s.browserOf(s.Admin)
	b.post("/-/links/sale/disable", url.Values{"token": {b.csrfToken()}}).expectRedirect("/-/links/sale")
	equal(t, "the refresh", b.withHeader("X-Refresh", "1").get("/-/").text(".notice"), "")
	equal(t, "the next page", b.get("/-/").text(".notice"), "Disabled go.example/sale.")
	equal(t, "the page after that", b.get("/-/").text(".notice"), "")
}

func TestNewKeyIsNotShownToTheNextUserOfTheBrowser(t *testing.T) {
	s := newSite(t)
	admin := s.browserOf(s.Admin)
	admin.post("/-/keys", url.Values{"token": {admin.csrfToken()}}).expectRedirect("/-/keys")
	ana := admin.withCookie(sessionCookie, s.browserOf(s.AddMember("ana")).cookies[sessionCookie])
	equal(t, "the new key for another user", ana.get("/-/keys").text(".copyable code"), "")
	contains(t, "the new key for its maker", admin.get("/-/keys").text(".copyable code"), "atajo_")
}
