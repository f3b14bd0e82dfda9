package eventlog

import (
	"context"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// unloggedInterval is the pause between two searches for batches whose single clicks were dropped.
	unloggedInterval = time.Minute
	// unloggedWindow is how far back a routine search goes, and the range of each of its queries.
	unloggedWindow = time.Hour
)

// unloggedSearch is the state of a Worker's searches for batches that the first release has recorded.
type unloggedSearch struct {
	triedAt time.Time
	// coveredUntil is how far the searches have got. It is zero before the first.
	coveredUntil time.Time
}

// markUnlogged makes the log's gap cover the batches that the first release has recorded during a rolling upgrade. It
// needs no lease, because it usually only reads.
//
// Batches that waited in Kafka or a spool may be days old. So a Worker's first search covers the whole ledger back to
// the known gap. An upgrade ends with the start of a process, which then finds what routine searches have missed.
func (w *Worker) markUnlogged(ctx context.Context, state *logState) error {
	search := &w.unlogged
	if !state.isEager && time.Since(search.triedAt) < unloggedInterval {
		return nil
	}
	search.triedAt = time.Now()

	start := max(
		state.Now.Add(-sqldb.LedgerRetention).Unix(),
		search.coveredUntil.Add(-unloggedWindow).Unix(),
		state.Gap.Until,
	)
	for from := time.Unix(start, 0); from.Before(state.Now); from = from.Add(unloggedWindow) {
		if err := w.db.ClickLog.MarkUnlogged(ctx, from, from.Add(unloggedWindow)); err != nil {
			return err
		}
		search.coveredUntil = from
	}
	search.coveredUntil = state.Now
	return nil
}
