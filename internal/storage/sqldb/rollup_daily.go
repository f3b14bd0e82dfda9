package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// A summary is a copy of the sum of a subject's rows of one past UTC day. A
// query that covers the whole day reads it in place of those rows. Only days
// with a large row get one, since small rows are as quick to read.
//
// A summary is never out of date: whoever adds to its day removes it, while
// holding the shard, and asks for a new one.
const (
	// These stand in the span column. A request's tally means nothing.
	summarySpan = -click.DaySeconds
	requestSpan = 0

	largeRowBytes = 1024
	// summaryDays is how many summaries one transaction makes.
	summaryDays = 16

	deleteTally = `DELETE FROM tallies WHERE subject = $1 AND start = $2 AND span = $3`
)

// day names the row of the given span that starts with r's UTC day.
func (r tallyRow) day(span int64) tallyRow {
	return tallyRow{r.subject, click.Floor(r.start, click.DaySeconds), span}
}

// renewSummaries follows a change to some hourly rows, which are in order. The
// caller must hold their shard.
func renewSummaries(ctx context.Context, tx transaction, changed []tallyPart) error {
	// As a rule only today changes, which has no summaries to remove.
	newest, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(start), -1) FROM tallies WHERE span = $1`, summarySpan))
	if err != nil {
		return err
	}
	var stale []tallyRow
	var staleArgs, requests [][]any
	for _, part := range changed {
		if summary := part.row.day(summarySpan); summary.start <= newest && (len(stale) == 0 || stale[len(stale)-1] != summary) {
			stale, staleArgs = append(stale, summary), append(staleArgs, summary.args())
		}
		if len(part.tally) >= largeRowBytes {
			requests = append(requests, part.row.day(requestSpan).args([]byte{0}))
		}
	}
	removed, err := tx.execEach(ctx, deleteTally, staleArgs)
	if err != nil {
		return err
	}
	for i, summary := range stale {
		if removed[i] > 0 {
			requests = append(requests, summary.day(requestSpan).args([]byte{0}))
		}
	}
	_, err = tx.execEach(ctx, `INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, requests)
	return err
}

// SummarizeDays makes some of the summaries that were asked for, of days that
// ended by the given time. It reports whether there may be more.
func (s *RollupStore) SummarizeDays(ctx context.Context, before time.Time) (more bool, err error) {
	err = s.inBackground(ctx, func(tx transaction) error {
		days, full, err := s.holdRequestedDays(ctx, tx, before)
		if err != nil {
			return err
		}
		more = full
		var requests, ranges [][]any
		for _, day := range days {
			requests = append(requests, day.day(requestSpan).args(), day.day(summarySpan).args())
			ranges = append(ranges, []any{int64(day.subject), day.start, day.start + day.span})
		}
		if _, err := tx.execEach(ctx, deleteTally, requests); err != nil {
			return err
		}
		var parts []tallyPart
		if err := tx.queryEach(ctx, `SELECT tally FROM tallies WHERE subject = $1 AND start >= $2 AND start < $3 AND span > 0`,
			ranges, func(i int, row scanner) error {
				tally, err := scanValue[[]byte](row)
				parts = append(parts, tallyPart{row: days[i].day(summarySpan), tally: tally})
				return err
			}); err != nil {
			return err
		}
		_, err = addToRows(ctx, tx, parts)
		return err
	})
	return more, wrap("summarize days", err)
}

// holdRequestedDays finds the oldest requests for days that ended by the given
// time, and returns those of their days whose shards it could hold.
func (s *RollupStore) holdRequestedDays(ctx context.Context, tx transaction, before time.Time) (days []tallyRow, more bool, err error) {
	rows, err := collect(ctx, tx, func(row scanner) (found tallyRow, err error) {
		err = row.Scan(&found.subject, &found.start)
		return found.day(click.DaySeconds), err
	}, `SELECT subject, start FROM tallies WHERE span = $1 AND start < $2 ORDER BY start, subject LIMIT $3`,
		requestSpan, click.Floor(before.Unix(), click.DaySeconds), summaryDays)
	if err != nil {
		return nil, false, err
	}
	for _, day := range rows {
		held, err := s.holdShard(ctx, tx, day.subject.Shard())
		if err != nil {
			return nil, false, err
		}
		if held {
			days = append(days, day)
		}
	}
	return days, len(rows) == summaryDays && len(days) > 0, nil
}
