package manage

import (
	"context"

	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// idBlocks hands out link IDs, and asks the database only once for each block.
// The rest of a block is lost when the process ends.
type idBlocks struct {
	store            *sqldb.DB
	turn             chan struct{} // a lock whose waiters can give up; guards the rest
	first, next, end int64         // of the current block
}

func newIDBlocks(s *sqldb.DB) *idBlocks {
	return &idBlocks{store: s, turn: make(chan struct{}, 1)}
}

func (b *idBlocks) take(ctx context.Context) (int64, error) {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return 0, errs.Unavailable("the database did not answer in time")
	}
	if b.next == b.end {
		first, err := b.store.Links.ReserveIDs(ctx, b.first)
		if err != nil {
			return 0, err
		}
		b.first, b.next, b.end = first, first, first+sqldb.IDBlock
	}
	b.next++
	return b.next - 1, nil
}
