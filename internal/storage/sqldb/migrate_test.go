package sqldb_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func TestBothEnginesHaveTheSameTablesAndColumns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	url := servers.Postgres(t)
	dbtest.OpenFile(t, path)
	dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: 2})
	sqlite := openRaw(t, "sqlite", path)
	postgres := openRaw(t, "pgx", url)

	// Both queries for columns return the table, the column, its type in SQLite's terms, and whether it may be NULL.
	const (
		schemaVersion = `SELECT 'schema version', max(version_id) FROM schema_versions`
		sqliteColumns = `
			SELECT t.name, c.name, c.type, iif(c."notnull" OR c.pk, 'required', 'optional')
			FROM (` + sqliteTables + `) t, pragma_table_info(t.name) c`
		postgresColumns = `
			SELECT table_name, column_name,
				CASE WHEN data_type IN ('smallint', 'integer', 'bigint', 'boolean') THEN 'INTEGER'
					WHEN data_type = 'double precision' THEN 'REAL'
					WHEN data_type = 'bytea' THEN 'BLOB'
					ELSE upper(data_type) END,
				CASE is_nullable WHEN 'NO' THEN 'required' ELSE 'optional' END
			FROM information_schema.columns
			WHERE table_schema = current_schema() AND table_name IN (` + postgresTables + `)`
	)
	sqliteSchema := slices.Concat(sqlite.rows(schemaVersion), sqlite.rows(sqliteColumns))
	postgresSchema := slices.Concat(postgres.rows(schemaVersion), postgres.rows(postgresColumns))

	if !slices.Contains(sqliteSchema, "links url TEXT required") {
		t.Fatalf("the columns were not read: %q", sqliteSchema)
	}
	for _, line := range sqliteSchema {
		if !slices.Contains(postgresSchema, line) {
			t.Errorf("only SQLite has: %s", line)
		}
	}
	for _, line := range postgresSchema {
		if !slices.Contains(sqliteSchema, line) {
			t.Errorf("only PostgreSQL has: %s", line)
		}
	}
}

func TestNewerSchemaIsRejected(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	check(t, dbtest.OpenFile(t, path).Close())
	dbtest.Exec(t, path, `INSERT INTO schema_versions (version_id, is_applied) VALUES (99999, TRUE)`)

	_, err := sqldb.OpenSQLite(t.Context(), path, sqldb.MayCreate)
	if err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("OpenSQLite: %v; want an error about a newer version", err)
	}
}
