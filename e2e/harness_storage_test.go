package e2e

import (
	"database/sql"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"
)

// storage is where a node keeps its installation. No other file knows the engine.
type storage struct {
	t    *testing.T
	data string // the node's folder, which its first start makes
}

func newStorage(t *testing.T) storage {
	return storage{t: t, data: filepath.Join(t.TempDir(), "data")}
}

// flags lead a server or a command to the installation.
func (s storage) flags() []string { return []string{"--data", s.data} }

func (s storage) spool() string { return filepath.Join(s.data, "spool") }

func (s storage) open() *sql.DB {
	s.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.data, "atajo.db")+"?_txlock=immediate&_pragma=busy_timeout(30000)")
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
	return func() { _ = tx.Rollback() }
}
