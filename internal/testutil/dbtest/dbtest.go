// Package dbtest gives tests real, empty databases, and fills them with links and clicks.
//
// Most tests call Open for a SQLite database, or Each to run on every database engine. A test that needs PostgreSQL is
// skipped unless package servers has a server for it. Every database is closed when its test ends.
package dbtest

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servers"
)

// poolSizeVariable names the environment variable that, if set, puts a PgBouncer with that many sessions in front of
// every database that OpenPostgres opens.
const poolSizeVariable = "ATAJO_TEST_POOL_SIZE"

// Each runs test as three subtests, each on a new database: SQLite, PostgreSQL, and PostgreSQL with partitioned links.
// Under TestOnUnusualPostgreSQL it uses other databases: see eachUnusual.
func Each(t *testing.T, test func(t *testing.T, db *sqldb.DB)) {
	t.Helper()
	if strings.HasPrefix(t.Name(), unusualTest) {
		eachUnusual(t, test)
		return
	}
	t.Run("sqlite", func(t *testing.T) {
		test(t, Open(t))
	})
	t.Run("postgres", func(t *testing.T) {
		test(t, OpenPostgres(t, migratedPostgres(t, 0)))
	})
	t.Run("partitioned", func(t *testing.T) {
		test(t, OpenPostgres(t, migratedPostgres(t, 4)))
	})
}

// Open returns a new SQLite database in a temporary folder.
func Open(t testing.TB) *sqldb.DB {
	t.Helper()
	return OpenFile(t, migratedFile(t))
}

// OpenFile opens the SQLite database at path, and creates it if necessary.
func OpenFile(t testing.TB, path string) *sqldb.DB {
	t.Helper()
	db, err := sqldb.OpenSQLite(t.Context(), path, sqldb.MayCreate)
	if err != nil {
		t.Fatal(err)
	}
	closeAfterTest(t, db)
	return db
}

// OpenPostgres opens a PostgreSQL database, and creates the installation in it if necessary.
func OpenPostgres(t testing.TB, p sqldb.Postgres) *sqldb.DB {
	t.Helper()
	if size := os.Getenv(poolSizeVariable); size != "" {
		p.URL = servers.OwnPooler(t, p.URL, "default_pool_size="+size).URL
	}
	return openPostgres(t, p)
}

func openPostgres(t testing.TB, p sqldb.Postgres) *sqldb.DB {
	t.Helper()
	db, err := sqldb.OpenPostgres(t.Context(), p, sqldb.MayCreate)
	if err != nil {
		t.Fatal(err)
	}
	closeAfterTest(t, db)
	return db
}

func closeAfterTest(t testing.TB, db *sqldb.DB) {
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
}

// Exec runs SQL directly on a SQLite file. The change bypasses package sqldb and its change feed, as a restore does.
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
