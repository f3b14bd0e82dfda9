package sqldb_test

import (
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestMissesAgeOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	raw := openRaw(t, "sqlite", path).db
	ctx := t.Context()
	for _, code := range []string{"old", "new"} {
		check(t, db.Misses.Add(ctx, []sqldb.MissIncrement{{Key: link.Key{Code: code}, Code: code, Added: 1, Seen: 1}}))
	}
	age := sqldb.MissRetention + time.Minute
	_, err := raw.ExecContext(ctx, `UPDATE misses SET last_at = last_at - $1 WHERE key = 'old'`, age.Milliseconds())
	check(t, err)

	listed, err := db.Misses.List(ctx, sqldb.MissQuery{Limit: 10})
	check(t, err)
	if len(listed) != 1 || listed[0].Code != "new" {
		t.Errorf("the list is %v, want only the new code", listed)
	}
	check(t, db.Misses.Prune(ctx))
	var stored string
	check(t, raw.QueryRowContext(ctx, `SELECT group_concat(code) FROM misses`).Scan(&stored))
	if stored != "new" {
		t.Errorf("the table has %s, want only the new code", stored)
	}
}

func TestPolicyHasThePlaceholdersThatAnOlderReleaseEscaped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	_, err := openRaw(t, "sqlite", path).db.ExecContext(t.Context(), `
		UPDATE domains SET root_url = 'https://a.example/%7BDOMAIN%7D',
			not_found_url = 'https://a.example/%7BORIGINAL_PATH%7D?d={DOMAIN}'`)
	check(t, err)
	policy, err := db.Policy(t.Context(), nil)
	check(t, err)
	domain := policy.Default
	got := policy.RootLocation(domain, "s.test") + " " + policy.NotFoundLocation(domain, "s.test", "a/b")
	if want := "https://a.example/s.test https://a.example/a/b?d=s.test"; got != want {
		t.Errorf("the locations are %s, want %s", got, want)
	}
}
