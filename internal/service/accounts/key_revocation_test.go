package accounts_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestRequestUnderWayCannotReplaceAKeyThatAResetRevokes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		underWay, err := site.Keys.Authenticate(t.Context(), site.AddKey(site.AddMember("ana"), auth.ScopeWrite))
		servicetest.Check(t, err)
		request := accounts.ResetRequest{User: "ana", RevokeKeys: true}
		reset, err := site.Passwords.Reset(t.Context(), site.Admin, request)
		if err != nil || len(reset.Revoked) != 1 {
			t.Fatalf("Reset = %+v, %v; want one revoked key", reset, err)
		}
		_, _, err = site.Keys.Create(t.Context(), underWay, accounts.KeyRequest{})
		servicetest.WantError(t, err, errs.KindUnauthenticated, "revoked")
	})
}

func TestResetChangesNothingIfAKeyCannotBeRevoked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	site := servicetest.On(t, dbtest.OpenFile(t, path))
	site.AddKey(site.AddMember("ana"), auth.ScopeWrite)
	dbtest.Exec(t, path, `
		UPDATE users SET password_hash = 'old';
		CREATE TRIGGER refuse BEFORE DELETE ON api_keys BEGIN SELECT RAISE(ABORT, 'refused'); END`)
	_, resetErr := site.Passwords.Reset(t.Context(), site.Admin, accounts.ResetRequest{User: "ana", RevokeKeys: true})
	credentials, err := site.DB.Users.Credentials(t.Context(), "ana")
	servicetest.Check(t, err)
	if resetErr == nil || credentials.PasswordHash != "old" {
		t.Errorf("Reset: %v, and the hash is %q; want an error and no change", resetErr, credentials.PasswordHash)
	}
}

func TestAdminKeyFlagTakesOverAnExistingKeyWithoutItsLimits(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		_, secret, err := site.Keys.Create(t.Context(), site.AddMember("ana"), accounts.KeyRequest{RateLimit: "1/h"})
		servicetest.Check(t, err)
		servicetest.Check(t, errorOf(site.Keys.ConfigureAdminKey(t.Context(), secret)))
		p, err := site.Keys.Authenticate(t.Context(), secret)
		if err != nil || p.Scope != auth.ScopeAdmin || p.KeyLimits != (auth.KeyLimits{}) {
			t.Errorf("the key stands for %+v, %v; want the admin, without limits", p, err)
		}
	})
}

func TestEveryKeyThatComesOrGoesIsAudited(t *testing.T) {
	ctx := t.Context()
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	servicetest.Check(t, db.Users.AwaitFirstAdmin(ctx))
	site := servicetest.On(t, db)
	servicetest.Check(t, errorOf(site.Keys.CreateFirstAdmin(ctx)))
	servicetest.Check(t, errorOf(site.Keys.ConfigureAdminKey(ctx, "the first chosen secret")))
	dbtest.Exec(t, path, `UPDATE users SET role = 'member'`)
	servicetest.Check(t, errorOf(site.Keys.ConfigureAdminKey(ctx, "the second chosen secret")))
	site.AddKey(site.AddMember("ana"), auth.ScopeWrite)
	site.AddTeam("sales")
	_, _, err := site.Keys.Create(ctx, site.Admin, accounts.KeyRequest{Team: "sales", RateLimit: "9/m"})
	servicetest.Check(t, err)
	servicetest.Check(t, site.Users.Delete(ctx, site.Admin, "ana"))
	servicetest.Check(t, site.Teams.Delete(ctx, site.Admin, "sales"))

	file, err := sql.Open("sqlite", path)
	servicetest.Check(t, err)
	defer file.Close()
	var events, changes string
	servicetest.Check(t, file.QueryRowContext(ctx, `
		SELECT group_concat(actor || ' ' || action || ' ' || subject ORDER BY id), group_concat(changes)
		FROM audit_events WHERE action LIKE 'key.%' OR action = 'user.updated'`).Scan(&events, &changes))
	want := []string{
		"(server) key.created 1", "(server) key.created 2",
		"(server) user.updated admin", "(server) key.revoked 2", "(server) key.created 3",
		"ana key.created 4", "admin key.created 5", "admin key.revoked 4", "admin key.revoked 5",
	}
	if got := strings.Split(events, ","); !slices.Equal(got, want) {
		t.Errorf("the events are %q; want %q", got, want)
	}
	if strings.Contains(changes, "atajo_") || !strings.Contains(changes, `"rateLimit":{"from":null,"to":"9/m"}`) {
		t.Errorf("the changes hold a prefix, or lack the limit: %s", changes)
	}
}
