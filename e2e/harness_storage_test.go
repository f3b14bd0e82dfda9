package e2e

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"atajo/internal/testutil/servers"
)

// storage is where a node keeps its installation. No other file knows the engine.
type storage struct {
	t        *testing.T
	data     string // the node's folder, which its first start makes
	database string // a PostgreSQL URL; empty for SQLite in data
}

// newStorage returns room for a new installation: in PostgreSQL for the
// subtests of TestOnPostgreSQL, and else in SQLite.
func newStorage(t *testing.T) storage {
	t.Helper()
	if strings.HasPrefix(t.Name(), "TestOnPostgreSQL/") {
		return storageOn(t, servers.Postgres(t))
	}
	return storageOn(t, "")
}

// storageOn returns a new folder beside a database that other nodes may share.
func storageOn(t *testing.T, database string) storage {
	return storage{t: t, data: filepath.Join(t.TempDir(), "data"), database: database}
}

// flags lead a server or a command to the installation.
func (s storage) flags() []string {
	if s.database == "" {
		return []string{"--data", s.data}
	}
	return []string{"--data", s.data, "--database", s.database}
}

func (s storage) spool() string { return filepath.Join(s.data, "spool") }

func (s storage) open() *sql.DB {
	s.t.Helper()
	driver, source := "pgx", s.database
	if s.database == "" {
		driver, source = "sqlite", filepath.Join(s.data, "atajo.db")+"?_txlock=immediate&_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, source)
	must(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// exec changes the database behind Atajo's back.
func (s storage) exec(statement string) {
	s.t.Helper()
	_, err := s.open().Exec(statement)
	must(s.t, err)
}

// blockWrites makes every write wait until release is called. Reads go on.
func (s storage) blockWrites() (release func()) {
	s.t.Helper()
	tx, err := s.open().BeginTx(s.t.Context(), nil)
	must(s.t, err)
	if s.database != "" {
		var tables string
		must(s.t, tx.QueryRow(`SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = current_schema()`).Scan(&tables))
		_, err = tx.Exec(`LOCK ` + tables + ` IN EXCLUSIVE MODE`)
		must(s.t, err)
	}
	return func() { _ = tx.Rollback() }
}
