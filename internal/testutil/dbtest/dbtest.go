// Package dbtest gives tests real, empty databases.
package dbtest

import (
	"database/sql"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb" //nolint:depguard // only tests import this package
	"atajo/internal/testutil/servers"
)

// Open returns a fresh SQLite store, which closes with the test.
func Open(t testing.TB) *sqldb.DB {
	t.Helper()
	return OpenFile(t, filepath.Join(t.TempDir(), "atajo.db"))
}

// Each runs test as a subtest on a fresh store of each engine.
func Each(t *testing.T, test func(t *testing.T, s *sqldb.DB)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, Open(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})) })
	t.Run("partitioned", func(t *testing.T) {
		test(t, OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t), Partitions: 4}))
	})
}

// OpenPostgres returns a PostgreSQL store, which closes with the test.
func OpenPostgres(t testing.TB, p sqldb.Postgres) *sqldb.DB {
	t.Helper()
	s, err := sqldb.OpenPostgres(t.Context(), p, sqldb.MayCreate)
	return closing(t, s, err)
}

// OpenFile is Open for a test that needs the file again.
func OpenFile(t testing.TB, path string) *sqldb.DB {
	t.Helper()
	s, err := sqldb.OpenSQLite(t.Context(), path, sqldb.MayCreate)
	return closing(t, s, err)
}

func closing(t testing.TB, s *sqldb.DB, err error) *sqldb.DB {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Exec runs SQL on a SQLite file behind the store's back, as a restore does.
func Exec(t *testing.T, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

var lastID atomic.Int64

// NewLink returns an active link without an owner. Its ID is unique, and far
// above those that a test's store reserves.
func NewLink(kind link.Kind, code string) *link.Link {
	return &link.Link{
		Route:     link.Route{ID: 1<<50 + lastID.Add(1), Kind: kind, Code: code, URL: "https://example.com/"},
		CreatedAt: time.Now().UTC().Truncate(time.Millisecond),
	}
}

// Create stores and returns a link whose code must be free.
func Create(t testing.TB, s *sqldb.DB, l *link.Link) *link.Link {
	t.Helper()
	draft := &sqldb.LinkInsert{Link: l}
	if err := s.Links.Create(t.Context(), []*sqldb.LinkInsert{draft}); err != nil || draft.Taken {
		t.Fatalf("create %q: taken = %t, error = %v", l.Code, draft.Taken, err)
	}
	return l
}
