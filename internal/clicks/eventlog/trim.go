package eventlog

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"atajo/internal/storage/sqldb"
)

// maxClockLead is how far the database's clock is believed beyond the time that pruning last trusted. Pruning runs more
// often than that, and does not trust a clock that has jumped.
const maxClockLead = 15 * time.Minute

// expiredBefore returns the time before which clicks have passed their retention, in Unix seconds. Deleting cannot be
// undone, so it goes by the earliest of what the clocks say.
func (w *Worker) expiredBefore(ctx context.Context, databaseTime time.Time) (int64, error) {
	if w.config.Retention == 0 {
		return math.MaxInt64, nil
	}
	clock, err := w.db.Settings.PruneClock(ctx)
	if err != nil {
		return 0, err
	}
	now := min(time.Now().Unix(), databaseTime.Unix())
	if !clock.Trusted.IsZero() {
		now = min(now, clock.Trusted.Add(maxClockLead).Unix())
	}
	return now - int64(w.config.Retention.Seconds()), nil
}

func (w *Worker) isTrimDue(state *logState) bool {
	hasExpired := state.SegmentClicks > 0 && state.EarliestSegmentEnd < state.expiredBefore
	return hasExpired || w.excessBytes(state) > 0
}

// excessBytes returns by how much the log will exceed its size once the feed is within its own bounds.
func (w *Worker) excessBytes(state *logState) int64 {
	feedBytes := min(state.feed.Bytes, w.feedBounds(state).MaxBytes)
	return state.SegmentBytes + state.PendingBytes + feedBytes - w.config.MaxBytes
}

// trim drops the segments that have expired, and the oldest clicks beyond the log's size.
func (w *Worker) trim(ctx context.Context, state *logState) error {
	segments, err := w.db.ClickLog.Segments(ctx)
	if err != nil {
		return err
	}
	if len(segments) == 0 {
		return w.dropPending(ctx, state)
	}
	slices.SortFunc(segments, func(a, b sqldb.Segment) int { return cmp.Compare(a.Span.Last, b.Span.Last) })

	var (
		change  sqldb.LogChange
		evicted int64
	)
	excessBytes := w.excessBytes(state)
	for _, segment := range segments {
		cause := sqldb.GapAge
		if segment.Span.Last >= state.expiredBefore {
			if excessBytes <= 0 {
				break
			}
			cause = sqldb.GapSize
			evicted += segment.Clicks
		}
		change.Removed = append(change.Removed, segment)
		change.Gap = sqldb.Gap{Until: segment.Span.Last + 1, Cause: cause}
		excessBytes -= segment.Bytes
	}
	return w.evict(ctx, change, evicted)
}

// dropPending drops the oldest pending blocks, if they alone exceed the log's size.
func (w *Worker) dropPending(ctx context.Context, state *logState) error {
	excessBytes := state.PendingBytes - w.config.MaxBytes
	blocks, err := w.db.ClickLog.ReadPending(ctx, state.DoneSeq, min(excessBytes, maxSegmentBytes))
	if err != nil || len(blocks) == 0 {
		return err
	}
	change := sqldb.LogChange{FromSeq: state.DoneSeq, ToSeq: blocks[len(blocks)-1].Seq}
	var evicted int64
	for _, block := range blocks {
		change.Gap = sqldb.Gap{Until: max(change.Gap.Until, block.Span().Last+1), Cause: sqldb.GapSize}
		evicted += int64(block.Len())
	}
	return w.evict(ctx, change, evicted)
}

// evict applies a change that drops some clicks for lack of room.
func (w *Worker) evict(ctx context.Context, change sqldb.LogChange, clicks int64) error {
	if err := w.db.ClickLog.Apply(ctx, change); err != nil {
		return err
	}
	w.metrics.evictedClicks.Add(float64(clicks))
	return nil
}
