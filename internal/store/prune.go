package store

import (
	"context"
	"time"

	"atajo/internal/click"
)

// Each method in this file does a bounded step of its work on what is older
// than before, and reports whether there may be more.

const (
	pruneRows = 1000
	// mergeDays is how many days of subjects one transaction merges.
	mergeDays = 64
)

// PruneLedger forgets batches. No batch that old may be recorded afterwards.
func (s *Store) PruneLedger(ctx context.Context, before time.Time) (more bool, err error) {
	first := click.FirstBatchID(before)
	n, err := affected(ctx, s.clicks,
		`DELETE FROM click_batches WHERE id IN (SELECT id FROM click_batches WHERE id < $1 ORDER BY id LIMIT $2)`, first[:], pruneRows)
	return n == pruneRows, step("prune ledger", err)
}

// PruneChanges cuts the old end off the feed, and leaves no gap. It keeps the
// newest of the old changes, which is the cursor of a node that has seen no other.
func (s *Store) PruneChanges(ctx context.Context, before time.Time) (more bool, err error) {
	n, err := affected(ctx, s.clicks, `
		DELETE FROM changes WHERE seq < (
			SELECT MAX(seq) FROM (SELECT seq, changed_at FROM changes ORDER BY seq LIMIT $2) oldest WHERE changed_at < $1)`,
		before.UnixMilli(), pruneRows+1)
	return n == pruneRows, step("prune change feed", err)
}

// PruneTallies removes statistics. The totals of links stay.
func (s *Store) PruneTallies(ctx context.Context, before time.Time) (more bool, err error) {
	for _, span := range []int64{summarySpan, click.HourSeconds, click.DaySeconds} {
		n, err := affected(ctx, s.clicks, `
			DELETE FROM tallies WHERE (subject, start, span) IN (
				SELECT subject, start, span FROM tallies WHERE span = $1 AND start <= $2 LIMIT $3)`,
			span, before.Unix()-max(span, click.HourSeconds), pruneRows) // a summary goes with its first hour
		if err != nil {
			return false, step("prune statistics", err)
		}
		more = more || n == pruneRows
	}
	return more, nil
}

// PruneDeletedLinks removes the totals and tallies of deleted links.
func (s *Store) PruneDeletedLinks(ctx context.Context, before time.Time) (more bool, err error) {
	const links = 16 // each may have thousands of rows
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
		more = len(ids) == links
		if _, err := tx.execEach(ctx, `DELETE FROM tallies WHERE subject = $1`, ids); err != nil {
			return err
		}
		if _, err := tx.execEach(ctx, `DELETE FROM link_limits WHERE link_id = $1`, ids); err != nil {
			return err
		}
		_, err = tx.execEach(ctx, `DELETE FROM link_totals WHERE link_id = $1`, ids)
		return err
	})
	return more, step("prune deleted links", err)
}

// MergeDays merges the hourly rows of whole UTC days into one row for each
// subject and day, which keeps the quarter-hour counts. A reader sees either.
func (s *Store) MergeDays(ctx context.Context, before time.Time) (more bool, err error) {
	err = s.inBackground(ctx, func(tx transaction) error {
		days, full, err := s.holdDays(ctx, tx, click.HourSeconds, before, mergeDays)
		if err != nil {
			return err
		}
		more = full
		var hours, copies [][]any
		for _, day := range days {
			hours = append(hours, []any{int64(day.subject), day.start, day.start + day.span, click.HourSeconds})
			copies = append(copies, day.day(summarySpan).args(), day.day(requestSpan).args())
		}
		if _, err := tx.execEach(ctx, deleteTally, copies); err != nil {
			return err
		}

		var parts []tallyPart
		if err := tx.queryEach(ctx,
			`DELETE FROM tallies WHERE subject = $1 AND start >= $2 AND start < $3 AND span = $4 RETURNING tally`,
			hours, func(i int, row scanner) error {
				tally, err := scanValue[[]byte](row)
				parts = append(parts, tallyPart{row: days[i], tally: tally})
				return err
			}); err != nil {
			return err
		}
		_, err = addToRows(ctx, tx, parts)
		return err
	})
	return more, step("merge days", err)
}
