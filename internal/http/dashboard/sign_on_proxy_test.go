package dashboard

import (
	"net/netip"
	"net/url"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/visitor"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/testutil/servicetest"
)

const userHeader = "Remote-User"

// newProxySite returns a site whose trusted proxy is the peer that httptest gives each request.
func newProxySite(t *testing.T) *site {
	t.Helper()
	s := newSite(t, func(config *service.Config) { config.SignIn.Proxy = true })
	proxies := visitor.Proxies{netip.MustParsePrefix("192.0.2.1/32")}
	s.dashboard = New(Config{Services: s.Services, AuthHeader: userHeader, TrustedProxies: proxies})
	return s
}

func TestProxysHeaderIsBelievedOnlyFromThatPeerAndOnlyOnce(t *testing.T) {
	s := newProxySite(t)
	b := s.newBrowser().withHeader(userHeader, "ana").withHeader("X-Forwarded-For", "192.0.2.1")
	for _, peer := range []string{"127.0.0.1:1234", "10.0.0.1:1234", "192.0.2.2:1234", ""} {
		request := b.newRequest("GET", homePath, nil)
		request.RemoteAddr = peer
		b.do(request).expectRedirect(signInPath)
	}
	request := b.newRequest("GET", homePath, nil)
	request.Header.Add(userHeader, "ana")
	b.do(request).expectRefusal(403, "more than one value")
	b.withHeader(userHeader, "ben, ana").get(homePath).expectRefusal(403, "more than one value")
	b.withHeader(userHeader, "").get(homePath).expectRedirect(signInPath)
	b.withHeader(userHeader, "\xff").get(homePath).expectRefusal(403, "UTF-8")
	equal(t, "the users", s.userNames(), []string{"admin"})

	b.get(homePath).expectUser("ana").follow("Password").expectText("You sign in through the proxy, as ana")
}

func TestProxysSessionFollowsTheHeader(t *testing.T) {
	s := newProxySite(t)
	direct := s.browserOf(s.Admin)
	ana := direct.withHeader(userHeader, "ana")
	ben := direct.withHeader(userHeader, "ben")
	direct.get(homePath).expectUser("admin")

	anasPage := ana.get(homePath).expectUser("ana")
	session := ana.cookies[sessionCookie]
	anasPage.submit("Shorten", inputs{"url": target}).expectUser("ana")
	equal(t, "the session is kept", ana.cookies[sessionCookie], session)
	equal(t, "signed in without the header", direct.isSignedIn(), false)

	anasPage.browser = ben
	bensPage := anasPage.submit("Shorten", inputs{"url": otherTarget}).expect(403).expectText("earlier sign-in")
	equal(t, "the user", bensPage.text(".who"), "ben")
	equal(t, "the number of links", len(s.codes()), 1)
	bensPage.submit("Shorten", nil).expectUser("ben")
	equal(t, "the owner", s.allLinks()[0].Owner, s.user("ben").ID)
}

func TestProxysHeaderAloneSubmitsNoForm(t *testing.T) {
	s := newProxySite(t)
	b := s.newBrowser().withHeader(userHeader, "ana")
	tokenOfNoSession := (&request{}).csrfToken()
	b.post(homePath, url.Values{"url": {target}, "token": {tokenOfNoSession}}).expect(403)

	values := url.Values{"url": {target}, "token": {b.csrfToken()}}
	crossSite := s.newBrowser().withHeader(userHeader, "ana").withHeader("Sec-Fetch-Site", "cross-site")
	crossSite.post(homePath, values).expectRefusal(403, "from another site")
	equal(t, "the number of links", len(s.codes()), 0)
	b.post(homePath, values).expect(303)
}

func TestProxysHeaderTakesOverNoAccountUntilAnAdminLinksIt(t *testing.T) {
	s := newProxySite(t)
	s.AddTeam("sales")
	visit := func(name string) response { return s.newBrowser().withHeader(userHeader, name).get(homePath) }
	visit("Admin").expectRefusal(403, `already a user named "admin"`)
	visit("sales").expectUser("sales-2")
	s.linkUser("admin", "Admin")
	visit("Admin").expectUser("admin")
	visit("admin").expectUser("admin-2")

	servicetest.Check(t, s.editUser("sales-2", accounts.UserFields{Deactivated: new(true)}))
	visit("sales").expectRefusal(403, "deactivated")
}

func TestNewcomerNeverGetsTheNameThatTheAdminKeyPromotes(t *testing.T) {
	s := newProxySite(t)
	_, err := s.Users.Create(t.Context(), s.Admin, "boss", auth.RoleAdmin)
	servicetest.Check(t, err)
	s.linkUser("boss", "boss")
	servicetest.Check(t, s.Users.Delete(t.Context(), s.Admin, auth.AdminName))

	newcomer := s.newBrowser().withHeader(userHeader, "Admin")
	newcomer.get(homePath).expect(200)
	_, err = s.Keys.ConfigureAdminKey(t.Context(), "a-key-of-24-characters-or-more")
	servicetest.Check(t, err)
	newcomer.get(usersPath).expect(403)
	newcomer.get(homePath).expectUser("Admin-2")
}

func TestProxysUserIsToldWhereToSignOut(t *testing.T) {
	b := newProxySite(t).newBrowser().withHeader(userHeader, "ana")
	equal(t, "the buttons", b.get(homePath).text(".top form[action='/-/sign-out'] button"), "")
	b.post("/-/sign-out", url.Values{"token": {b.csrfToken()}}).followRedirects().expectText("sign out there")
}
