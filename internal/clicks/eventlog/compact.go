package eventlog

import (
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

const (
	// maxSegmentBytes is about how much is sorted at once, which happens in memory.
	maxSegmentBytes = 4 << 20
	// minSegments is into how many segments the log is divided at least, by size and by age. The oldest clicks are
	// deleted a whole segment at a time.
	minSegments = 8
	// chunkClicks is the size of the unit that a query reads or skips.
	chunkClicks = 2048
	// maxPendingAge is how long a block waits for others to be compacted with.
	maxPendingAge = 20 * time.Second
	// smallSegmentBytes is the size up to which a segment is always merged with new clicks.
	smallSegmentBytes = 128 << 10
)

// segmentBytes returns the size at which a segment is full.
func (w *Worker) segmentBytes() int64 { return min(maxSegmentBytes, w.config.MaxBytes/minSegments) }

// window returns the start of the stretch of time whose segments may hold a block. Segments of different windows are
// never merged, so that the clicks of one segment expire at about the same time.
func (w *Worker) window(span click.Span) int64 {
	seconds := int64(w.config.Retention.Seconds()) / minSegments
	return click.Floor(span.First, min(max(seconds, 1), click.DaySeconds))
}

func (w *Worker) isCompactionDue(state *logState) bool {
	if state.PendingClicks == 0 || !state.isBuiltIn {
		return false
	}
	// Clicks expire only once they are in a segment.
	maxAge := min(maxPendingAge, w.config.Retention/minSegments)
	// A negative age means that the clock was set back.
	age := state.Now.Sub(state.PendingSince)
	isOld := age < 0 || age >= maxAge
	return state.isEager || state.hasCorrections() || state.PendingBytes >= w.segmentBytes() || isOld
}

// compact moves about one segment's worth of pending blocks into segments.
func (w *Worker) compact(ctx context.Context, state *logState) error {
	blocks, err := w.db.ClickLog.ReadPending(ctx, state.DoneSeq, w.segmentBytes())
	if err != nil || len(blocks) == 0 {
		return err
	}
	segments, err := w.db.ClickLog.Segments(ctx)
	if err != nil {
		return err
	}
	// The corrections are read last, so they include each one whose number is below that of a block.
	corrections, err := w.db.ClickLog.Corrections(ctx)
	if err != nil {
		return err
	}

	c := compaction{
		store:       w.db.ClickLog,
		corrections: corrections,
		change:      sqldb.LogChange{FromSeq: state.DoneSeq, ToSeq: blocks[len(blocks)-1].Seq},
	}
	byWindow := map[int64][]sqldb.PendingBlock{}
	for _, block := range blocks {
		window := w.window(block.Span())
		byWindow[window] = append(byWindow[window], block)
	}
	for _, window := range slices.Sorted(maps.Keys(byWindow)) {
		merged := w.segmentsToMerge(segments, window, byWindow[window])
		if err := c.writeSegment(ctx, byWindow[window], merged); err != nil {
			return err
		}
	}
	return w.db.ClickLog.Apply(ctx, c.change)
}

// segmentsToMerge returns the newest segments of a window that are to be rewritten together with new blocks.
//
// A segment is merged only with at least half as much as its own size. A window then has few segments that are not
// full, and a click is rewritten only a few times.
func (w *Worker) segmentsToMerge(segments []sqldb.Segment, window int64, blocks []sqldb.PendingBlock) []sqldb.Segment {
	var bytes int64
	for _, block := range blocks {
		bytes += int64(len(block.Bytes()))
	}
	var merged []sqldb.Segment
	for _, segment := range slices.Backward(segments) {
		if w.window(segment.Span) != window {
			continue
		}
		if segment.Bytes > 2*bytes+smallSegmentBytes || bytes+segment.Bytes > w.segmentBytes() {
			break
		}
		merged = append(merged, segment)
		bytes += segment.Bytes
	}
	return merged
}

// compaction holds the state of one call of compact.
type compaction struct {
	store       *sqldb.ClickLogStore
	corrections sqldb.Corrections
	change      sqldb.LogChange
}

// writeSegment writes the clicks of some blocks and segments as one segment, and adds that to the change.
func (c *compaction) writeSegment(ctx context.Context, blocks []sqldb.PendingBlock, segments []sqldb.Segment) error {
	merger := click.NewMerger()
	inputs := make([]*click.Block, len(blocks))
	for i, block := range blocks {
		inputs[i] = block.Block
	}
	merger.Grow(inputs...)
	for _, block := range blocks {
		merger.Add(block.Block, c.corrections.Tombstones.ErasedFrom(block.Seq))
	}
	for _, segment := range segments {
		chunks, err := c.store.ReadSegment(ctx, segment)
		if err != nil {
			return err
		}
		for _, chunk := range chunks {
			merger.Add(chunk, c.corrections.Tombstones.ErasedFrom(segment.Seq))
		}
	}
	c.change.Removed = append(c.change.Removed, segments...)
	if merger.Len() == 0 {
		return nil
	}
	merger.Reassign(c.corrections.Moves)
	written, err := c.store.WriteSegment(ctx, c.change.ToSeq, merger.Chunks(chunkClicks))
	c.change.Added = append(c.change.Added, written)
	return err
}
