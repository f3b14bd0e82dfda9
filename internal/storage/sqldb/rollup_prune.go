package sqldb

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/click"
)

// maxPruneLinks bounds the transaction of PruneDeletedLinks. It is small because a link may have thousands of rollups.
const maxPruneLinks = 16

// deleteUnlocked returns a statement that deletes the rows that meet a condition, except those that another
// transaction has locked. key lists the columns of the table's primary key.
func (s *RollupStore) deleteUnlocked(table, key, condition string) string {
	return fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s%[4]s)`,
		table, key, condition, s.dialect.skipLocked)
}

// deleteRollups is deleteUnlocked for the tallies table.
func (s *RollupStore) deleteRollups(condition string) string {
	return s.deleteUnlocked(`tallies`, `subject, start, span`, condition)
}

// Prune deletes some of the rollups that had ended by the given time, and reports whether there may be more. The click
// totals of links are kept.
func (s *RollupStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	for _, span := range []int64{dailySpan, click.HourSeconds, click.DaySeconds} {
		// A daily rollup, whose span is negative, is deleted together with the first hour of its day. After that it
		// would count clicks that the hourly rollups have lost.
		latestStart := before.Unix() - max(span, click.HourSeconds)
		deleted, err := rowsAffected(ctx, s.clicks, s.deleteRollups(`span = $1 AND start <= $2 LIMIT $3`),
			span, latestStart, maxPruneRows)
		if err != nil {
			return false, wrap("prune statistics", err)
		}
		if deleted == maxPruneRows {
			more = true
		}
	}
	return more, nil
}

// PruneDeletedLinks deletes the rollups, click limits, click totals and single clicks of some links that were deleted
// before the given time, and reports whether there may be more.
func (s *RollupStore) PruneDeletedLinks(ctx context.Context, before time.Time) (more bool, err error) {
	// The rollups of a link that has moved must be copied for its last owner first.
	const isHandedOver = `NOT EXISTS (
		SELECT 1 FROM click_moves m WHERE m.link_id = deleted_links.link_id AND m.seq + 0 = 0)`
	var pruned int
	err = s.transactInBackground(ctx, func(tx transaction) error {
		takeOldest := s.deleteUnlocked(`deleted_links`, `deleted_at, link_id`,
			`deleted_at < $1 AND `+isHandedOver+` ORDER BY deleted_at LIMIT $2`)
		ids, err := collect(ctx, tx, scanValue[int64], takeOldest+` RETURNING link_id`,
			before.UnixMilli(), maxPruneLinks)
		if err != nil || len(ids) == 0 {
			return err
		}
		pruned = len(ids)

		clicked, err := collect(ctx, tx, scanValue[int64],
			`SELECT link_id FROM link_totals WHERE clicks > imported AND link_id `+s.dialect.inIntegerArray,
			jsonArray(ids))
		if err != nil {
			return err
		}

		argSets := make([][]any, len(ids))
		for i, id := range ids {
			argSets[i] = []any{id}
		}
		for _, statement := range []string{
			s.deleteRollups(`subject = $1`), // The subject of a link is its ID.
			s.deleteUnlocked(`link_limits`, `link_id`, `link_id = $1`),
			s.deleteUnlocked(`link_totals`, `link_id`, `link_id = $1`),
		} {
			if _, err := tx.execEach(ctx, statement, argSets); err != nil {
				return err
			}
		}
		if err := requeueUnprunedLinks(ctx, tx, ids, before); err != nil {
			return err
		}
		return addTombstones(ctx, tx, clicked, s.dialect.unlimitedLockWait)
	})
	if pruned > 0 {
		s.eraser.request()
	}
	return pruned == maxPruneLinks, wrap("prune deleted links", err)
}

// requeueUnprunedLinks queues those of the links again that still have rows, because the rows were locked.
func requeueUnprunedLinks(ctx context.Context, tx transaction, ids []int64, deletedAt time.Time) error {
	argSets := make([][]any, len(ids))
	for i, id := range ids {
		argSets[i] = []any{id, deletedAt.UnixMilli()}
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO deleted_links (link_id, deleted_at) SELECT $1, $2
		WHERE EXISTS (SELECT 1 FROM tallies WHERE subject = $1)
			OR EXISTS (SELECT 1 FROM link_limits WHERE link_id = $1)
			OR EXISTS (SELECT 1 FROM link_totals WHERE link_id = $1)
		ON CONFLICT DO NOTHING`, argSets)
	return err
}

// deleteSubject deletes the rollups of a subject, except any that are locked. It first rolls up the subject's shard, so
// that its pending clicks are deleted too.
func (s *RollupStore) deleteSubject(ctx context.Context, subject click.Subject) error {
	if err := s.drainShard(ctx, subject.Shard()); err != nil {
		return err
	}
	_, err := s.clicks.ExecContext(ctx, s.deleteRollups(`subject = $1`), int64(subject))
	return err
}
