package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// requeueLockedEntries puts the entries whose rollups another session has locked back among the shard's pending rows,
// where queries still count them. It returns the other entries, whose rollups it has locked. It is for PostgreSQL only.
func requeueLockedEntries(
	ctx context.Context, tx transaction, shard int, entries []click.Entry,
) ([]click.Entry, error) {
	var (
		keys    []rollupKey
		argSets [][]any
	)
	isLocked := map[rollupKey]bool{}
	for _, entry := range entries {
		key := hourlyKey(entry)
		if _, listed := isLocked[key]; !listed {
			isLocked[key] = false
			keys = append(keys, key)
			argSets = append(argSets, key.args(key.dayKey(dailySpan).start))
		}
	}

	// Besides an hourly rollup, RollUp may write the daily rollup of its day and the request for one.
	const selectLocked = `
		SELECT FROM tallies t
		WHERE subject = $1 AND start IN ($2, $4) AND (start = $2 AND span = $3 OR start = $4 AND span <= 0)
		AND NOT EXISTS (
			SELECT FROM tallies WHERE subject = t.subject AND start = t.start AND span = t.span FOR UPDATE SKIP LOCKED)`
	err := tx.queryEach(ctx, selectLocked, argSets, func(i int, _ scanner) error {
		isLocked[keys[i]] = true
		return nil
	})
	if err != nil {
		return nil, err
	}

	var (
		unlocked []click.Entry
		requeued []byte
	)
	for _, entry := range entries {
		if isLocked[hourlyKey(entry)] {
			requeued = entry.Append(requeued)
		} else {
			unlocked = append(unlocked, entry)
		}
	}
	if len(requeued) == 0 {
		return unlocked, nil
	}
	_, err = tx.ExecContext(ctx, insertPending, shard, time.Now().UnixMilli(), requeued)
	return unlocked, err
}
