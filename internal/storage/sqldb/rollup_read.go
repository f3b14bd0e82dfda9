package sqldb

import (
	"context"
	"database/sql"

	"atajo/internal/core/click"
)

// Aggregates calls visit with each encoded tally of a subject that may have clicks
// from the Unix time from up to to, whether it is folded or still pending. A
// fold that runs meanwhile makes no tally appear twice or not at all. The bytes
// are valid only during the call.
//
// A row covers an hour. Format 1 merged old rows into one for each UTC day.
func (s *RollupStore) Aggregates(ctx context.Context, subject click.Subject, from, to int64, visit func(tally []byte) error) error {
	var entries []click.Entry
	// One statement, so that both tables are read from one snapshot.
	return wrap("read clicks", each(ctx, s.reads, func(row scanner) (err error) {
		var (
			pending bool
			data    sql.RawBytes
		)
		if err := row.Scan(&pending, &data); err != nil {
			return err
		}
		if !pending {
			return visit(data)
		}
		if entries, err = click.DecodeEntries(entries[:0], data); err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Subject == subject && entry.Hour+click.HourSeconds > from && entry.Hour < to {
				if err := visit(entry.Aggregate); err != nil {
					return err
				}
			}
		}
		return nil
	}, `WITH summaries AS (
			SELECT start FROM tallies WHERE subject = $1 AND start >= $4 AND start <= $7 AND span = $6)
		SELECT FALSE, tally FROM tallies WHERE subject = $1 AND start >= $2 AND start < $3 AND (
			span = $6 AND start >= $4 AND start <= $7 OR
			span > 0 AND start + span > $4 AND start - start % 86400 NOT IN (SELECT start FROM summaries))
		UNION ALL
		SELECT TRUE, entries FROM pending_tallies WHERE shard = $5`,
		int64(subject), click.Floor(from, click.DaySeconds), to, from, subject.Shard(), summarySpan, to-click.DaySeconds))
}
