package eventlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"atajo/internal/storage/sqldb"
)

// purge removes erased clicks from some segments, and puts those of moved links under their present owners. It then
// deletes the tombstones and the moves that have no clicks left.
func (w *Worker) purge(ctx context.Context, _ *logState) error {
	corrections, err := w.db.ClickLog.Corrections(ctx)
	if err != nil {
		return err
	}
	segments, err := w.db.ClickLog.Segments(ctx)
	if err != nil {
		return err
	}
	lastSeq := corrections.LastSeq
	if err := w.keepForClickHouse(ctx, lastSeq); err != nil {
		return err
	}
	// The segments that have waited longest come first, so that old tombstones go even while new ones keep coming.
	segments = slices.DeleteFunc(segments, func(s sqldb.Segment) bool { return s.Seq >= lastSeq })
	slices.SortFunc(segments, func(a, b sqldb.Segment) int { return cmp.Compare(a.Seq, b.Seq) })

	purgeNext := func(ctx context.Context) (more bool, err error) {
		if len(segments) == 0 {
			return false, nil
		}
		err = w.db.ClickLog.PurgeSegment(ctx, segments[0], corrections)
		segments = segments[1:]
		// A busy server does one segment in each round.
		return !w.db.IsBusy(), err
	}
	if err := repeat(ctx, purgeNext); err != nil {
		return err
	}
	store := w.db.ClickLog
	return errors.Join(
		repeat(ctx, func(ctx context.Context) (bool, error) { return store.DeleteTombstones(ctx, lastSeq) }),
		repeat(ctx, func(ctx context.Context) (bool, error) { return store.DeleteAppliedMoves(ctx, lastSeq) }))
}
