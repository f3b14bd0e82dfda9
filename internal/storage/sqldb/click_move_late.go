package sqldb

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
)

// staleOwnerPeriod is how long after a move a node may still name the former owner in new clicks. It is usually a
// tenth of a second, but a node that cannot reach the database serves from its cache, for a day by default.
const staleOwnerPeriod = 7 * 24 * time.Hour

// reassignLateClicks returns the batches as they are to be stored, which differs from how they have arrived if they
// name a former owner of a link. increments lists their links. The transaction must hold the lock of the totals.
func reassignLateClicks(
	ctx context.Context, tx transaction, batches []*click.Batch, increments []totalIncrement,
) ([]*click.Batch, error) {
	mayBeLate, err := mayNameFormerOwners(ctx, tx, batches)
	if err != nil || !mayBeLate {
		return batches, err
	}
	countedOwners, moves, err := readMovedLinks(ctx, tx, increments)
	if err != nil || len(moves) == 0 {
		return batches, err
	}

	var subtractions []movedRollup
	stored := make([]*click.Batch, len(batches))
	for i, batch := range batches {
		entries, unsubtracted, err := click.Reassign(batch.Entries, countedOwners)
		if err != nil {
			return nil, err
		}
		for _, entry := range unsubtracted {
			subtractions = append(subtractions, movedEntry(entry, entry.Owner(), auth.NoOwner))
		}
		stored[i] = new(*batch)
		stored[i].Entries = entries
		if batch.Block != nil {
			stored[i].Block = batch.Block.Reassigned(moves)
		}
	}
	return stored, queueMovedRollups(ctx, tx, subtractions, 0)
}

// mayNameFormerOwners reports whether any link has moved since staleOwnerPeriod before the oldest of some batches.
func mayNameFormerOwners(ctx context.Context, tx transaction, batches []*click.Batch) (bool, error) {
	var lastMove, now int64
	err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(moved_at), 0), `+tx.dialect.nowMillis+` FROM moved_links`).
		Scan(&lastMove, &now)
	if err != nil || lastMove == 0 {
		return false, err
	}
	oldest := slices.MinFunc(batches, func(a, b *click.Batch) int { return a.ClosedAt.Compare(b.ClosedAt) })
	closedAt := min(oldest.ClosedAt.UnixMilli(), now) // The clock of its node may be ahead.
	return closedAt < lastMove+staleOwnerPeriod.Milliseconds(), nil
}

// readMovedLinks returns the counted and the present owners of those among some links that have ever moved. The moves
// have no From, which reassigning a block does not need.
func readMovedLinks(
	ctx context.Context, tx transaction, increments []totalIncrement,
) (countedOwners map[int64]int64, moves click.Moves, err error) {
	ids := make([]int64, len(increments))
	for i, increment := range increments {
		ids[i] = increment.linkID
	}
	countedOwners = map[int64]int64{}
	add := func(row scanner) error {
		var l movedLink
		err := row.Scan(&l.id, &l.owner, &l.countedOwner)
		countedOwners[l.id] = l.countedOwner
		moves = append(moves, click.Move{Link: l.id, To: l.owner})
		return err
	}
	err = each(ctx, tx, add,
		`SELECT link_id, owner_id, counted_owner FROM moved_links WHERE link_id `+tx.dialect.inIntegerArray,
		jsonArray(ids))
	moves.Sort()
	return countedOwners, moves, err
}
