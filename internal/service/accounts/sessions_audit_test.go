package accounts_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const issuer = "https://login.example"

// newSignOnSite returns a site with all three ways to sign in, and the path of its SQLite file.
func newSignOnSite(t *testing.T) (*servicetest.Site, string) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	return servicetest.On(t, dbtest.OpenFile(t, path), func(config *service.Config) {
		config.SignIn = auth.SignInMethods{OIDCIssuer: issuer, Proxy: true}
		servicetest.Check(t, config.SignOnRules.Allow.UnmarshalText([]byte("staff")))
	}), path
}

// sessionEvents returns the stored events of signing in and out, oldest first.
func sessionEvents(t *testing.T, path string) []string {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	servicetest.Check(t, err)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), `
		SELECT concat_ws(' ', actor, action, subject, changes ->> '$.method.to', changes ->> '$.reason.to')
		FROM audit_events WHERE action LIKE 'user.sign%' ORDER BY id`)
	servicetest.Check(t, err)
	defer rows.Close()
	var events []string
	for rows.Next() {
		var event string
		servicetest.Check(t, rows.Scan(&event))
		events = append(events, event)
	}
	servicetest.Check(t, rows.Err())
	return events
}

func TestSigningInAndOutIsLoggedForExistingUsers(t *testing.T) {
	site, path := newSignOnSite(t)
	ctx := t.Context()
	servicetest.Check(t, site.Passwords.Set(ctx, site.Admin, "admin", password))
	signIn := func(name, password string) (string, error) {
		return site.Sessions.SignIn(ctx, name, password, visitor.ClientAddress{})
	}
	signOn := func(subject string, groups ...string) error {
		identity := auth.ExternalIdentity{Issuer: issuer, Subject: subject}
		claims := auth.Claims{Identity: identity, Nonce: auth.NewToken(), Username: subject, Groups: groups}
		return errorOf(site.SignOn.SignInByOIDC(ctx, claims))
	}

	servicetest.WantError(t, errorOf(signIn("ADMIN", "wrong")), errs.KindUnauthenticated, "")
	servicetest.WantError(t, errorOf(signIn(password, "admin")), errs.KindUnauthenticated, "")
	session, err := signIn("admin", password)
	servicetest.Check(t, err)
	servicetest.Check(t, site.Sessions.SignOut(ctx, session))
	servicetest.Check(t, site.Sessions.SignOut(ctx, session))
	servicetest.Check(t, signOn("ana", "staff"))
	servicetest.WantError(t, signOn("ana"), errs.KindForbidden, "")
	servicetest.WantError(t, signOn("outsider"), errs.KindForbidden, "")
	servicetest.Check(t, errorOf(site.SignOn.SignInByProxy(ctx, "ben")))

	want := []string{
		"(anonymous) user.sign_in_failed admin password wrong password",
		"admin user.signed_in admin password",
		"admin user.signed_out admin password",
		"ana user.signed_in ana oidc",
		"(anonymous) user.sign_in_failed ana oidc not allowed",
		"ben user.signed_in ben proxy",
	}
	if got := sessionEvents(t, path); !slices.Equal(got, want) {
		t.Errorf("the events are %q, want %q", got, want)
	}
}

func TestFloodOfFailedSignInsAddsFewEvents(t *testing.T) {
	site, path := newSignOnSite(t)
	ctx := t.Context()
	servicetest.Check(t, errorOf(site.SignOn.SignInByProxy(ctx, "ben")))
	servicetest.Check(t, errorOf(site.Users.Edit(ctx, site.Admin, "ben", accounts.UserFields{Suspended: new(true)})))
	for range 50 {
		servicetest.WantError(t, errorOf(site.SignOn.SignInByProxy(ctx, "ben")), errs.KindForbidden, "suspended")
	}
	if events := sessionEvents(t, path); len(events) != 1+10 {
		t.Errorf("the events are %q, want the sign-in and ten failures", events)
	}
}

func TestSessionIsNotStoredWithoutItsEvent(t *testing.T) {
	site, path := newSignOnSite(t)
	ctx := t.Context()
	session, err := site.SignOn.SignInByProxy(ctx, "ben")
	servicetest.Check(t, err)
	dbtest.Exec(t, path, `CREATE TRIGGER no_room BEFORE INSERT ON audit_events BEGIN SELECT RAISE(ABORT, 'full'); END`)

	servicetest.WantError(t, errorOf(site.SignOn.SignInByProxy(ctx, "ben")), 0, "full")
	servicetest.WantError(t, site.Sessions.SignOut(ctx, session), 0, "full")
	db, err := sql.Open("sqlite", path)
	servicetest.Check(t, err)
	defer db.Close()
	var sessions int
	servicetest.Check(t, db.QueryRowContext(ctx, `SELECT COUNT(*) FROM passes`).Scan(&sessions))
	if sessions != 1 {
		t.Errorf("there are %d sessions, want only the first", sessions)
	}
}
