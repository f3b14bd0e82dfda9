package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/click"
)

// These bound the pending rows that one call of RollUp processes. Recording adds about one row a second to each shard,
// and adds large rows while it works through a backlog.
const (
	maxRollUpRows  = 256
	maxRollUpBytes = 2 << 20
)

// aggregateHeadroom is the spare capacity, in bytes, of the buffer into which an updated rollup is encoded.
const aggregateHeadroom = 256

// RollupStore keeps the click statistics of subjects, where a subject is a link, an owner or the whole installation.
//
// A rollup is a row of the tallies table, which holds the encoded click.Aggregate of one subject and one period.
// Recorded clicks first wait in pending_tallies, and RollUp then adds them to hourly rollups. Subjects are divided into
// shards, and a transaction must hold a shard's lock in order to add to its rollups.
type RollupStore struct {
	*engine
}

// rollupKey identifies a row of the tallies table.
type rollupKey struct {
	subject click.Subject
	start   int64 // in Unix seconds
	span    int64 // the length of the period in seconds, or else dailySpan or dailyRequestSpan
}

// hourlyKey returns the key of the rollup to which an entry is added.
func hourlyKey(entry click.Entry) rollupKey {
	return rollupKey{subject: entry.Subject, start: entry.Hour, span: click.HourSeconds}
}

// args returns the arguments (subject, start, span), followed by any others.
func (k rollupKey) args(others ...any) []any {
	return append([]any{int64(k.subject), k.start, k.span}, others...)
}

// keyedAggregate is an encoded click.Aggregate, and the rollup that it belongs to.
type keyedAggregate struct {
	key       rollupKey
	aggregate []byte
}

// PendingShards returns the shards that have clicks waiting to be rolled up.
func (s *RollupStore) PendingShards(ctx context.Context) ([]int, error) {
	shards, err := collect(ctx, s.clicks, scanValue[int], `SELECT DISTINCT shard FROM pending_tallies ORDER BY shard`)
	return shards, wrap("list pending shards", err)
}

// PendingSince returns when the oldest pending clicks of a shard were recorded, or the current time if there are none.
func (s *RollupStore) PendingSince(ctx context.Context, shard int) (time.Time, error) {
	millis, err := scanValue[int64](s.clicks.QueryRowContext(ctx,
		`SELECT recorded_at FROM pending_tallies WHERE shard = $1 ORDER BY id LIMIT 1`, shard))
	if errors.Is(err, sql.ErrNoRows) {
		return time.Now(), nil
	}
	return time.UnixMilli(millis), wrap("inspect pending shard", err)
}

// RollUp moves the oldest pending clicks of a shard into the hourly rollups, in one transaction, and reports whether
// the shard may have more. If another node holds the shard's lock, it does nothing and returns false. Clicks whose
// rollups another session has locked stay pending.
func (s *RollupStore) RollUp(ctx context.Context, shard int) (more bool, err error) {
	more, err = s.rollUp(ctx, shard, false)
	if isLockTimeout(err) {
		more, err = s.rollUp(ctx, shard, true)
	}
	return more, wrap("roll up clicks", err)
}

// rollUp is one attempt of RollUp. checkLocks makes it look for locked rollups first, which takes a query for each.
func (s *RollupStore) rollUp(ctx context.Context, shard int, checkLocks bool) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		locked, err := tryLockShard(ctx, tx, shard)
		if err != nil || !locked {
			return err
		}
		more, err = rollUpLockedShard(ctx, tx, shard, checkLocks)
		return err
	})
	return more, err
}

// rollUpLockedShard does the work of rollUp, in a transaction that holds the shard's lock.
func rollUpLockedShard(ctx context.Context, tx transaction, shard int, checkLocks bool) (more bool, err error) {
	lastID, more, err := choosePendingRows(ctx, tx, shard)
	if err != nil {
		return false, err
	}
	entries, err := takePendingRows(ctx, tx, shard, lastID)
	if err != nil {
		return false, err
	}
	if checkLocks {
		taken := len(entries)
		entries, err = requeueLockedEntries(ctx, tx, shard, entries)
		if err != nil {
			return false, err
		}
		// If most entries went back, further calls would do little but take and return them again.
		more = more && len(entries) > taken/2
	}

	pending := make([]keyedAggregate, len(entries))
	for i, entry := range entries {
		pending[i] = keyedAggregate{key: hourlyKey(entry), aggregate: entry.Aggregate}
	}
	updated, err := addToRollups(ctx, tx, pending)
	if err != nil {
		return false, err
	}
	return more, invalidateDailyRollups(ctx, tx, updated)
}

