package sqldb_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// rawSQL reaches a database behind the store's back.
type rawSQL struct {
	t  *testing.T
	db *sql.DB
}

func openRaw(t *testing.T, driver, name string) rawSQL {
	t.Helper()
	db, err := sql.Open(driver, name)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return rawSQL{t: t, db: db}
}

// rows returns a query's rows as sorted lines, which are alike on both engines.
func (r rawSQL) rows(query string) (lines []string) {
	r.t.Helper()
	rows, err := r.db.QueryContext(r.t.Context(), query)
	check(r.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	check(r.t, err)
	for rows.Next() {
		fields := make([]any, len(columns))
		for i := range fields {
			fields[i] = new(any)
		}
		check(r.t, rows.Scan(fields...))
		var words []string
		for _, field := range fields {
			value := *field.(*any)
			if flag, ok := value.(bool); ok {
				value = map[bool]int{false: 0, true: 1}[flag]
			}
			words = append(words, fmt.Sprint(value))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	check(r.t, rows.Err())
	slices.Sort(lines)
	return lines
}

// The tables that must be alike on both engines. SQLite's link_counter is a
// sequence in PostgreSQL.
const (
	sqliteTables = `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'schema_versions', 'link_counter')`
	postgresTables = `SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace
		AND relkind IN ('r', 'p') AND NOT relispartition AND relname <> 'schema_versions'`
)

func TestBothEnginesHaveTheSameTablesAndColumns(t *testing.T) {
	path, url := filepath.Join(t.TempDir(), "atajo.db"), servers.Postgres(t)
	dbtest.OpenFile(t, path)
	dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: 2})
	sqlite, postgres := openRaw(t, "sqlite", path), openRaw(t, "pgx", url)

	const versions = `SELECT 'schema version', max(version_id) FROM schema_versions`
	inSQLite := append(sqlite.rows(versions), sqlite.rows(`
		SELECT t.name, c.name, c.type, iif(c."notnull" OR c.pk, 'required', 'optional')
		FROM (`+sqliteTables+`) t, pragma_table_info(t.name) c`)...)
	inPostgres := append(postgres.rows(versions), postgres.rows(`
		SELECT table_name, column_name,
			CASE WHEN data_type IN ('smallint', 'integer', 'bigint', 'boolean') THEN 'INTEGER'
				WHEN data_type = 'double precision' THEN 'REAL' WHEN data_type = 'bytea' THEN 'BLOB' ELSE upper(data_type) END,
			CASE is_nullable WHEN 'NO' THEN 'required' ELSE 'optional' END
		FROM information_schema.columns WHERE table_schema = current_schema() AND table_name IN (`+postgresTables+`)`)...)

	if !slices.Contains(inSQLite, "links url TEXT required") {
		t.Fatalf("the columns were not read: %q", inSQLite)
	}
	for _, column := range slices.Concat(inSQLite, inPostgres) {
		if a, b := slices.Contains(inSQLite, column), slices.Contains(inPostgres, column); a != b {
			t.Errorf("%s: in SQLite %t, in PostgreSQL %t", column, a, b)
		}
	}
}

func TestNodesThatOpenAnEmptyDatabaseTogetherShareOneInstallation(t *testing.T) {
	p := sqldb.Postgres{URL: servers.Postgres(t), Partitions: 4}
	installations := make([]sqldb.Installation, 6)
	together(len(installations), func(i int) {
		s, err := sqldb.OpenPostgres(t.Context(), p, sqldb.MayCreate)
		if err == nil {
			installations[i] = s.Installation()
			err = s.Close()
		}
		if err != nil {
			t.Error(err)
		}
	})
	for i, installation := range installations {
		if installation.ID == "" || !reflect.DeepEqual(installation, installations[0]) {
			t.Errorf("node %d has the installation %q, and the first %q", i, installation.ID, installations[0].ID)
		}
	}
}

func TestOpeningWhatMustExistCreatesNothing(t *testing.T) {
	url := servers.Postgres(t)
	if _, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url}, sqldb.MustExist); !errors.Is(err, sqldb.ErrNoDatabase) {
		t.Errorf("OpenPostgres: %v; want ErrNoDatabase", err)
	}
	if tables := openRaw(t, "pgx", url).rows(`SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`); len(tables) > 0 {
		t.Errorf("it made %q", tables)
	}
	dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}) // the failure left no lock behind
}

func TestPartitionsShareTheLinksAndAreFixedAtTheFirstStart(t *testing.T) {
	url := servers.Postgres(t)
	s := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: 4})
	var drafts []*sqldb.LinkInsert
	for i := range 100 {
		drafts = append(drafts, &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))})
	}
	check(t, s.Links.Create(t.Context(), drafts))
	if used := openRaw(t, "pgx", url).rows(`SELECT DISTINCT tableoid::regclass::text FROM links`); len(used) != 4 {
		t.Errorf("the links are in %q; want 4 partitions", used)
	}

	_, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url, Partitions: 8}, sqldb.MayCreate)
	if err == nil || !strings.Contains(err.Error(), "it has 4 partitions") {
		t.Errorf("opening with 8 partitions: %v; want to hear of the 4", err)
	}
	for _, partitions := range []int{0, 4} {
		again := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: partitions})
		if _, err := again.Links.Find(t.Context(), link.DefaultDomain, "0000042"); err != nil {
			t.Errorf("opened with %d partitions: %v", partitions, err)
		}
	}
}

// OpenReplica reads its URL as OpenPostgres does, and does not connect.
func TestPasswordIsNeverTakenForTheDatabase(t *testing.T) {
	for url, valid := range map[string]bool{
		"postgres://atajo:12/sesame@db.invalid/atajo":   false,
		"postgres://atajo:/sesame@db.invalid":           false,
		"postgres://atajo:12%2Fsesame@db.invalid/atajo": true,
		"postgres://atajo:sesame@db.invalid/at%40home":  true,
	} {
		replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: url})
		if err == nil {
			check(t, replica.Close())
		}
		if (err == nil) != valid || strings.Contains(fmt.Sprint(err), "sesame") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
