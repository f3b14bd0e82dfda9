package sqldb

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/click"
)

// The ledger lists the batches that were counted. Of old ones it keeps only the
// newest ID of each producer. A producer delivers its batches in order, so one
// that follows that ID is new, however long it has waited in a spool.

// LedgerRetention is how long the ledger is sure to list a batch by itself.
const LedgerRetention = 14 * 24 * time.Hour

// enterInLedger lists the batches, and sorts out those that it had listed. fresh
// were never counted. tooOld may have been, before the ledger dropped them.
func enterInLedger(ctx context.Context, tx transaction, batches []*click.Batch) (fresh, tooOld []*click.Batch, err error) {
	now := time.Now()
	var rows [][]any
	for _, batch := range batches {
		rows = append(rows, []any{batch.ID[:], batch.Producer, now.UnixMilli()})
	}
	inserted, err := tx.execEach(ctx,
		`INSERT INTO click_batches (id, producer, recorded_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, rows)
	if err != nil {
		return nil, nil, err
	}
	for i, batch := range batches {
		if inserted[i] == 0 {
			continue
		}
		// Asked after the insert, so that a pruner cannot slip in between.
		pruned := false
		if now.Sub(batch.ClosedAt) > LedgerRetention {
			row := tx.QueryRowContext(ctx,
				`SELECT EXISTS (SELECT 1 FROM pruned_batches WHERE producer = $1 AND newest_id >= $2)`, batch.Producer, batch.ID[:])
			if err := row.Scan(&pruned); err != nil {
				return nil, nil, err
			}
		}
		if pruned {
			tooOld = append(tooOld, batch)
		} else {
			fresh = append(fresh, batch)
		}
	}
	return fresh, tooOld, nil
}

// PruneLedger drops some batches that were both sealed and recorded before the
// given time, and reports whether there may be more. A batch that came late so
// stays while its neighbours, which Kafka may have reordered, are on their way.
func (s *ClickStore) PruneLedger(ctx context.Context, before time.Time) (more bool, err error) {
	first := click.FirstBatchID(before)
	err = s.inBackground(ctx, func(tx transaction) error {
		newest, dropped := map[int64][]byte{}, 0
		err := each(ctx, tx, func(row scanner) error {
			var (
				producer int64
				id       []byte
			)
			err := row.Scan(&producer, &id)
			if bytes.Compare(id, newest[producer]) > 0 {
				newest[producer] = id
			}
			dropped++
			return err
		}, `DELETE FROM click_batches WHERE id IN (
				SELECT id FROM click_batches WHERE id < $1 AND recorded_at < $2 ORDER BY id LIMIT $3)
			RETURNING producer, id`, first[:], before.UnixMilli(), pruneRows)
		if err != nil {
			return err
		}
		more = dropped == pruneRows

		var rows [][]any
		for _, producer := range slices.Sorted(maps.Keys(newest)) { // in order, so that pruners never deadlock
			rows = append(rows, []any{producer, newest[producer]})
		}
		_, err = tx.execEach(ctx, `
			INSERT INTO pruned_batches (producer, newest_id) VALUES ($1, $2)
			ON CONFLICT (producer) DO UPDATE SET newest_id = excluded.newest_id
			WHERE pruned_batches.newest_id < excluded.newest_id`, rows)
		return err
	})
	return more, wrap("prune ledger", err)
}
