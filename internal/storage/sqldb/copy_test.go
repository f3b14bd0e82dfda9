package sqldb_test

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// move is a SQLite installation that has a row in every table, and a new
// PostgreSQL database.
type move struct {
	t              *testing.T
	path           string
	postgres       sqldb.Postgres
	from           *sqldb.DB
	source, target rawSQL

	sale        *link.Link // has 7 clicks, of which 4 are pending
	idBlock     int64
	deletedUser auth.User // the newest, as is the key
	deletedKey  auth.Key
}

func newMove(t *testing.T, partitions int) *move {
	t.Helper()
	m := &move{t: t, path: filepath.Join(t.TempDir(), "atajo.db")}
	m.postgres = sqldb.Postgres{URL: servers.Postgres(t), Partitions: partitions}
	m.from = dbtest.OpenFile(t, m.path)
	m.source, m.target = openRaw(t, "sqlite", m.path), openRaw(t, "pgx", m.postgres.URL)
	m.fill(m.from)
	return m
}

// fill must grow with the schema.
func (m *move) fill(s *sqldb.DB) {
	t, ctx := m.t, m.t.Context()
	check(t, s.Settings.SaveSite(ctx, sqldb.Site{BaseURL: "https://go.example.com", CodeLength: 9}))
	_, err := s.Keys.ConfigureAdminKey(ctx, []byte("\x00\xffadmin"))
	check(t, err)
	instance, err := s.Instances.Register(ctx, "folder", "")
	check(t, err)
	_, err = s.Instances.ClaimConsumerGroup(ctx, "group", instance)
	check(t, err)
	record(t, s, dbtest.Batches(t, time.Now(), []click.Click{{Route: &link.Route{ID: 1}, At: 0}})...)
	pruneAll(t, s.Clicks.PruneLedger, time.Now().Add(time.Minute))
	ana := addUser(t, s, "Ana", auth.RoleMember)
	_, err = s.Keys.Create(ctx, ana, "laptop", auth.ScopeWrite, []byte("ana"))
	check(t, err)
	check(t, s.Tokens.Create(ctx, sqldb.Credentials{User: ana}, sqldb.Token{Hash: []byte("pass"), Purpose: sqldb.PurposeSession, ExpiresAt: noon}))
	check(t, s.Uploads.Save(ctx, ana.ID, "upload", []sqldb.UploadedFile{{Name: "links.csv", Content: []byte("\x00\xff")}}))
	m.deletedUser = addUser(t, s, "gone", auth.RoleMember)
	m.deletedKey, err = s.Keys.Create(ctx, m.deletedUser, "", auth.ScopeRead, []byte("gone"))
	check(t, err)
	check(t, s.Users.Delete(ctx, "gone"))

	m.idBlock, err = s.Links.ReserveIDs(ctx, 0)
	check(t, err)
	m.sale = owned(ana, link.Alias, "Café/🎉")
	m.sale.Title, m.sale.Tags, m.sale.ExpiresAt = "A \\N, a \"quote\"\tand a tab", []string{"año", "print"}, noon
	dbtest.Create(t, s, m.sale)
	dbtest.Create(t, s, dbtest.NewLink(link.Generated, "AbCdEfG"))
	dbtest.Create(t, s, owned(ana, link.Imported, "abcdefg"))
	editLink(t, s, "abcdefg", func(l *link.Link) { l.Disabled = true })
	dbtest.Create(t, s, owned(ana, link.Alias, "deleted"))
	deleteLink(t, s, "deleted")
	editLink(t, s, "AbCdEfG", func(l *link.Link) { l.Options = &link.Options{MaxClicks: 5, ForwardQuery: true} })
	_, err = s.ClickLimits.SubmitForm(ctx, &m.sale.Route, "a form")
	check(t, err)
	_, err = s.Blocks.Add(ctx, "blocked.example")
	check(t, err)

	record(t, s, batchOf(t, m.sale, noon, 3))
	dbtest.RollUpAll(t, s)
	record(t, s, batchOf(t, m.sale, noon, 4))
}

// copy runs as the command does, on connections of its own.
func (m *move) copy(ctx context.Context, progress func(sqldb.CopyProgress)) error {
	m.t.Helper()
	to, err := sqldb.OpenPostgres(m.t.Context(), m.postgres, sqldb.MayCreate)
	check(m.t, err)
	defer to.Close()
	return sqldb.Copy(ctx, m.from, to, progress)
}

func ignoreProgress(sqldb.CopyProgress) {}

// contents returns the rows of each table that the target has.
func (m *move) contents(of rawSQL) map[string][]string {
	m.t.Helper()
	tables := map[string][]string{}
	for _, table := range m.target.rows(postgresTables) {
		columns := m.source.rows(`SELECT name FROM pragma_table_info('` + table + `')`)
		tables[table] = of.rows(`SELECT "` + strings.Join(columns, `", "`) + `" FROM ` + table)
	}
	return tables
}

func (m *move) wantInTarget(want map[string][]string) {
	m.t.Helper()
	for table, rows := range m.contents(m.target) {
		if !slices.Equal(rows, want[table]) {
			m.t.Errorf("%s has\n%.2000s\nwant\n%.2000s", table, strings.Join(rows, "\n"), strings.Join(want[table], "\n"))
		}
	}
}

