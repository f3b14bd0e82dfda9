package sqldb

import (
	"context"
	"database/sql"

	"atajo/internal/core/click"
)

// selectAggregates returns the data of a subject in a range of time, as rows of (is pending, data). It is one statement
// so that both tables are read from the same snapshot. It returns:
//
//   - the daily rollup of each day that lies wholly inside the range and has one,
//   - the rollups that overlap the range on all other days, and
//   - all pending rows of the subject's shard, which the caller must filter.
//
// A rollup covers an hour, except that data format 1 merged old rollups into one for each UTC day. That is why the
// search starts at the beginning of a day.
//
// The arguments are the subject ($1), the beginning of the range's first day ($2), the end of the range ($3), its start
// ($4), the subject's shard ($5), dailySpan ($6), and the latest start of a day that ends inside the range ($7).
const selectAggregates = `
	WITH dailies AS (
		SELECT start FROM tallies WHERE subject = $1 AND start >= $4 AND start <= $7 AND span = $6)
	SELECT FALSE, tally FROM tallies WHERE subject = $1 AND start >= $2 AND start < $3 AND (
		span = $6 AND start >= $4 AND start <= $7 OR
		span > 0 AND start + span > $4 AND start - start % 86400 NOT IN (SELECT start FROM dailies))
	UNION ALL
	SELECT TRUE, entries FROM pending_tallies WHERE shard = $5`

// Aggregates calls visit with each encoded click.Aggregate of a subject that may have clicks in the range [from, to),
// given in Unix seconds. That includes clicks that are still pending. Each click is seen exactly once, even if RollUp
// runs at the same time. The bytes are valid only during the call of visit.
func (s *RollupStore) Aggregates(
	ctx context.Context, subject click.Subject, from, to int64, visit func(aggregate []byte) error,
) error {
	var entries []click.Entry // reused for each pending row
	visitPending := func(data []byte) (err error) {
		entries, err = click.DecodeEntries(entries[:0], data)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			overlapsRange := entry.Hour+click.HourSeconds > from && entry.Hour < to
			if entry.Subject != subject || !overlapsRange {
				continue
			}
			if err := visit(entry.Aggregate); err != nil {
				return err
			}
		}
		return nil
	}
	visitRow := func(row scanner) error {
		var (
			isPending bool
			data      sql.RawBytes
		)
		if err := row.Scan(&isPending, &data); err != nil {
			return err
		}
		if isPending {
			return visitPending(data)
		}
		return visit(data)
	}

	firstDay := click.Floor(from, click.DaySeconds)
	lastWholeDay := to - click.DaySeconds
	read := func(db querier) error {
		return each(ctx, db, visitRow, selectAggregates,
			int64(subject), firstDay, to, from, subject.Shard(), dailySpan, lastWholeDay)
	}
	// Merging many aggregates takes tens of milliseconds.
	return wrap("read clicks", s.readYieldingIfBusy(ctx, s.reads, read))
}
