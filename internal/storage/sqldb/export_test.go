package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/lib/trigram"
)

// This file gives the tests in package sqldb_test access to internals.

// FirstChunkSize is how many index entries a scan may read before it needs a slot.
const FirstChunkSize = firstChunkSize

// TakeScanSlots occupies all slots for long scans until release is called.
func (db *DB) TakeScanSlots() (release func()) {
	for range cap(db.scanSlots) {
		db.scanSlots <- struct{}{}
	}
	return func() {
		for range cap(db.scanSlots) {
			<-db.scanSlots
		}
	}
}

// WithIdleTimeout returns p with another limit on how long a connection stays open without being used.
func (p Postgres) WithIdleTimeout(timeout time.Duration) Postgres {
	p.idleTimeout = timeout
	return p
}

// Setting returns a PostgreSQL setting as a write sees it, both on its own and in a transaction.
func (db *DB) Setting(ctx context.Context, name string) (alone, inTransaction string, err error) {
	const query = `SELECT current_setting($1)`
	err = db.transact(ctx, db.writes, func(tx transaction) error {
		return tx.QueryRowContext(ctx, query, name).Scan(&inTransaction)
	})
	// A pooled connection runs a statement in another way once it knows the statement's types.
	for range 2 {
		err = errors.Join(err, db.writes.QueryRowContext(ctx, query, name).Scan(&alone))
	}
	return alone, inTransaction, err
}

// Exec runs a statement on the pool for writes.
func (db *DB) Exec(ctx context.Context, query string, args ...any) error {
	_, err := db.writes.ExecContext(ctx, query, args...)
	return wrap("exec", err)
}

// Count returns how many rows a table has, whose name may be followed by a WHERE clause.
func (db *DB) Count(ctx context.Context, from string) (int64, error) {
	return scanValue[int64](db.reads.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+from))
}

// SetChunkSize sets how many index entries each statement of a long scan reads, so that a scan of a few links takes
// many statements.
func (db *DB) SetChunkSize(entries int) { db.dialect.chunkSize = entries }

// LimitMarkers lets LinkStore.Create add only n more markers to the change feed.
func (db *DB) LimitMarkers(n int) {
	db.Links.markerLimit = ratelimit.NewBuckets(ratelimit.Rate{N: n, Per: 24 * time.Hour}, 1)
}

// Analyze gathers statistics for the query planner.
func (db *DB) Analyze(ctx context.Context) error {
	_, err := db.writes.ExecContext(ctx, `ANALYZE`)
	return err
}

// ExplainLinks returns the query plan of each statement that LinkStore.List runs for q.
func (db *DB) ExplainLinks(ctx context.Context, q LinkQuery) ([]string, error) {
	e := db.newExplainer()
	err := db.runScan(ctx, func(ctx context.Context, sc *scan) error {
		sc.db = e
		_, err := sc.listLinks(ctx, q)
		return err
	})
	return e.plans, errors.Join(err, e.err)
}

// ExplainTagNames returns the query plan of each statement that TagStore.Names runs for some owners.
func (db *DB) ExplainTagNames(ctx context.Context, owners auth.Owners) ([]string, error) {
	e := db.newExplainer()
	_, err := tagNames(ctx, e, owners, "", 100)
	return e.plans, errors.Join(err, e.err)
}

// ExplainAudit returns the query plan of each statement by which AuditStore.List finds the events for q.
func (db *DB) ExplainAudit(ctx context.Context, q AuditQuery) ([]string, error) {
	e := db.newExplainer()
	_, err := findEvents(ctx, e, &db.dialect, q)
	return e.plans, errors.Join(err, e.err)
}

// explainer is a querier that records the plan of each query before it runs the query.
type explainer struct {
	querier
	isPostgres bool

	plans []string
	err   error // all errors from explaining
}

func (db *DB) newExplainer() *explainer {
	return &explainer{querier: db.lists, isPostgres: db.dialect.pipelines}
}

func (e *explainer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	e.recordPlan(ctx, query, args)
	return e.querier.QueryContext(ctx, query, args...)
}

