// Package servicetest sets up the services on a real database, for the tests of services and handlers.
package servicetest

import (
	"net/netip"
	"strings"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// Domain is the name of the default domain. Its scheme is https.
const Domain = "go.example"

// Site is an installation with one user, the admin. Its methods fail the test on an error.
type Site struct {
	*service.Services
	DB    *sqldb.DB
	Admin auth.Principal

	t testing.TB
}

// New returns a Site on a new SQLite database, with no rate limits. Each option may change the configuration.
func New(t testing.TB, options ...func(*service.Config)) *Site {
	t.Helper()
	return On(t, dbtest.Open(t), options...)
}

// On returns a Site on the given database. Several sites on one database act as the nodes of a cluster.
func On(t testing.TB, db *sqldb.DB, options ...func(*service.Config)) *Site {
	t.Helper()
	config := service.Config{
		DB:           db,
		WebhookAllow: webhook.AllowList{netip.MustParsePrefix("127.0.0.1/32")},
		BaseURL:      link.BaseURL{Scheme: "https", Domain: Domain},
		CodeLength:   code.MinLength,
	}
	for _, option := range options {
		option(&config)
	}
	services, err := service.New(t.Context(), config)
	Check(t, err)
	if config.SignIn != (auth.SignInMethods{}) {
		Check(t, db.Settings.SaveServer(t.Context(), sqldb.ServerSettings{
			BaseURL:        config.BaseURL.String(),
			CodeLength:     config.CodeLength,
			ClickRetention: sqldb.DefaultClickRetention,
			MakerRetention: sqldb.DefaultMakerRetention,
			SignIn:         config.SignIn,
		}))
	}

	admin, err := db.Users.Find(t.Context(), auth.AdminName)
	if errs.KindOf(err) == errs.KindNotFound {
		admin, err = db.Users.Create(t.Context(), audit.Server(), auth.AdminName, auth.RoleAdmin)
	}
	Check(t, err)
	return &Site{Services: services, DB: db, Admin: auth.NewPrincipal(admin, auth.ScopeAdmin), t: t}
}

// AddMember creates a member, and returns them as a principal with the write scope.
func (s *Site) AddMember(name string) auth.Principal {
	s.t.Helper()
	user, err := s.Users.Create(s.t.Context(), s.Admin, name, auth.RoleMember)
	Check(s.t, err)
	return auth.NewPrincipal(user, auth.ScopeWrite)
}

// AddTeam creates a team without members.
func (s *Site) AddTeam(name string) auth.Account {
	s.t.Helper()
	team, err := s.Teams.Create(s.t.Context(), s.Admin, name)
	Check(s.t, err)
	return team
}

// Join gives a principal's user a role in a team, and returns the principal with all of their teams.
func (s *Site) Join(p auth.Principal, team auth.Account, role auth.TeamRole) auth.Principal {
	s.t.Helper()
	_, err := s.Teams.SetMember(s.t.Context(), s.Admin, team.Name, p.Account.Name, role)
	Check(s.t, err)
	p.Teams, err = s.DB.Teams.Memberships(s.t.Context(), p.Account.ID)
	Check(s.t, err)
	return p
}

// AddKey creates an API key for a principal's user, and returns its secret.
func (s *Site) AddKey(p auth.Principal, scope auth.Scope) string {
	s.t.Helper()
	_, secret, err := s.Keys.Create(s.t.Context(), p, accounts.KeyRequest{Scope: scope})
	Check(s.t, err)
	return secret
}

// AddLink creates a link with an alias. Unless the fields give a target, it is https://example.com/ and the alias.
func (s *Site) AddLink(p auth.Principal, alias string, fields links.Fields) *link.Link {
	s.t.Helper()
	if fields.URL == nil {
		fields.URL = new("https://example.com/" + alias)
	}
	l, err := s.Links.Create(s.t.Context(), p, links.CreateRequest{Alias: &alias, Fields: fields})
	Check(s.t, err)
	return l
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails the test unless err is of the given kind, and its message contains text.
func WantError(t testing.TB, err error, kind errs.Kind, text string) {
	t.Helper()
	if err == nil || errs.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, of kind %v; want one of kind %v that contains %q",
			err, errs.KindOf(err), kind, text)
	}
}
