package dashboard

import (
	"net/url"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/http/oidc"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/oidctest"
	"atajo/internal/testutil/servicetest"
)

// signOnSite is a site that has an OpenID provider.
type signOnSite struct {
	*site
	provider *oidctest.Provider
}

func newSignOnSite(t *testing.T, options ...func(*service.Config)) signOnSite {
	t.Helper()
	return newSignOnSiteOn(t, dbtest.Open(t), oidctest.Start(t), options...)
}

func newSignOnSiteOn(
	t *testing.T, db *sqldb.DB, provider *oidctest.Provider, options ...func(*service.Config),
) signOnSite {
	t.Helper()
	var rules accounts.SignOnRules
	s := newSiteOn(t, db, func(config *service.Config) {
		config.SignIn.OIDCIssuer = provider.Issuer()
		for _, option := range options {
			option(config)
		}
		rules = config.SignOnRules
	})
	s.dashboard = New(Config{Services: s.Services, OIDC: oidc.New(oidc.Config{
		Issuer:       provider.Issuer(),
		ClientID:     provider.ClientID,
		ClientSecret: provider.ClientSecret,
		RedirectURL:  "https://" + servicetest.Domain + OIDCCallbackPath,
		NeedsGroups:  rules.UseGroups(),
	})})
	return signOnSite{site: s, provider: provider}
}

func allow(t *testing.T, list string) func(*service.Config) {
	return func(config *service.Config) {
		servicetest.Check(t, config.SignOnRules.Allow.UnmarshalText([]byte(list)))
	}
}

func adminGroup(config *service.Config) { config.SignOnRules.AdminGroup = "admins" }

func noPasswords(config *service.Config) { config.SignIn.NoPassword = true }

// leave starts a sign-in, and returns the provider's address that the browser is sent to.
func (b browser) leave(back string) string {
	b.site.t.Helper()
	return b.get(withQuery(oidcStartPath, url.Values{"back": {back}})).expect(303).header.Get("Location")
}

// signOn signs a person in with a new browser, and returns the page on which that ends.
func (s signOnSite) signOn(person oidctest.Person) response {
	s.t.Helper()
	b := s.newBrowser()
	return b.open(s.provider.Approve(b.leave(homePath), person))
}

// expectUser expects a page on which the named user is signed in.
func (r response) expectUser(name string) response {
	r.t.Helper()
	equal(r.t, "the user of "+r.url.Path, r.expect(200).text(".who"), name)
	return r
}

// expectRefusal expects a page that gives a reason, and a browser without a session.
func (r response) expectRefusal(status int, reason string) response {
	r.t.Helper()
	r.expect(status).expectText(reason)
	equal(r.t, "the session cookie", r.browser.cookies[sessionCookie], "")
	return r
}

func (s *site) userNames() []string {
	s.t.Helper()
	users, err := s.Users.List(s.t.Context(), s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	var names []string
	for _, user := range users.Items {
		names = append(names, user.Name)
	}
	return names
}

func (s *site) editUser(name string, fields accounts.UserFields) error {
	_, err := s.Users.Edit(s.t.Context(), s.Admin, name, fields)
	return err
}

// linkUser is an admin's linking of a user to a subject at the site's provider or proxy.
func (s *site) linkUser(name, subject string) {
	s.t.Helper()
	_, err := s.SignOn.Link(s.t.Context(), s.Admin, name, auth.ExternalIdentity{Subject: subject})
	servicetest.Check(s.t, err)
}