func (e *explainer) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	e.recordPlan(ctx, query, args)
	return e.querier.QueryRowContext(ctx, query, args...)
}

func (e *explainer) recordPlan(ctx context.Context, query string, args []any) {
	var (
		lines []string
		err   error
	)
	if e.isPostgres {
		const explain = `EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) `
		lines, err = collect(ctx, e.querier, scanValue[string], explain+query, args...)
	} else {
		lines, err = collect(ctx, e.querier, scanSQLitePlanLine, `EXPLAIN QUERY PLAN `+query, args...)
	}
	e.plans = append(e.plans, strings.Join(lines, "\n"))
	e.err = errors.Join(e.err, err)
}

func scanSQLitePlanLine(row scanner) (string, error) {
	var (
		id, parent, unused int
		detail             string
	)
	err := row.Scan(&id, &parent, &unused, &detail)
	return detail, err
}

// Route looks up one key, as a redirect does.
func (s *LinkStore) Route(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	routes, err := newRouteReader(s.lookups, s.dialect).Read(ctx, []link.Key{key})
	if err != nil {
		return link.VersionedRoute{}, err
	}
	return routes.Get(key)
}

// CheckpointPages returns the size of the write-ahead log at which SQLite's writer runs a checkpoint.
func (db *DB) CheckpointPages(ctx context.Context) (int, error) {
	return scanValue[int](db.writes.QueryRowContext(ctx, `PRAGMA wal_autocheckpoint`))
}

// HasBlockedWrites reports whether any write is between two attempts on a locked row.
func (db *DB) HasBlockedWrites() bool { return db.retries.blockedCount.Load() > 0 }

// EraseClicksAndCrash is LinkStore.EraseClicks in a process that ends after the first transaction.
func (db *DB) EraseClicksAndCrash(ctx context.Context, l *link.Link) error {
	event := linkEvent(audit.Server(), audit.LinkClicksErased, l)
	_, err := db.Rollups.takeClicks(ctx, erasedLink{id: l.ID, owner: l.Owner}, event)
	return err
}

// MoveAndCrash gives links of one owner to another, in a process that ends after that transaction.
func (db *DB) MoveAndCrash(ctx context.Context, linkIDs []int64, from, to int64) error {
	return db.Links.withFeedLockOnce(ctx, func(tx *changeTx) error {
		_, err := tx.ExecContext(ctx,
			`UPDATE links SET owner_id = $2 WHERE id `+tx.dialect.inIntegerArray, jsonArray(linkIDs), to)
		if err != nil {
			return err
		}
		return moveClicks(ctx, tx, linkIDs, from, to)
	})
}

// EraseNow does what RunErasure does once a second.
func (db *DB) EraseNow(ctx context.Context) { db.eraser.eraseIfRequested(ctx) }

// SetSegmentSize sets the size at which a segment of the search index is full.
func (db *DB) SetSegmentSize(size int64) { db.Search.segmentSize = size }

// SetBounds replaces the numbers of reports that are kept.
func (s *ReportStore) SetBounds(openPerLink, open, unmatched, closed int) {
	s.bounds = reportBounds{openPerLink: openPerLink, open: open, unmatched: unmatched, closed: closed}
}

// Age makes all reports older.
func (s *ReportStore) Age(ctx context.Context, by time.Duration) error {
	_, err := s.writes.ExecContext(ctx,
		`UPDATE reports SET created_at = created_at - $1, closed_at = closed_at - $1`, by.Milliseconds())
	return err
}

// CountIndexed returns how many documents the pages of the search index list for a word, as somebody with the
// database could read them.
func (db *DB) CountIndexed(ctx context.Context, word string) (count int, err error) {
	segments, err := readSearchSegments(ctx, db.reads)
	if err != nil {
		return 0, err
	}
	s := &searcher{
		scan:    &scan{db: db.reads, dialect: &db.dialect},
		matcher: trigram.NewMatcher([]string{word}),
		matches: map[int64]*roaring.Bitmap{},
	}
	err = s.match(ctx, segments)
	for _, documents := range s.matches {
		count += int(documents.GetCardinality())
	}
	return count, err
}
