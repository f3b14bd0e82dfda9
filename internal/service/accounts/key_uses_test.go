package accounts_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

// recordUses runs Keys.RecordUses until the test ends.
func recordUses(t *testing.T, site *servicetest.Site) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := site.Keys.RecordUses(t.Context(), slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-done })
}

func useKey(t *testing.T, site *servicetest.Site, secret string) (id int64) {
	t.Helper()
	p, err := site.Keys.Authenticate(t.Context(), secret)
	servicetest.Check(t, err)
	return p.KeyID
}

// awaitStoredUse returns a key once the database has a use of it.
func awaitStoredUse(t *testing.T, db *sqldb.DB, id int64) auth.Key {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		key, _, err := db.Keys.Find(t.Context(), id)
		servicetest.Check(t, err)
		if !key.LastUsedAt.IsZero() {
			return key
		}
	}
	t.Fatalf("no use of the key %d was stored", id)
	return auth.Key{}
}

func TestFirstUseRevealsThePrefixOfAGeneratedSecretOnly(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		generated := auth.NewSecret()
		withoutPrefix := auth.Key{Account: site.Admin.Account, Scope: auth.ScopeRead}
		_, err := db.Keys.Create(t.Context(), audit.Server(), withoutPrefix, auth.HashSecret(generated))
		servicetest.Check(t, err)
		const chosen = "atajo_CORRECTHORSEBATTERYSTAPLE2"
		servicetest.Check(t, errorOf(site.Keys.ConfigureAdminKey(t.Context(), chosen)))

		want := map[int64]string{useKey(t, site, generated): generated[:12], useKey(t, site, chosen): ""}
		recordUses(t, site)
		for id, prefix := range want {
			if key := awaitStoredUse(t, db, id); key.Prefix != prefix {
				t.Errorf("the prefix of %+v is not %q", key, prefix)
			}
		}
	})
}

func TestLockedKeyWorksAndDelaysOnlyItsOwnLastUse(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t)
	site := servicetest.On(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}))
	lockedSecret := site.AddKey(site.Admin, auth.ScopeRead)
	freeSecret := site.AddKey(site.Admin, auth.ScopeWrite)
	session := dbtest.Hold(t, url, `SELECT FROM api_keys WHERE scope = 'read' FOR UPDATE`)

	locked := useKey(t, site, lockedSecret)
	free := useKey(t, site, freeSecret)
	recordUses(t, site)
	awaitStoredUse(t, site.DB, free)
	session.Release()
	awaitStoredUse(t, site.DB, locked)
}

func TestUseSurvivesAFailedWriteAndIsWrittenWhenTheServerStops(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	site := servicetest.On(t, dbtest.OpenFile(t, path))
	secret := site.AddKey(site.Admin, auth.ScopeRead)
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	stop := func() { servicetest.Check(t, site.Keys.RecordUses(stopped, slog.New(slog.DiscardHandler))) }

	dbtest.Exec(t, path, `CREATE TRIGGER refuse BEFORE UPDATE ON api_keys BEGIN SELECT RAISE(ABORT, 'refused'); END`)
	id := useKey(t, site, secret)
	stop()
	dbtest.Exec(t, path, `DROP TRIGGER refuse`)
	stop()
	awaitStoredUse(t, site.DB, id)
}

func TestUseIsStoredAtMostOnceAMinute(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		id := useKey(t, site, site.AddKey(site.Admin, auth.ScopeRead))
		first := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		for _, step := range []struct{ used, want time.Duration }{
			{0, 0}, {59 * time.Second, 0}, {time.Minute, time.Minute}, {0, time.Minute},
		} {
			locked, err := db.Keys.RecordUses(t.Context(), []sqldb.KeyUse{{KeyID: id, At: first.Add(step.used)}})
			servicetest.Check(t, err)
			if got := awaitStoredUse(t, db, id).LastUsedAt.Sub(first); got != step.want || len(locked) > 0 {
				t.Errorf("after a use at +%s the last is at +%s, and %v are locked; want +%s",
					step.used, got, locked, step.want)
			}
		}
	})
}
