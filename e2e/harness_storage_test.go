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

// storage is a node's data folder and database. Its methods work on both SQLite
// and PostgreSQL, so a test that uses them runs on either.
type storage struct {
	t        *testing.T
	dataDir  string // It does not exist until the node's first start.
	database string // A PostgreSQL URL, or "" for a SQLite file in dataDir.
}

// newStorage returns empty storage for a new installation. It uses PostgreSQL in
// the subtests of TestOnPostgreSQL, and SQLite everywhere else.
func newStorage(t *testing.T) storage {
	t.Helper()
	if strings.HasPrefix(t.Name(), "TestOnPostgreSQL/") {
		return newStorageOn(t, servers.Postgres(t))
	}
	return newStorageOn(t, "")
}

// newStorageOn returns storage with a new data folder and the given PostgreSQL
// database, which other nodes may share. An empty URL selects SQLite.
func newStorageOn(t *testing.T, database string) storage {
	return storage{t: t, dataDir: filepath.Join(t.TempDir(), "data"), database: database}
}

// flags returns the flags that point a server or a command at the storage.
func (s storage) flags() []string {
	if s.database == "" {
		return []string{"--data", s.dataDir}
	}
	return []string{"--data", s.dataDir, "--database", s.database}
}

// spoolDir returns the folder in which clicks wait until they are stored or sent to Kafka.
func (s storage) spoolDir() string {
	return filepath.Join(s.dataDir, "spool")
}

// sqliteFile returns the path of the database, if it is SQLite.
func (s storage) sqliteFile() string {
	return filepath.Join(s.dataDir, "atajo.db")
}

// openDB connects to the database directly, until the test ends.
func (s storage) openDB() *sql.DB {
	s.t.Helper()
	driver := "pgx"
	source := s.database
	if s.database == "" {
		driver = "sqlite"
		source = s.sqliteFile() + "?_txlock=immediate&_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, source)
	must(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// exec runs a SQL statement directly. Running nodes are not told of the change.
func (s storage) exec(statement string) {
	s.t.Helper()
	_, err := s.openDB().Exec(statement)
	must(s.t, err)
}

// failCertificate stores that the order of a host's certificate has failed. The storage's node must run without
// --tls-listen, so that it orders nothing.
func (s storage) failCertificate(host, lastError string) {
	s.t.Helper()
	s.exec(`INSERT INTO settings (name, value) VALUES ('acme_directory', 'https://127.0.0.1/unused')
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`)
	s.exec(`
		INSERT INTO certificates (name, failures, error_type, last_error, last_attempt_at, next_attempt_at,
			revision)
		VALUES ('` + host + `', 1, 'dns', '` + lastError + `', 1000, 2000, 1)`)
}

// blockWrites makes every write to the database wait until release is called.
// Reads are not affected.
func (s storage) blockWrites() (release func()) {
	s.t.Helper()
	// On SQLite, beginning the transaction takes the write lock, because of _txlock=immediate.
	tx, err := s.openDB().BeginTx(s.t.Context(), nil)
	must(s.t, err)
	if s.database != "" {
		const listTables = `SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = current_schema()`
		var tables string
		must(s.t, tx.QueryRow(listTables).Scan(&tables))
		_, err = tx.Exec(`LOCK ` + tables + ` IN EXCLUSIVE MODE`)
		must(s.t, err)
	}
	return func() { _ = tx.Rollback() }
}
