package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"atajo/internal/lib/trigram"
)

// A searcher matches segments in batches that grow. The first ones show which trigrams are rare, and may fill the page.
const (
	firstSegmentBatch  = 2
	segmentBatchGrowth = 6
	maxSegmentBatch    = 256
)

// maxSearchRetries is how often a search starts again because a segment was replaced while it read.
const maxSearchRetries = 5

// candidateList collects the first candidates that follow a position.
type candidateList struct {
	direction direction
	after     *Position // nil for the start
	limit     int
	positions []Position // in order, each once
}

func (c *candidateList) add(positions []Position) {
	c.positions = append(c.positions, positions...)
	slices.SortFunc(c.positions, c.direction.compare)
	c.positions = slices.Compact(c.positions)
	c.positions = c.positions[:min(len(c.positions), c.limit)]
}

// isBeforeStart reports whether a position does not follow c.after.
func (c *candidateList) isBeforeStart(p Position) bool {
	return c.after != nil && c.direction.compare(p, *c.after) <= 0
}

// isBeyondEnd reports whether the list is full, and a position is not before its last one.
func (c *candidateList) isBeyondEnd(p Position) bool {
	return len(c.positions) == c.limit && c.direction.compare(p, c.positions[c.limit-1]) >= 0
}

// findCandidates returns the first positions of links that may match, up to a limit. Any link in the queue may.
func (s *searcher) findCandidates(ctx context.Context, d direction, after *Position, limit int) ([]Position, error) {
	list := &candidateList{direction: d, after: after, limit: limit}
	// The queue comes first, because a link is put in a segment before it leaves the queue.
	if err := s.addQueued(ctx, list); err != nil {
		return nil, err
	}
	err := s.addIndexed(ctx, list)
	for retries := 0; errors.Is(err, errPageMissing) && retries < maxSearchRetries; retries++ {
		err = s.addIndexed(ctx, list)
	}
	return list.positions, err
}

func (s *searcher) addQueued(ctx context.Context, list *candidateList) error {
	w := &where{}
	w.addPosition(s.scan.dialect, `created_at`, `link_id`, list.direction.after(), list.after)
	query := fmt.Sprintf(`SELECT DISTINCT created_at, link_id FROM search_queue WHERE %s ORDER BY %s LIMIT %d`,
		w, list.direction.orderBy(`created_at`, `link_id`), list.limit)
	queued, err := collect(ctx, s.scan.db, scanPosition, query, w.args...)
	list.add(queued)
	return err
}

// addIndexed goes through the segments in the order in which they start, until the next can add nothing to the list.
func (s *searcher) addIndexed(ctx context.Context, list *candidateList) error {
	d := list.direction
	segments, err := readSearchSegments(ctx, s.scan.db)
	if err != nil {
		return err
	}
	segments = slices.DeleteFunc(segments, func(g searchSegment) bool {
		isPassed := list.isBeforeStart(g.start(!d))
		if isPassed {
			delete(s.matches, g.id)
		}
		return isPassed
	})
	slices.SortFunc(segments, func(a, b searchSegment) int { return d.compare(a.start(d), b.start(d)) })

	batchSize := firstSegmentBatch
	for i, segment := range segments {
		if list.isBeyondEnd(segment.start(d)) {
			break
		}
		if s.matches[segment.id] == nil {
			if err := s.match(ctx, segments[i:min(i+batchSize, len(segments))]); err != nil {
				return err
			}
			batchSize = min(batchSize*segmentBatchGrowth, maxSegmentBatch)
		}
		reader := newPositionReader(s.scan.db, s.scan.dialect, segment)
		if err := addMatches(ctx, list, reader, s.matches[segment.id]); err != nil {
			return err
		}
	}
	return nil
}

// match fills in s.matches for some segments.
func (s *searcher) match(ctx context.Context, segments []searchSegment) error {
	layouts := make([]trigram.Segment, len(segments))
	for i, segment := range segments {
		layouts[i] = segment.Segment
	}
	matches, err := s.matcher.Match(layouts, func(refs []trigram.PageRef) ([][]byte, error) {
		ids := make([]int64, len(refs))
		for i, ref := range refs {
			ids[i] = searchPageID(segments[ref.Segment].id, ref.Page)
		}
		return readSearchPages(ctx, s.scan.db, s.scan.dialect, ids)
	})
	for i, documents := range matches {
		s.matches[segments[i].id] = documents
	}
	return err
}

// addMatches adds the candidates of one segment to a list. It reads their positions in batches that grow, since most of
// them may lie beyond the list's end.
func addMatches(ctx context.Context, list *candidateList, reader *positionReader, matches *roaring.Bitmap) error {
	const firstBatchSize = 8
	if matches.IsEmpty() {
		return nil
	}
	documents := matches.ToArray()
	if list.direction == ascending {
		slices.Reverse(documents)
	}
	if len(documents) > firstBatchSize && list.isBeforeStart(reader.segment.start(list.direction)) {
		passed, err := reader.countWhile(ctx, documents, list.isBeforeStart)
		if err != nil {
			return err
		}
		documents = documents[passed:]
	}

	for size := firstBatchSize; len(documents) > 0; size *= 2 {
		batch := documents[:min(size, list.limit, len(documents))]
		documents = documents[len(batch):]
		positions, err := reader.read(ctx, batch)
		if err != nil {
			return err
		}
		last := positions[len(positions)-1]
		list.add(slices.DeleteFunc(positions, list.isBeforeStart))
		if list.isBeyondEnd(last) {
			break
		}
	}
	return nil
}
