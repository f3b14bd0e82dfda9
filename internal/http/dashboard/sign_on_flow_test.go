package dashboard

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/oidctest"
	"atajo/internal/testutil/servicetest"
)

func queryOf(t *testing.T, address string) url.Values {
	t.Helper()
	parsed, err := url.Parse(address)
	servicetest.Check(t, err)
	return parsed.Query()
}

func TestSignOnStartsInTwoTabsOnOneNodeAndEndsOnAnother(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		provider := oidctest.Start(t)
		first := newSignOnSiteOn(t, db, provider, allow(t, "work.example"))
		second := newSignOnSiteOn(t, db, provider, allow(t, "work.example"))
		b := first.newBrowser()
		start := b.open("/-/overview?range=24h").control("a", "Sign in with single sign-on").AttrOr("href", "")
		firstTab := b.get(start).expect(303).header.Get("Location")
		secondTab := b.leave(keysPath)

		query := queryOf(t, firstTab)
		equal(t, "the challenge's method", query.Get("code_challenge_method"), "S256")
		equal(t, "the scopes", query.Get("scope"), "openid profile email")
		for _, name := range []string{"state", "nonce", "code_challenge"} {
			if query.Get(name) == queryOf(t, secondTab).Get(name) {
				t.Errorf("both tabs have the %s %q", name, query.Get(name))
			}
		}

		b.site = second.site
		ana := oidctest.Employee("ana")
		b.get(provider.Approve(firstTab, ana)).expectRedirect("/-/overview?range=24h")
		page := b.open(provider.Approve(secondTab, ana)).expectPath(keysPath).expectUser("ana")
		equal(t, "the users", first.userNames(), []string{"admin", "ana"})
		equal(t, "the cookies", slices.Sorted(maps.Keys(b.cookies)), []string{sessionCookie, "atajo_ticket"})

		page.submit("Sign out", nil).expectText("signed out of Atajo, but not of your identity provider")
		equal(t, "signed in", b.isSignedIn(), false)
	})
}

func TestSignOnReturnsOnlyToAPageOfTheDashboard(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	for back, want := range map[string]string{
		"https://other.example/-/": homePath,
		"//other.example/-/":       homePath,
		"/-/../sale":               homePath,
		oidcStartPath:              homePath,
		keysPath + "?q=" + strings.Repeat("w", 5_000): keysPath,
	} {
		b := s.newBrowser()
		b.get(s.provider.Approve(b.leave(back), oidctest.Employee("ana"))).expectRedirect(want)
	}
}

func TestAbandonedSignOnsLeaveFewCookies(t *testing.T) {
	b := newSignOnSite(t).newBrowser()
	for range 3 * maxOpenFlows {
		b.leave(homePath)
	}
	equal(t, "the number of cookies", len(b.cookies), maxOpenFlows)
}

func TestSignInPageOnAnotherHostStartsTheSignOnAtTheDefaultDomain(t *testing.T) {
	b := newSignOnSite(t).newBrowser()
	b.host = "localhost:8080"
	address := b.get(signInPath).control("a", "Sign in with single sign-on").AttrOr("href", "")
	equal(t, "the address", address, "https://"+servicetest.Domain+oidcStartPath)
}

func TestInvalidIDTokenGivesNoSession(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	ana := oidctest.Employee("ana")
	for _, c := range []struct {
		person oidctest.Person
		reason string
	}{
		{ana.With("nonce", "other"), "nonce"},
		{ana.With("nonce", nil), "nonce"},
		{ana.With("aud", "other"), "audience"},
		{ana.With("aud", []string{s.provider.ClientID, "other"}).With("azp", "other"), "another client"},
		{ana.With("iss", "https://other.example"), "different provider"},
		{ana.With("exp", time.Now().Add(-time.Minute).Unix()), "expired"},
		{ana.With("sub", nil), "subject: is required"},
		{ana.With("sub", "a\x00b"), "control character"},
	} {
		s.signOn(c.person).expectRefusal(403, c.reason)
	}

	s.provider.Rewrite(mockoidc.TokenEndpoint, func(answer oidctest.Claims) {
		signature := func(name string) string { return strings.Split(answer[name].(string), ".")[2] }
		unsigned := strings.TrimSuffix(answer["id_token"].(string), signature("id_token"))
		answer["id_token"] = unsigned + signature("access_token")
	})
	s.signOn(ana).expectRefusal(403, "signature")
	s.provider.Rewrite(mockoidc.TokenEndpoint, func(answer oidctest.Claims) { delete(answer, "id_token") })
	s.signOn(ana).expectRefusal(403, "there is none")
	equal(t, "the users", s.userNames(), []string{"admin"})

	s.provider.Rewrite(mockoidc.TokenEndpoint, nil)
	s.signOn(ana).expectUser("ana")
}