// drainShard calls RollUp until it has no more to do.
func (s *RollupStore) drainShard(ctx context.Context, shard int) error {
	for {
		more, err := s.RollUp(ctx, shard)
		if err != nil || !more {
			return err
		}
	}
}

// tryLockShard takes a shard's lock until the transaction ends. It returns false if another transaction has the lock.
func tryLockShard(ctx context.Context, tx transaction, shard int) (bool, error) {
	return scanValue[bool](tx.QueryRowContext(ctx, tx.dialect.tryLockShard, shard))
}

// choosePendingRows returns the ID of the last pending row of a shard that one transaction should process, and whether
// the rows up to that one reach maxRollUpRows or maxRollUpBytes.
func choosePendingRows(ctx context.Context, tx transaction, shard int) (lastID int64, reachedLimit bool, err error) {
	var rowCount, totalBytes int
	addRow := func(row scanner) error {
		if totalBytes >= maxRollUpBytes {
			return nil
		}
		var size int
		if err := row.Scan(&lastID, &size); err != nil {
			return err
		}
		rowCount++
		totalBytes += size
		return nil
	}
	// The "+ 0" keeps SQLite from planning the statement again each time that the limit is bound.
	err = each(ctx, tx, addRow,
		`SELECT id, length(entries) FROM pending_tallies WHERE shard = $1 ORDER BY id LIMIT $2 + 0`,
		shard, maxRollUpRows)
	return lastID, rowCount == maxRollUpRows || totalBytes >= maxRollUpBytes, err
}

// takePendingRows deletes the pending rows of a shard up to and including lastID. It returns their entries.
func takePendingRows(ctx context.Context, tx transaction, shard int, lastID int64) ([]click.Entry, error) {
	rows, err := collect(ctx, tx, scanValue[[]byte],
		`DELETE FROM pending_tallies WHERE shard = $1 AND id <= $2 RETURNING entries`, shard, lastID)
	if err != nil {
		return nil, err
	}

	var entries []click.Entry
	for _, encoded := range rows {
		entries, err = click.DecodeEntries(entries, encoded)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// addToRollups adds each aggregate to its rollup, which it creates if necessary. It returns the new contents of those
// rollups, in order of subject and start. All keys must have the same span, and the caller must hold the locks of their
// shards.
func addToRollups(ctx context.Context, tx transaction, additions []keyedAggregate) ([]keyedAggregate, error) {
	slices.SortFunc(additions, func(a, b keyedAggregate) int {
		return cmp.Or(cmp.Compare(a.key.subject, b.key.subject), cmp.Compare(a.key.start, b.key.start))
	})
	rollups, err := readRollups(ctx, tx, additions)
	if err != nil {
		return nil, err
	}

	argSets := make([][]any, len(rollups))
	var sum click.Aggregate
	for i := range rollups {
		rollup := &rollups[i]
		sum.Reset()
		if err := sum.Add(rollup.aggregate); err != nil {
			return nil, err
		}
		// Both slices are in the same order, so this rollup's additions are at the front.
		for len(additions) > 0 && additions[0].key == rollup.key {
			if err := sum.Add(additions[0].aggregate); err != nil {
				return nil, err
			}
			additions = additions[1:]
		}
		rollup.aggregate = sum.Append(make([]byte, 0, len(rollup.aggregate)+aggregateHeadroom))
		argSets[i] = rollup.key.args(rollup.aggregate)
	}

	_, err = tx.execEach(ctx, `
		INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4)
		ON CONFLICT (subject, start, span) DO UPDATE SET tally = excluded.tally`, argSets)
	return rollups, err
}

// readRollups returns the stored rollup for each distinct key among additions, which must be sorted by key. A rollup
// that does not exist yet has a nil aggregate.
func readRollups(ctx context.Context, tx transaction, additions []keyedAggregate) ([]keyedAggregate, error) {
	var (
		rollups []keyedAggregate
		argSets [][]any
	)
	for i, addition := range additions {
		if i == 0 || addition.key != additions[i-1].key {
			rollups = append(rollups, keyedAggregate{key: addition.key})
			argSets = append(argSets, addition.key.args())
		}
	}
	const query = `SELECT tally FROM tallies WHERE subject = $1 AND start = $2 AND span = $3`
	err := tx.queryEach(ctx, query, argSets, func(i int, row scanner) error {
		return row.Scan(&rollups[i].aggregate)
	})
	return rollups, err
}
