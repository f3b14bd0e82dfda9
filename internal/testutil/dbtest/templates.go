package dbtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servers"
)

// Migrating a database costs more than most tests do, so Open and Each copy a template that has been migrated once.

// forgetInstallation deletes what a new database is seeded with, so that each copy of a template becomes an
// installation with an ID and keys of its own.
const forgetInstallation = `DELETE FROM settings; DELETE FROM feed_state; DELETE FROM changes; DELETE FROM domains`

// sqliteTemplate returns the contents of a migrated SQLite file without an installation.
var sqliteTemplate = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "atajo-template-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	ctx := context.Background()
	path := filepath.Join(folder, "atajo.db")
	db, err := sqldb.OpenSQLite(ctx, path, sqldb.MayCreate)
	if err != nil {
		return nil, err
	}
	if err := makeTemplate(ctx, db, "sqlite", path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// migratedFile returns the path of a new copy of sqliteTemplate.
func migratedFile(t testing.TB) string {
	t.Helper()
	template, err := sqliteTemplate()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "atajo.db")
	if err := os.WriteFile(path, template, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// migratedPostgres returns how to open a new, migrated database without an installation.
func migratedPostgres(t testing.TB, partitions int) sqldb.Postgres {
	t.Helper()
	// The template outlives this process, so its name must change with the schema.
	name := fmt.Sprintf("%s_%d", sqldb.MigrationsHash(), partitions)
	url := servers.PostgresFromTemplate(t, name, func(url string) error {
		db, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url, Partitions: partitions}, sqldb.MayCreate)
		if err != nil {
			return err
		}
		return makeTemplate(t.Context(), db, "pgx", url)
	})
	return sqldb.Postgres{URL: url, Partitions: partitions}
}

// makeTemplate closes a new database, and deletes its installation.
func makeTemplate(ctx context.Context, db *sqldb.DB, driver, source string) error {
	if err := db.Close(); err != nil {
		return err
	}
	raw, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	_, err = raw.ExecContext(ctx, forgetInstallation)
	return errors.Join(err, raw.Close())
}
