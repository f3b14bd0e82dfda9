package sqldb_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// noon is the time from which tests place their clicks. It is noon in UTC.
var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// check ends the test if err is not nil.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// concurrently calls do(0) to do(n-1) in goroutines that start at the same moment, and waits for them all.
func concurrently(n int, do func(i int)) {
	start := make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			do(i)
		})
	}
	close(start)
	group.Wait()
}

// readDuring runs write in another goroutine, and calls read repeatedly in the meantime. It calls read at least once
// after write has returned.
func readDuring(write, read func()) {
	var (
		writer sync.WaitGroup
		done   atomic.Bool
	)
	defer writer.Wait()
	writer.Go(func() {
		defer done.Store(true)
		write()
	})
	for !done.Load() {
		read()
	}
	read()
}

func addUser(t *testing.T, db *sqldb.DB, name string, role auth.Role) auth.Account {
	t.Helper()
	user, err := db.Users.Create(t.Context(), audit.Server(), name, role)
	check(t, err)
	return user
}

// addDomain adds a domain. The first one that a test adds gets the ID 1.
func addDomain(t *testing.T, db *sqldb.DB, name string) {
	t.Helper()
	check(t, db.Domains.Save(t.Context(), audit.Server(), nil, func(*link.Policy) (link.Domain, bool, error) {
		return link.Domain{Name: name}, false, nil
	}))
}

// owned returns a new link with an owner. It does not store the link.
func owned(owner auth.Account, kind link.Kind, code string) *link.Link {
	l := dbtest.NewLink(kind, code)
	l.Owner = owner.ID
	l.OwnerName = owner.Name
	return l
}

// addLinkWithOwner stores a user and one link of theirs, and returns the link.
func addLinkWithOwner(t *testing.T, db *sqldb.DB) *link.Link {
	t.Helper()
	ana := addUser(t, db, "ana", auth.RoleMember)
	return dbtest.Create(t, db, owned(ana, link.Alias, "sale"))
}

func deleteLink(t *testing.T, db *sqldb.DB, code string) {
	t.Helper()
	allow := func(*link.Link) error { return nil }
	check(t, db.Links.Delete(t.Context(), audit.Server(), link.DefaultDomain, code, allow))
}

