package sqldb

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/click"
)

// The ledger is the click_batches table. It lists the IDs of the batches that have been counted, so that a batch that
// is delivered twice counts once.
//
// When old entries are pruned, the pruned_batches table keeps the newest pruned ID of each producer. A producer is one
// run of a node, and its IDs rise with time. So a batch with a higher ID is new, however long it has waited in a spool.
// One with a lower ID may be a duplicate, and is not counted.

// LedgerRetention is the minimum time for which the ledger keeps the ID of a batch.
const LedgerRetention = 14 * 24 * time.Hour

// addToLedger adds batches to the ledger. It returns as fresh those that have never been counted, and as tooOld those
// that may have been counted before their entries were pruned. Batches that the ledger already lists are in neither.
func addToLedger(
	ctx context.Context, tx transaction, batches []*click.Batch,
) (fresh, tooOld []*click.Batch, err error) {
	now := time.Now()
	argSets := make([][]any, len(batches))
	for i, batch := range batches {
		argSets[i] = []any{batch.ID[:], batch.Producer, now.UnixMilli()}
	}
	inserted, err := tx.execEach(ctx,
		`INSERT INTO click_batches (id, producer, recorded_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, argSets)
	if err != nil {
		return nil, nil, err
	}

	for i, batch := range batches {
		if inserted[i] == 0 {
			continue
		}
		// This check must follow the insert. In the other order, the batch's entry could be pruned between the two.
		pruned, err := mayHaveBeenPruned(ctx, tx, batch, now)
		if err != nil {
			return nil, nil, err
		}
		if pruned {
			tooOld = append(tooOld, batch)
		} else {
			fresh = append(fresh, batch)
		}
	}
	return fresh, tooOld, nil
}

// mayHaveBeenPruned reports whether an entry for the batch could have been pruned from the ledger.
func mayHaveBeenPruned(ctx context.Context, tx transaction, batch *click.Batch, now time.Time) (bool, error) {
	if now.Sub(batch.ClosedAt) <= LedgerRetention {
		return false, nil
	}
	return scanValue[bool](tx.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM pruned_batches WHERE producer = $1 AND newest_id >= $2)`,
		batch.Producer, batch.ID[:]))
}

// PruneLedger deletes some entries of batches that were both closed and recorded before the given time, and reports
// whether there may be more.
//
// An old batch that was recorded only recently keeps its entry. Kafka may have reordered it with earlier batches of its
// producer, and pruning it while those are still on their way would make them count as too old.
func (s *ClickStore) PruneLedger(ctx context.Context, before time.Time) (more bool, err error) {
	prune := func(tx transaction) error {
		newestIDs, deleted, err := deleteLedgerEntries(ctx, tx, before)
		if err != nil {
			return err
		}
		more = deleted == maxPruneRows

		// The rows are locked in order of producer, so that two nodes that prune at once cannot deadlock.
		var argSets [][]any
		for _, producer := range slices.Sorted(maps.Keys(newestIDs)) {
			argSets = append(argSets, []any{producer, newestIDs[producer]})
		}
		_, err = tx.execEach(ctx, `
			INSERT INTO pruned_batches (producer, newest_id) `+s.dialect.oneRow(`$1, $2`)+`
			ON CONFLICT (producer) DO UPDATE SET newest_id = excluded.newest_id
			WHERE pruned_batches.newest_id < excluded.newest_id`, argSets)
		return err
	}
	err = s.retryWhileLocked(ctx, retryKey{operation: "prune ledger"}, func() error {
		return s.transactInBackground(ctx, prune)
	})
	return more, wrap("prune ledger", err)
}

// deleteLedgerEntries deletes up to maxPruneRows old entries. It returns the newest deleted batch ID of each producer,
// and the number of deleted entries.
func deleteLedgerEntries(
	ctx context.Context, tx transaction, before time.Time,
) (newestIDs map[int64][]byte, deleted int, err error) {
	newestIDs = map[int64][]byte{}
	noteEntry := func(row scanner) error {
		var (
			producer int64
			id       []byte
		)
		if err := row.Scan(&producer, &id); err != nil {
			return err
		}
		if bytes.Compare(id, newestIDs[producer]) > 0 {
			newestIDs[producer] = id
		}
		deleted++
		return nil
	}
	// A batch's ID begins with the time at which the batch was closed.
	firstKeptID := click.FirstBatchID(before)
	err = each(ctx, tx, noteEntry, `
		DELETE FROM click_batches WHERE id IN (
			SELECT id FROM click_batches WHERE id < $1 AND recorded_at < $2 ORDER BY id LIMIT $3`+tx.dialect.skipLocked+`)
		RETURNING producer, id`,
		firstKeptID[:], before.UnixMilli(), maxPruneRows)
	return newestIDs, deleted, err
}