func TestCopyMovesEveryRowOfEveryTable(t *testing.T) {
	for _, partitions := range []int{0, 4} {
		t.Run(fmt.Sprint(partitions, " partitions"), func(t *testing.T) {
			m, reported := newMove(t, partitions), map[string]int64{}
			check(t, m.copy(t.Context(), func(p sqldb.CopyProgress) { reported[p.Table] = p.Done }))

			want := m.contents(m.source)
			m.wantInTarget(want)
			for _, table := range m.source.rows(sqliteTables) {
				if len(want[table]) == 0 {
					t.Errorf("%s proves nothing: add it to the PostgreSQL schema, and give it a row in move.fill", table)
				}
				if reported[table] != int64(len(want[table])) {
					t.Errorf("%s: %d rows are reported; want %d", table, reported[table], len(want[table]))
				}
			}

			to := dbtest.OpenPostgres(t, m.postgres)
			if !reflect.DeepEqual(to.Installation(), m.from.Installation()) {
				t.Error("the installation's ID or code key has changed")
			}
			record(t, to, batchOf(t, m.sale, noon.Add(time.Minute), 1))
			dbtest.RollUpAll(t, to)
			wantClicks(t, to, m.sale, 8)
		})
	}
}

func TestCountersGoOnAfterACopyAlsoBehindDeletedRows(t *testing.T) {
	m := newMove(t, 0)
	check(t, m.copy(t.Context(), ignoreProgress))
	to := dbtest.OpenPostgres(t, m.postgres)

	if got, err := to.Links.ReserveIDs(t.Context(), m.idBlock-sqldb.IDBlock); got == m.idBlock || err != nil {
		t.Errorf("the target reserves the block %d, %v; want another than the source's", got, err)
	}
	user := addUser(t, to, "new", auth.RoleMember)
	key, err := to.Keys.Create(t.Context(), user, "", auth.ScopeRead, []byte("new"))
	check(t, err)
	if user.ID <= m.deletedUser.ID || key.ID <= m.deletedKey.ID {
		t.Errorf("a new user and key have the IDs %d and %d, after %d and %d were used", user.ID, key.ID, m.deletedUser.ID, m.deletedKey.ID)
	}

	// And so for any counter that the schema has.
	for _, counter := range m.target.rows(`SELECT table_name, column_name FROM information_schema.columns
		WHERE pg_get_serial_sequence(table_schema || '.' || table_name, column_name) IS NOT NULL AND table_schema = current_schema()`) {
		table, column, _ := strings.Cut(counter, " ")
		if table == "users" { // their IDs come from the clock
			continue
		}
		behind := m.target.rows(fmt.Sprintf(`SELECT %s FROM %s WHERE %[1]s >= (SELECT nextval(pg_get_serial_sequence('%[2]s', '%[1]s')))`, column, table))
		if len(behind) > 0 {
			t.Errorf("the counter of %s would issue %s again", table, behind)
		}
	}
}

func TestCopyRefusesAUsedTargetAndLeavesItAlone(t *testing.T) {
	for name, use := range map[string]func(*move, *sqldb.DB){
		"a user":          func(m *move, s *sqldb.DB) { addUser(m.t, s, "bea", auth.RoleAdmin) },
		"a link":          func(m *move, s *sqldb.DB) { dbtest.Create(m.t, s, dbtest.NewLink(link.Generated, "other00")) },
		"an earlier copy": func(m *move, _ *sqldb.DB) { check(m.t, m.copy(m.t.Context(), ignoreProgress)) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMove(t, 0)
			use(m, dbtest.OpenPostgres(t, m.postgres))
			before := m.contents(m.target)
			if err := m.copy(t.Context(), ignoreProgress); err == nil || !strings.Contains(err.Error(), "already holds data") {
				t.Errorf("Copy: %v; want a refusal", err)
			}
			m.wantInTarget(before)
		})
	}
}

func TestFailedCopyLeavesTheTargetReusable(t *testing.T) {
	m := newMove(t, 0)
	dbtest.OpenPostgres(t, m.postgres)
	unused := m.contents(m.target)

	for table := range unused {
		ctx, cancel := context.WithCancel(t.Context())
		err := m.copy(ctx, func(p sqldb.CopyProgress) {
			if p.Table == table {
				cancel()
			}
		})
		cancel()
		if err == nil {
			t.Fatalf("a copy that was interrupted after %s succeeded", table)
		}
		m.wantInTarget(unused)
	}

	dbtest.Exec(t, m.path, `UPDATE links SET title = char(0) WHERE code = 'AbCdEfG'`) // PostgreSQL's text cannot hold it
	if err := m.copy(t.Context(), ignoreProgress); err == nil || !strings.Contains(err.Error(), "copy links") {
		t.Fatalf("Copy: %v; want an error that names the table", err)
	}
	m.wantInTarget(unused)

	dbtest.Exec(t, m.path, `UPDATE links SET title = '' WHERE code = 'AbCdEfG'`)
	check(t, m.copy(t.Context(), ignoreProgress))
	m.wantInTarget(m.contents(m.source))
}

func TestCopyLeavesOutTheTablesOfSQLiteAndItsTools(t *testing.T) {
	m := newMove(t, 0)
	dbtest.Exec(t, m.path, `ANALYZE; CREATE TABLE _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER)`)
	check(t, m.copy(t.Context(), ignoreProgress))
	m.wantInTarget(m.contents(m.source))
}

func TestCopyReportsProgressWithinALargeTable(t *testing.T) {
	const rows = 60_000
	m := newMove(t, 0)
	dbtest.Exec(t, m.path, `DELETE FROM link_totals;
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < `+strconv.Itoa(rows)+`)
		INSERT INTO link_totals (link_id, clicks) SELECT n, n FROM numbers`)
	var done []int64
	check(t, m.copy(t.Context(), func(p sqldb.CopyProgress) {
		if p.Table == "link_totals" && p.Total == rows {
			done = append(done, p.Done)
		}
	}))
	if len(done) < 2 || done[0] >= rows || done[len(done)-1] != rows {
		t.Errorf("the reports were at %d of %d rows", done, rows)
	}
}
