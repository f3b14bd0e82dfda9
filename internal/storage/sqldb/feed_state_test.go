package sqldb_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// eachWithRaw runs test on SQLite and on PostgreSQL, with a direct connection to the same database.
func eachWithRaw(t *testing.T, test func(t *testing.T, db *sqldb.DB, raw rawDB)) {
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "atajo.db")
		db := dbtest.OpenFile(t, path)
		test(t, db, openRaw(t, "sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(30000)"))
	})
	t.Run("postgres", func(t *testing.T) {
		url := servers.Postgres(t)
		test(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}), openRaw(t, "pgx", url))
	})
}

func (r rawDB) exec(statement string) {
	r.t.Helper()
	_, err := r.db.ExecContext(r.t.Context(), statement)
	check(r.t, err)
}

// publishAsPreviousRelease adds two changes to the feed, with the statements of the previous release.
func publishAsPreviousRelease(t *testing.T, db *sql.DB) error {
	tx, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var (
		epoch string
		seq   int64
	)
	row := tx.QueryRowContext(t.Context(), `UPDATE feed_head SET seq = seq + $1 WHERE id = 1 RETURNING epoch, seq`, 2)
	if err := row.Scan(&epoch, &seq); err != nil {
		return err
	}
	_, err = tx.ExecContext(t.Context(),
		`INSERT INTO changes VALUES ($1, 1, 0, 'old', 0), ($2, 1, 0, 'old', 0)`, seq-1, seq)
	if err != nil {
		return err
	}
	return tx.Commit()
}

func TestPreviousReleaseSharesTheFeed(t *testing.T) {
	const writers = 10
	eachWithRaw(t, func(t *testing.T, db *sqldb.DB, previous rawDB) {
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
		start := feedHead(t, db)
		concurrently(writers, func(i int) {
			if err := publishAsPreviousRelease(t, previous.db); err != nil {
				t.Error(err)
			}
			editLink(t, db, "sale", func(l *link.Link) { l.Title = fmt.Sprint(i) })
		})
		previous.exec(`UPDATE feed_head SET policy_version = policy_version + 1`)
		previous.exec(`UPDATE feed_head SET epoch = 'next', epoch_at = 1 WHERE epoch = '` + start.Epoch + `'`)
		previous.exec(`UPDATE feed_head SET epoch = 'late', epoch_at = 1 WHERE epoch = '` + start.Epoch + `'`)

		feed, err := db.Feed.Changes(t.Context(), start.Head+1, 100)
		check(t, err)
		if len(feed.Changes) != 3*writers {
			t.Errorf("the feed has %d new changes; want %d", len(feed.Changes), 3*writers)
		}
		want := fmt.Sprint(start.Head+3*writers, " next ", start.PolicyVersion+1)
		if got := fmt.Sprint(feed.Head, " ", feed.Epoch, " ", feed.PolicyVersion); got != want {
			t.Errorf("the head is %s; want %s", got, want)
		}
		if got := previous.rows(`SELECT seq, epoch, policy_version FROM feed_head`)[0]; got != want {
			t.Errorf("the previous release reads the head %s; want %s", got, want)
		}
	})
}
