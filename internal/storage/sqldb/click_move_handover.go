package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"atajo/internal/core/click"
)

// These bound one handover. A link has no more rollups than clicks, and one with more clicks than this goes alone.
const (
	maxHandoverLinks  = 500
	maxHandoverClicks = 5000
)

// movedLink is a row of moved_links.
type movedLink struct {
	id, owner, countedOwner int64
}

// handOver hands over some moved links of one shard, and reports whether it has found any.
func (s *RollupStore) handOver(ctx context.Context, scope linkScope) (found bool, err error) {
	shard, err := scanValue[int](s.reads.QueryRowContext(ctx,
		`SELECT shard FROM click_moves WHERE `+scope.condition()+` AND seq = 0 LIMIT 1`, int64(scope)))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// This leaves few pending rows for the transaction to go through.
	if err := s.drainShard(ctx, shard); err != nil {
		return false, err
	}
	return true, s.retryWhileLocked(ctx, retryKey{operation: "hand over clicks", id: int64(scope)}, func() error {
		return s.transactInBackground(ctx, func(tx transaction) error { return handOverOnce(ctx, tx, scope, shard) })
	})
}

// handOverOnce takes the same locks as an erasure does, in the same order.
func handOverOnce(ctx context.Context, tx transaction, scope linkScope, shard int) error {
	// The shard's lock is enough to keep the rollups from changing, so recording goes on while they are copied.
	if err := awaitAdvisoryLock(ctx, tx, lockClassShard, shard); err != nil {
		return err
	}
	links, err := chooseMovedLinks(ctx, tx, scope, shard)
	if err != nil || len(links) == 0 {
		return err
	}
	if err := copyRollups(ctx, tx, links); err != nil {
		return err
	}

	if err := awaitAdvisoryLock(ctx, tx, lockClassTotals, 0); err != nil {
		return err
	}
	if err := copyPendingEntries(ctx, tx, shard, links); err != nil {
		return err
	}
	return markHandedOver(ctx, tx, links)
}

// chooseMovedLinks returns the links of one handover, by their subjects.
func chooseMovedLinks(
	ctx context.Context, tx transaction, scope linkScope, shard int,
) (map[click.Subject]movedLink, error) {
	links := map[click.Subject]movedLink{}
	var totalClicks int64
	add := func(row scanner) error {
		var (
			l      movedLink
			clicks int64
		)
		if err := row.Scan(&l.id, &l.owner, &l.countedOwner, &clicks); err != nil {
			return err
		}
		if len(links) == 0 || totalClicks+clicks <= maxHandoverClicks {
			links[click.OfLink(l.id)] = l
			totalClicks += clicks
		}
		return nil
	}
	err := each(ctx, tx, add, `
		SELECT link_id, owner_id, counted_owner,
			COALESCE((SELECT clicks - imported FROM link_totals t WHERE t.link_id = m.link_id), 0)
		FROM moved_links m WHERE link_id IN (
			SELECT link_id FROM click_moves WHERE `+scope.condition()+` AND seq = 0 AND shard = $2 LIMIT $3)`,
		int64(scope), shard, maxHandoverLinks)
	return links, err
}

// copyRollups queues the rollups of each link that is not back with its counted owner.
func copyRollups(ctx context.Context, tx transaction, links map[click.Subject]movedLink) error {
	var argSets [][]any
	for _, l := range links {
		if l.owner != l.countedOwner {
			argSets = append(argSets, []any{l.id, l.countedOwner, l.owner})
		}
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO moved_tallies (link_id, from_owner, to_owner, start, span, tally)
		SELECT subject, $2, $3, start, span, tally FROM tallies WHERE subject = $1 AND span > 0`, argSets)
	return err
}

// copyPendingEntries is copyRollups for the clicks that are not rolled up yet.
func copyPendingEntries(ctx context.Context, tx transaction, shard int, links map[click.Subject]movedLink) error {
	var copies []movedRollup
	err := eachPendingRow(ctx, tx, shard, func(_ int64, entries []click.Entry) {
		for _, entry := range entries {
			if l, ok := links[entry.Subject]; ok && l.owner != l.countedOwner {
				copies = append(copies, movedEntry(entry, l.countedOwner, l.owner))
			}
		}
	})
	if err != nil {
		return err
	}
	return queueMovedRollups(ctx, tx, copies, 0)
}

// markHandedOver changes the links' counted owners, and numbers their moves. A link that has moved on since it was
// chosen is left for another handover.
func markHandedOver(ctx context.Context, tx transaction, links map[click.Subject]movedLink) error {
	seq, err := reserveSeqs(ctx, tx, 1, tx.dialect.limitLockWait)
	if err != nil {
		return err
	}
	idsByOwner := map[int64][]int64{}
	for _, l := range links {
		idsByOwner[l.owner] = append(idsByOwner[l.owner], l.id)
	}
	ofLinks := ` WHERE link_id ` + tx.dialect.inIntegerArray
	for owner, linkIDs := range idsByOwner {
		ids := jsonArray(linkIDs)
		if _, err := tx.ExecContext(ctx, `UPDATE moved_links SET counted_owner = $2`+ofLinks, ids, owner); err != nil {
			return err
		}
		// Each "+ 0" keeps the planner from an index that would lead through all links of a large move.
		_, err := tx.ExecContext(ctx,
			`UPDATE click_moves SET seq = $3`+ofLinks+` AND seq + 0 = 0 AND to_owner + 0 = $2`, ids, owner, seq)
		if err != nil {
			return err
		}
	}
	return nil
}

// countedOwnerOf returns whose rollups count a link's clicks, given an owner that the link has had at any time. The
// transaction must hold the lock of the link's shard.
func countedOwnerOf(ctx context.Context, tx transaction, linkID, owner int64) (int64, error) {
	return scanValue[int64](tx.QueryRowContext(ctx,
		`SELECT COALESCE((SELECT counted_owner FROM moved_links WHERE link_id = $1), $2)`, linkID, owner))
}