func TestCallbackWorksOnceAndOnlyInItsOwnBrowser(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"))
	b := s.newBrowser()
	callback := s.provider.Approve(b.leave(homePath), oidctest.Employee("ana"))
	cookies := maps.Clone(b.cookies)
	replay := func() response {
		copied := s.newBrowser()
		copied.cookies = maps.Clone(cookies)
		return copied.open(callback)
	}

	other := s.newBrowser()
	ownState := queryOf(t, other.leave(homePath)).Get("state")
	other.open(callback).expectRefusal(403, "another browser")
	other.open(OIDCCallbackPath).expectRefusal(403, "another browser")
	b.open(callback).expectUser("ana")
	b.open(callback).expect(403).follow("Go on as ana").expectUser("ana")

	replay().expectRefusal(403, "used already")
	s.provider.ForgetRedemptions()
	replay().expectRefusal(403, "used already")

	// Without the first browser's PKCE verifier, its code is of no use.
	s.provider.ForgetRedemptions()
	stolen := url.Values{"state": {ownState}, "code": {queryOf(t, callback).Get("code")}}
	other.open(withQuery(OIDCCallbackPath, stolen)).expectRefusal(403, "start again")
}

func TestProvidersErrorIsShownAsTextAndLeadsToAnotherAttempt(t *testing.T) {
	b := newSignOnSite(t).newBrowser()
	answer := url.Values{
		"state":             {queryOf(t, b.leave(keysPath)).Get("state")},
		"error":             {"access_denied"},
		"error_description": {"<b>Not assigned</b>"},
	}
	page := b.open(withQuery(OIDCCallbackPath, answer)).expectRefusal(403, "access_denied <b>Not assigned</b>")
	equal(t, "the way on", page.control("a", "Try again").AttrOr("href", ""), oidcStartPath+"?back=%2F-%2Fkeys")
}

func TestWrongClientSecretIsNamedAndNotShown(t *testing.T) {
	provider := oidctest.Start(t)
	secret := provider.ClientSecret
	provider.ClientSecret = "mistyped-secret"
	s := newSignOnSiteOn(t, dbtest.Open(t), provider)
	provider.ClientSecret = secret

	page := s.signOn(oidctest.Employee("ana")).expectRefusal(503, "--oidc-client-secret")
	equal(t, "the page shows the secret", strings.Contains(page.body, "mistyped-secret"), false)
}

func TestProviderThatIsDownStopsOnlyItsOwnSignInsAndOnlyMeanwhile(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"), adminGroup)
	s.setPassword("admin")
	s.provider.SetDown(mockoidc.DiscoveryEndpoint, true)
	s.newBrowser().get(oidcStartPath).expectRefusal(503, "does not answer").
		follow("Back to the sign-in").signIn().expectUser("admin")
	s.provider.SetDown(mockoidc.DiscoveryEndpoint, false)

	ana := oidctest.Employee("ana").With("groups", nil)
	for _, endpoint := range []string{mockoidc.TokenEndpoint, mockoidc.JWKSEndpoint, mockoidc.UserinfoEndpoint} {
		s.provider.SetDown(endpoint, true)
		s.signOn(ana).expectRefusal(503, "does not answer")
		s.provider.SetDown(endpoint, false)
	}
	s.signOn(ana).expectUser("ana")
}

func TestSignOnAsksOnlyForScopesThatTheProviderLists(t *testing.T) {
	for want, supported := range map[string][]string{
		"openid profile email groups": {"openid", "email", "groups", "profile", "phone"},
		"openid email":                {"openid", "email"},
		"openid profile email":        nil,
	} {
		s := newSignOnSite(t, adminGroup)
		s.provider.Rewrite(mockoidc.DiscoveryEndpoint, func(c oidctest.Claims) { c["scopes_supported"] = supported })
		equal(t, "the scopes", queryOf(t, s.newBrowser().leave(homePath)).Get("scope"), want)
	}
}

func TestClaimsAreReadInEachFormThatProvidersUse(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example,staff"))
	onlyAtUserinfo := func(p oidctest.Person) oidctest.Person {
		return oidctest.Person{Subject: p.Subject, UserInfo: p.Token}
	}
	s.signOn(onlyAtUserinfo(oidctest.Employee("ana"))).expectUser("ana")
	s.signOn(onlyAtUserinfo(oidctest.Employee("ben", "staff").With("email", nil))).expectUser("ben")
	s.signOn(oidctest.Employee("cat").With("email_verified", "true")).expectUser("cat")
	s.signOn(oidctest.Employee("dan").With("email", nil).With("groups", "staff")).expectUser("dan")
	s.signOn(oidctest.Employee("eva").With("preferred_username", nil)).expectUser("eva@work.example")

	s.signOn(oidctest.Employee("fay").With("email_verified", "false")).expectRefusal(403, "is verified")
	mixed := oidctest.Employee("gus").With("email_verified", nil)
	mixed.UserInfo = oidctest.Claims{"email": "gus@home.example", "email_verified": true}
	s.signOn(mixed).expectRefusal(403, "gus@home.example")
	s.signOn(onlyAtUserinfo(oidctest.Employee("hal").With("sub", "other"))).expectRefusal(403, "another person")
}

func TestFormKeepsItsInputAcrossASignOnInAnotherTab(t *testing.T) {
	s := newSignOnSite(t, allow(t, "work.example"), noPasswords)
	page := s.signOn(oidctest.Employee("ana"))
	b := page.browser
	b.endSession()

	const resume = "I have signed in: go on"
	page = page.submit("Shorten", inputs{"url": target}).submit(resume, nil).expect(403).expectText("not signed in yet")
	b.open(s.provider.Approve(b.leave(homePath), oidctest.Employee("ana")))
	equal(t, "the input", page.submit(resume, nil).expect(200).value("url"), target)
	equal(t, "the number of links", len(s.codes()), 0)
}
