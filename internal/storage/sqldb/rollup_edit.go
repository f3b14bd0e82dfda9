package sqldb

import (
	"context"

	"atajo/internal/core/click"
)

// editedRollup holds all rolled-up clicks of a subject in one period, so that they can be changed in memory and saved.
// The transaction must hold the lock of the subject's shard from editRollup to save.
type editedRollup struct {
	click.Aggregate
	key rollupKey
}

// inPeriod selects the rollups of the subject $1 that start in the $3 seconds from $2, other than daily rollups.
const inPeriod = `subject = $1 AND start >= $2 AND start < $2 + $3 AND span > 0`

// editRollup reads a subject's clicks in an hour or a UTC day. They are empty if there is no rollup.
//
// Data format 1 merged old rollups into one for each day. Such a rollup does not say which of its names belong to
// which hour, so an hour of such a day is widened to the day. Saving a day merges any hourly rollups that it has.
func editRollup(ctx context.Context, tx transaction, key rollupKey) (*editedRollup, error) {
	day := key.dayKey(click.DaySeconds)
	isMerged, err := scanValue[bool](tx.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM tallies WHERE subject = $1 AND start = $2 AND span = $3)`, day.args()...))
	if err != nil {
		return nil, err
	}
	rollup := &editedRollup{key: key}
	if isMerged {
		rollup.key = day
	}

	add := func(row scanner) error {
		encoded, err := scanValue[[]byte](row)
		if err != nil {
			return err
		}
		return rollup.Add(encoded)
	}
	return rollup, each(ctx, tx, add, `SELECT tally FROM tallies WHERE `+inPeriod, rollup.key.args()...)
}

// save replaces the rollups of the period, and invalidates the daily rollup of its day. A period without clicks is
// left without a rollup.
func (r *editedRollup) save(ctx context.Context, tx transaction) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM tallies WHERE `+inPeriod, r.key.args()...); err != nil {
		return err
	}
	saved := keyedAggregate{key: r.key}
	if len(r.Quarters) > 0 {
		saved.aggregate = r.Append(nil)
		_, err := tx.ExecContext(ctx,
			`INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4)`, r.key.args(saved.aggregate)...)
		if err != nil {
			return err
		}
	}
	return invalidateDailyRollups(ctx, tx, []keyedAggregate{saved})
}
