package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"atajo/internal/lib/ratelimit"
)

// FreeEntries is how much a scan reads without a turn.
const FreeEntries = firstChunkSize

// TakeScanTurns leaves no turn for a long scan until release is called.
func (s *DB) TakeScanTurns() (release func()) {
	for range cap(s.scanTurns) {
		s.scanTurns <- struct{}{}
	}
	return func() {
		for range cap(s.scanTurns) {
			<-s.scanTurns
		}
	}
}

// ShortenStrides makes a scan of a few links take many statements.
func (s *DB) ShortenStrides(entries int) { s.dialect.stride = entries }

// Analyze gives the planner statistics.
func (s *DB) Analyze(ctx context.Context) error {
	_, err := s.writes.ExecContext(ctx, `ANALYZE`)
	return err
}

// ExplainLinks returns the plans of all statements that Links runs.
func (s *DB) ExplainLinks(ctx context.Context, q LinkQuery) ([]string, error) {
	e := &explainer{querier: s.lists, postgres: s.dialect.pipelines}
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) error {
		sc.db = e
		_, err := sc.listLinks(ctx, q)
		return err
	})
	return e.plans, errors.Join(err, e.err)
}

// ExplainTagNames is ExplainLinks for TagNames.
func (s *DB) ExplainTagNames(ctx context.Context, owner int64) ([]string, error) {
	e := &explainer{querier: s.lists, postgres: s.dialect.pipelines}
	_, err := tagNames(ctx, e, owner, "", 100)
	return e.plans, errors.Join(err, e.err)
}

type explainer struct {
	querier
	postgres bool
	plans    []string
	err      error
}

func (e *explainer) explain(ctx context.Context, query string, args []any) {
	prefix, line := `EXPLAIN QUERY PLAN `, func(row scanner) (text string, err error) {
		err = row.Scan(new(int), new(int), new(int), &text)
		return text, err
	}
	if e.postgres {
		prefix, line = `EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) `, scanValue[string]
	}
	lines, err := collect(ctx, e.querier, line, prefix+query, args...)
	e.plans, e.err = append(e.plans, strings.Join(lines, "\n")), errors.Join(e.err, err)
}

func (e *explainer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	e.explain(ctx, query, args)
	return e.querier.QueryContext(ctx, query, args...)
}

func (e *explainer) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	e.explain(ctx, query, args)
	return e.querier.QueryRowContext(ctx, query, args...)
}

// LimitMarkers lets creates add only so many more markers to the change feed.
func (s *DB) LimitMarkers(n int) {
	s.Links.markerLimit = ratelimit.NewBuckets(ratelimit.Rate{N: n, Per: 24 * time.Hour}, 1)
}
