package sqldb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

const (
	// MaxMisses is how many missed codes Prune lets the database keep.
	MaxMisses = 10_000
	// missesAfterPruning leaves room, so that a scan does not make every call of Prune sort the table.
	missesAfterPruning = MaxMisses * 9 / 10
	// MissRetention is how long a missed code is kept after its last visit.
	MissRetention = 30 * 24 * time.Hour
)

// MissStore counts the visits to unknown codes. It does not know which of them have become links since.
type MissStore struct {
	*engine
}

// MissIncrement is what one node has counted for a code.
type MissIncrement struct {
	Key  link.Key // that of link.Miss
	Code string
	// Added is the number of visits since the node's last increment for this code.
	Added int64
	// Seen is the number of all visits that the node remembers. A code that is not stored starts from it, so one that
	// was pruned does not start from nothing.
	Seen int64
}

// Add adds increments, which must have distinct keys, and may reorder them.
func (s *MissStore) Add(ctx context.Context, increments []MissIncrement) error {
	// All nodes lock the rows in one order, so that they cannot deadlock.
	slices.SortFunc(increments, func(a, b MissIncrement) int {
		return cmp.Or(cmp.Compare(a.Key.Domain, b.Key.Domain), cmp.Compare(a.Key.Code, b.Key.Code))
	})
	argSets := make([][]any, len(increments))
	for i, m := range increments {
		argSets[i] = []any{m.Key.Domain, m.Key.Code, m.Code, m.Seen, m.Added}
	}
	ctx = withShortBusyTimeout(ctx) // Waiting for another process would tie up the connection that requests need.
	err := s.transact(ctx, s.clicks, func(tx transaction) error {
		_, err := tx.execEach(ctx, `
			INSERT INTO misses (domain_id, key, code, visits, last_at) VALUES ($1, $2, $3, $4, `+s.dialect.nowMillis+`)
			ON CONFLICT (domain_id, key) DO UPDATE SET visits = misses.visits + $5, last_at = excluded.last_at`,
			argSets)
		return err
	})
	return wrap("count missed codes", err)
}

// Prune deletes the codes that are older than MissRetention or on a deleted domain. If there are more than MaxMisses,
// it deletes those with the fewest visits too, the oldest first. It writes only if there is something to delete.
func (s *MissStore) Prune(ctx context.Context) error {
	isOutdated := `(last_at < ` + s.dialect.nowMillis + ` - $1 OR domain_id IN (SELECT id FROM domains WHERE retired))`
	var total, outdated int64
	err := s.reads.QueryRowContext(ctx, `SELECT count(*), count(*) FILTER (WHERE `+isOutdated+`) FROM misses`,
		MissRetention.Milliseconds()).Scan(&total, &outdated)
	if err == nil && outdated > 0 {
		err = s.deleteSelected(ctx, `WHERE `+isOutdated, MissRetention.Milliseconds())
		s.eraser.request()
	}
	if kept := total - outdated; err == nil && kept > MaxMisses {
		// Two nodes that do this at once delete the same rows, and not twice as many.
		err = s.deleteSelected(ctx, `WHERE (domain_id, key) IN (
			SELECT domain_id, key FROM misses ORDER BY visits DESC, last_at DESC, domain_id, key LIMIT $1 OFFSET $2)`,
			kept, missesAfterPruning)
	}
	return wrap("prune missed codes", err)
}

// Clear deletes all codes, except those to which a node is adding a visit just now.
func (s *MissStore) Clear(ctx context.Context, by audit.Actor) error {
	err := s.retryWhileLocked(ctx, retryKey{operation: "clear missed codes"}, func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			_, err := tx.ExecContext(ctx, `
				DELETE FROM misses
				WHERE (domain_id, key) IN (SELECT domain_id, key FROM misses `+s.dialect.skipLocked+`)`)
			if err != nil {
				return err
			}
			return appendEvents(ctx, tx, audit.Event{Actor: by, Action: audit.MissesCleared})
		})
	})
	if err != nil {
		return wrap("clear missed codes", err)
	}
	s.eraser.request()
	return nil
}

// deleteSelected deletes the rows that match a WHERE clause, except those to which another node is adding.
func (s *MissStore) deleteSelected(ctx context.Context, where string, args ...any) error {
	selectKeys := `SELECT domain_id, key FROM misses ` + where + s.dialect.skipLocked
	_, err := s.clicks.ExecContext(withShortBusyTimeout(ctx),
		`DELETE FROM misses WHERE (domain_id, key) IN (`+selectKeys+`)`, args...)
	return err
}

// MissPosition is a place in the list of misses. The zero value is its start.
type MissPosition struct {
	Visits int64
	Key    link.Key
}

// MissQuery asks for one page of misses.
type MissQuery struct {
	Domain *int64 // nil for all domains
	After  MissPosition
	Limit  int
}

// List returns misses, the most visited first. The name of the default domain is empty.
func (s *MissStore) List(ctx context.Context, q MissQuery) ([]link.Miss, error) {
	scanMiss := func(row scanner) (m link.Miss, err error) {
		var lastAt int64
		err = row.Scan(&m.Domain, &m.DomainName, &m.Code, &m.Visits, &lastAt)
		m.LastAt = time.UnixMilli(lastAt).UTC()
		return m, err
	}
	misses, err := collect(ctx, s.reads, scanMiss, `
		SELECT m.domain_id, d.name, m.code, m.visits, m.last_at FROM misses m JOIN domains d ON d.id = m.domain_id
		WHERE NOT d.retired AND m.last_at >= `+s.dialect.nowMillis+` - $1 AND m.domain_id = COALESCE($2, m.domain_id)
			AND (m.visits < $3 OR $3 = 0 OR (m.visits = $3 AND (m.domain_id, m.key) > ($4, $5)))
		ORDER BY m.visits DESC, m.domain_id, m.key LIMIT $6`,
		MissRetention.Milliseconds(), q.Domain, q.After.Visits, q.After.Key.Domain, q.After.Key.Code, q.Limit)
	return misses, wrap("list missed codes", err)
}
