package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/click"
)

// MarkUnlogged widens the log's gap over the batches that were closed in a range of time, and then recorded by the
// first release. That happens during a rolling upgrade. The first release counts a batch's sums and drops its single
// clicks. It does not know the ledger's column recorded_at either, so its entries have 0 there.
//
// MarkUnlogged reads the ledger's entries of the whole range, and writes only if it finds such a batch.
func (s *ClickLogStore) MarkUnlogged(ctx context.Context, from, to time.Time) error {
	firstID := click.FirstBatchID(from)
	endID := click.FirstBatchID(to)
	found, err := scanValue[[]byte](s.reads.QueryRowContext(ctx, `
		SELECT id FROM click_batches WHERE id >= $1 AND id < $2 AND recorded_at = 0 ORDER BY id DESC LIMIT 1`,
		firstID[:], endID[:]))
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return wrap("look for unlogged batches", err)
	}
	var id click.BatchID
	copy(id[:], found)
	return s.Apply(ctx, LogChange{Gap: Gap{Until: id.ClosedAt().Unix() + 1, Cause: GapUnlogged}})
}
