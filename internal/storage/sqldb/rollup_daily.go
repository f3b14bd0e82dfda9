package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// A daily rollup sums a subject's hourly rollups for one past UTC day. A query that covers the whole day reads it
// instead of them; they are kept too. Only a day with a large hourly rollup gets one, because small ones are just as
// quick to read.
//
// RollUp requests a daily rollup, and BuildDailyRollups writes it once the day has ended. A daily rollup is never out
// of date: a transaction that adds clicks to its day deletes it, while holding the shard's lock, and requests a new
// one.

// Daily rollups and the requests for them are rows of the tallies table, marked by these values in the span column.
const (
	dailySpan        = -click.DaySeconds
	dailyRequestSpan = 0
)

const (
	// minBytesForDaily is the size from which an hourly rollup makes its day worth a daily rollup.
	minBytesForDaily = 1024
	// maxDailyPerCall bounds the transaction of BuildDailyRollups.
	maxDailyPerCall = 16

	deleteRollup = `DELETE FROM tallies WHERE subject = $1 AND start = $2 AND span = $3`
)

// dayKey returns the key with the given span that has k's subject and starts at the beginning of k's UTC day.
func (k rollupKey) dayKey(span int64) rollupKey {
	return rollupKey{subject: k.subject, start: click.Floor(k.start, click.DaySeconds), span: span}
}

// dailyRequestArgs returns the row that requests a daily rollup of k's day. Its tally is a placeholder that is never
// read.
func (k rollupKey) dailyRequestArgs() []any {
	return k.dayKey(dailyRequestSpan).args([]byte{0})
}

// invalidateDailyRollups deletes the daily rollups that updated hourly rollups have made stale. It requests a new daily
// rollup for each of those, and for the day of each large rollup. The rollups must be sorted by key, and the caller
// must hold the lock of their shard.
func invalidateDailyRollups(ctx context.Context, tx transaction, updated []keyedAggregate) error {
	// Usually only today's rollups change, and today is later than every daily rollup. This query then saves all
	// deletes.
	lastDailyStart, err := scanValue[int64](tx.QueryRowContext(ctx,
		`SELECT COALESCE(MAX(start), -1) FROM tallies WHERE span = $1`, dailySpan))
	if err != nil {
		return err
	}

	var (
		stale                   []rollupKey
		deleteArgs, requestArgs [][]any
	)
	for _, rollup := range updated {
		daily := rollup.key.dayKey(dailySpan)
		alreadyListed := len(stale) > 0 && stale[len(stale)-1] == daily
		if daily.start <= lastDailyStart && !alreadyListed {
			stale = append(stale, daily)
			deleteArgs = append(deleteArgs, daily.args())
		}
		if len(rollup.aggregate) >= minBytesForDaily {
			requestArgs = append(requestArgs, rollup.key.dailyRequestArgs())
		}
	}

	deleted, err := tx.execEach(ctx, deleteRollup, deleteArgs)
	if err != nil {
		return err
	}
	for i, daily := range stale {
		if deleted[i] > 0 {
			requestArgs = append(requestArgs, daily.dailyRequestArgs())
		}
	}
	_, err = tx.execEach(ctx,
		`INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, requestArgs)
	return err
}

// BuildDailyRollups writes some of the requested daily rollups of days that had ended by the given time, and reports
// whether there may be more.
func (s *RollupStore) BuildDailyRollups(ctx context.Context, before time.Time) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		requested, err := readRequestedDays(ctx, tx, before)
		if err != nil {
			return err
		}
		days, err := lockDays(ctx, tx, requested)
		if err != nil {
			return err
		}
		// If other nodes hold all the locks, another call would only find the same requests.
		more = len(requested) == maxDailyPerCall && len(days) > 0
		return writeDailyRollups(ctx, tx, days)
	})
	return more, wrap("build daily rollups", err)
}

// readRequestedDays returns the oldest days for which a daily rollup is requested, among those that had ended by the
// given time.
func readRequestedDays(ctx context.Context, tx transaction, before time.Time) ([]rollupKey, error) {
	scanDay := func(row scanner) (rollupKey, error) {
		var request rollupKey
		err := row.Scan(&request.subject, &request.start)
		return request.dayKey(click.DaySeconds), err
	}
	return collect(ctx, tx, scanDay,
		`SELECT subject, start FROM tallies WHERE span = $1 AND start < $2 ORDER BY start, subject LIMIT $3`+
			tx.dialect.skipLocked,
		dailyRequestSpan, click.Floor(before.Unix(), click.DaySeconds), maxDailyPerCall)
}

// lockDays tries to lock the shard of each day, and returns the days for which it could.
func lockDays(ctx context.Context, tx transaction, days []rollupKey) ([]rollupKey, error) {
	var lockedDays []rollupKey
	for _, day := range days {
		locked, err := tryLockShard(ctx, tx, day.subject.Shard())
		if err != nil {
			return nil, err
		}
		if locked {
			lockedDays = append(lockedDays, day)
		}
	}
	return lockedDays, nil
}

// writeDailyRollups replaces the request for each day, and any daily rollup that the day has, with a new daily rollup.
func writeDailyRollups(ctx context.Context, tx transaction, days []rollupKey) error {
	var deleteArgs, dayRanges [][]any
	for _, day := range days {
		deleteArgs = append(deleteArgs, day.dayKey(dailyRequestSpan).args(), day.dayKey(dailySpan).args())
		dayRanges = append(dayRanges, []any{int64(day.subject), day.start, day.start + day.span})
	}
	if _, err := tx.execEach(ctx, deleteRollup, deleteArgs); err != nil {
		return err
	}

	var additions []keyedAggregate
	const query = `SELECT tally FROM tallies WHERE subject = $1 AND start >= $2 AND start < $3 AND span > 0`
	err := tx.queryEach(ctx, query, dayRanges, func(i int, row scanner) error {
		aggregate, err := scanValue[[]byte](row)
		if err != nil {
			return err
		}
		additions = append(additions, keyedAggregate{key: days[i].dayKey(dailySpan), aggregate: aggregate})
		return nil
	})
	if err != nil {
		return err
	}
	_, err = addToRollups(ctx, tx, additions)
	return err
}
