package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// maxPruneLinks bounds the transaction of PruneDeletedLinks. It is small because a link may have thousands of rollups.
const maxPruneLinks = 16

const deleteRollupsOfSubject = `DELETE FROM tallies WHERE subject = $1`

// Prune deletes some of the rollups that had ended by the given time, and reports whether there may be more. The click
// totals of links are kept.
func (s *RollupStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	for _, span := range []int64{dailySpan, click.HourSeconds, click.DaySeconds} {
		// A daily rollup, whose span is negative, is deleted together with the first hour of its day. After that it
		// would count clicks that the hourly rollups have lost.
		latestStart := before.Unix() - max(span, click.HourSeconds)
		deleted, err := rowsAffected(ctx, s.clicks, `
			DELETE FROM tallies WHERE (subject, start, span) IN (
				SELECT subject, start, span FROM tallies WHERE span = $1 AND start <= $2 LIMIT $3)`,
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

// PruneDeletedLinks deletes the rollups, click limits and click totals of some links that were deleted before the given
// time, and reports whether there may be more.
func (s *RollupStore) PruneDeletedLinks(ctx context.Context, before time.Time) (more bool, err error) {
	var pruned int
	err = s.transactInBackground(ctx, func(tx transaction) error {
		ids, err := collect(ctx, tx, scanValue[int64], `
			DELETE FROM deleted_links WHERE (deleted_at, link_id) IN (
				SELECT deleted_at, link_id FROM deleted_links WHERE deleted_at < $1 ORDER BY deleted_at LIMIT $2)
			RETURNING link_id`,
			before.UnixMilli(), maxPruneLinks)
		if err != nil {
			return err
		}
		pruned = len(ids)

		argSets := make([][]any, len(ids))
		for i, id := range ids {
			argSets[i] = []any{id}
		}
		for _, statement := range []string{
			deleteRollupsOfSubject, // The subject of a link is its ID.
			`DELETE FROM link_limits WHERE link_id = $1`,
			`DELETE FROM link_totals WHERE link_id = $1`,
		} {
			if _, err := tx.execEach(ctx, statement, argSets); err != nil {
				return err
			}
		}
		return nil
	})
	if pruned > 0 {
		s.eraser.request()
	}
	return pruned == maxPruneLinks, wrap("prune deleted links", err)
}

// deleteSubject deletes all rollups of a subject. It first rolls up the subject's shard, so that its pending clicks are
// deleted too.
func (s *RollupStore) deleteSubject(ctx context.Context, subject click.Subject) error {
	for {
		more, err := s.RollUp(ctx, subject.Shard())
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	_, err := s.clicks.ExecContext(ctx, deleteRollupsOfSubject, int64(subject))
	return err
}