// editLink updates a link on the default domain. It may be called from any goroutine.
func editLink(t *testing.T, db *sqldb.DB, code string, edit func(*link.Link)) {
	t.Helper()
	_, err := db.Links.Update(t.Context(), audit.Server(), link.DefaultDomain, code, func(l *link.Link) error {
		edit(l)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

// wantFound checks that the code of want leads to that link. It may be called from any goroutine.
func wantFound(t *testing.T, db *sqldb.DB, want *link.Link) {
	t.Helper()
	got, err := db.Links.Find(t.Context(), want.Domain, want.Code)
	if err != nil || got.ID != want.ID {
		t.Errorf("Find(%q) = %+v, %v; want the link with ID %d", want.Code, got, err, want.ID)
	}
}

func wantNotFound(t *testing.T, db *sqldb.DB, code string) {
	t.Helper()
	got, err := db.Links.Find(t.Context(), link.DefaultDomain, code)
	if !errors.Is(err, link.ErrNotFound) {
		t.Errorf("Find(%q) = %+v, %v; want not found", code, got, err)
	}
}

// feedHead returns the head of the change feed, with only its newest change.
func feedHead(t *testing.T, db *sqldb.DB) link.Feed {
	t.Helper()
	feed, err := db.Feed.RecentChanges(t.Context(), 1)
	check(t, err)
	return feed
}

// batchOf returns a batch with the given number of clicks on one link, all at the same time.
func batchOf(t *testing.T, l *link.Link, at time.Time, clicks int) *click.Batch {
	t.Helper()
	oneClick := []click.Click{{Route: &l.Route, At: at.Unix()}}
	return dbtest.Batches(t, at, slices.Repeat(oneClick, clicks))[0]
}

// record records batches, and returns how many of their clicks were new. It may be called from any goroutine.
func record(t *testing.T, db *sqldb.DB, batches ...*click.Batch) int64 {
	t.Helper()
	recorded, err := db.Clicks.Record(t.Context(), batches)
	if err != nil {
		t.Error(err)
	}
	return recorded.Clicks
}

// addHourlyClicks records and rolls up one click in each of the given number of hours from noon.
func addHourlyClicks(t *testing.T, db *sqldb.DB, l *link.Link, hours int64) {
	t.Helper()
	var clicks []click.Click
	for hour := range hours {
		clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix() + hour*click.HourSeconds})
	}
	dbtest.Record(t, db, clicks)
	dbtest.RollUpAll(t, db)
}

// clicksBetween sums the clicks in the aggregates that RollupStore.Aggregates returns for a range of Unix seconds.
func clicksBetween(t *testing.T, db *sqldb.DB, subject click.Subject, from, to int64) int64 {
	t.Helper()
	var sum click.Aggregate
	check(t, db.Rollups.Aggregates(t.Context(), subject, from, to, sum.Add))
	var clicks int64
	for _, quarter := range sum.Quarters {
		clicks += quarter.Clicks
	}
	return clicks
}

// clicksFromNoon returns a subject's clicks in the given number of hours from noon.
func clicksFromNoon(t *testing.T, db *sqldb.DB, subject click.Subject, hours int64) int64 {
	t.Helper()
	return clicksBetween(t, db, subject, noon.Unix(), noon.Unix()+hours*click.HourSeconds)
}

// countAggregates returns how many aggregates a query for all of a subject's clicks has to read.
func countAggregates(t *testing.T, db *sqldb.DB, subject click.Subject) int {
	t.Helper()
	const farFuture = 1 << 40
	count := 0
	check(t, db.Rollups.Aggregates(t.Context(), subject, 0, farFuture, func([]byte) error {
		count++
		return nil
	}))
	return count
}

// subjectsOf returns the subjects for which a click on an owned link counts.
func subjectsOf(l *link.Link) []click.Subject {
	return []click.Subject{click.OfLink(l.ID), click.OfOwner(l.Owner), click.Everything}
}

// wantClicks checks a link's total, and the clicks of each of its subjects in the 24 hours from noon.
func wantClicks(t *testing.T, db *sqldb.DB, l *link.Link, want int64) {
	t.Helper()
	got, err := db.Links.Find(t.Context(), l.Domain, l.Code)
	if err != nil || got.Clicks != want {
		t.Errorf("Find = %+v, %v; want %d clicks", got, err, want)
	}
	for _, subject := range subjectsOf(l) {
		if got := clicksFromNoon(t, db, subject, 24); got != want {
			t.Errorf("subject %d has %d clicks; want %d", subject, got, want)
		}
	}
}

// pruneAll calls a store's method for pruning until that has nothing more to do.
func pruneAll(t *testing.T, prune func(context.Context, time.Time) (bool, error), before time.Time) {
	t.Helper()
	for {
		more, err := prune(t.Context(), before)
		check(t, err)
		if !more {
			return
		}
	}
}

// rawDB is a direct connection to a database, which bypasses package sqldb.
type rawDB struct {
	t  *testing.T
	db *sql.DB
}

func openRaw(t *testing.T, driver, dsn string) rawDB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return rawDB{t: t, db: db}
}

// rows returns the rows of a query as sorted lines, with a space between the columns. The same data gives the same
// lines on SQLite and on PostgreSQL.
func (r rawDB) rows(query string) []string {
	r.t.Helper()
	rows, err := r.db.QueryContext(r.t.Context(), query)
	check(r.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	check(r.t, err)

	values := make([]any, len(columns))
	pointers := make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		check(r.t, rows.Scan(pointers...))
		var words []string
		for _, value := range values {
			words = append(words, formatColumn(value))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	check(r.t, rows.Err())
	slices.Sort(lines)
	return lines
}

// formatColumn formats a value, and writes booleans as the integers that SQLite stores.
func formatColumn(value any) string {
	flag, isBool := value.(bool)
	switch {
	case !isBool:
		return fmt.Sprint(value)
	case flag:
		return "1"
	default:
		return "0"
	}
}

// These queries list the tables that SQLite and PostgreSQL must have in common. SQLite's link_counter is left out
// because it is a sequence in PostgreSQL, and deferred_totals because SQLite has no row locks.
const (
	sqliteTables = `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'schema_versions', 'link_counter', 'queued_totals')`
	postgresTables = `SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace
		AND relkind IN ('r', 'p') AND NOT relispartition AND relname NOT IN ('schema_versions', 'deferred_totals')`
)
