package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// Each method in this file does a bounded step of its work on what is older
// than before, and reports whether there may be more.

const pruneRows = 1000

// Prune cuts the old end off the feed, and leaves no gap. It keeps the
// newest of the old changes, which is the cursor of a node that has seen no other.
func (s *FeedStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	n, err := affected(ctx, s.clicks, `
		DELETE FROM changes WHERE seq < (
			SELECT MAX(seq) FROM (SELECT seq, changed_at FROM changes ORDER BY seq LIMIT $2) oldest WHERE changed_at < $1)`,
		before.UnixMilli(), pruneRows+1)
	return n == pruneRows, wrap("prune change feed", err)
}

// Prune removes statistics. The totals of links stay.
func (s *RollupStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	for _, span := range []int64{summarySpan, click.HourSeconds, click.DaySeconds} {
		n, err := affected(ctx, s.clicks, `
			DELETE FROM tallies WHERE (subject, start, span) IN (
				SELECT subject, start, span FROM tallies WHERE span = $1 AND start <= $2 LIMIT $3)`,
			span, before.Unix()-max(span, click.HourSeconds), pruneRows) // a summary goes with its first hour
		if err != nil {
			return false, wrap("prune statistics", err)
		}
		more = more || n == pruneRows
	}
	return more, nil
}

// PruneDeletedLinks removes the totals and tallies of deleted links.
func (s *RollupStore) PruneDeletedLinks(ctx context.Context, before time.Time) (more bool, err error) {
	const links = 16 // each may have thousands of rows
	pruned := 0
	err = s.inBackground(ctx, func(tx transaction) error {
		ids, err := collect(ctx, tx, func(row scanner) ([]any, error) {
			id, err := scanValue[int64](row)
			return []any{id}, err
		}, `DELETE FROM deleted_links WHERE (deleted_at, link_id) IN (
				SELECT deleted_at, link_id FROM deleted_links WHERE deleted_at < $1 ORDER BY deleted_at LIMIT $2)
			RETURNING link_id`, before.UnixMilli(), links)
		if err != nil {
			return err
		}
		pruned = len(ids)
		if _, err := tx.execEach(ctx, `DELETE FROM tallies WHERE subject = $1`, ids); err != nil {
			return err
		}
		if _, err := tx.execEach(ctx, `DELETE FROM link_limits WHERE link_id = $1`, ids); err != nil {
			return err
		}
		_, err = tx.execEach(ctx, `DELETE FROM link_totals WHERE link_id = $1`, ids)
		return err
	})
	if pruned > 0 {
		s.logErasure.request()
	}
	return pruned == links, wrap("prune deleted links", err)
}

// deleteTallies removes the rows of a subject, with its clicks that are still pending.
func (s *RollupStore) deleteTallies(ctx context.Context, subject click.Subject) (err error) {
	for more := true; more; {
		if more, err = s.RollUp(ctx, subject.Shard()); err != nil {
			return err
		}
	}
	_, err = s.clicks.ExecContext(ctx, `DELETE FROM tallies WHERE subject = $1`, int64(subject))
	return err
}
