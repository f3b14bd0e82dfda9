package sqldb

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"atajo/internal/core/search"
	"atajo/internal/lib/trigram"
)

const (
	// candidateCost is how many entries of a range can be read in the time that it takes to find and check a candidate.
	candidateCost = 4
	// maxChunksWithoutIndex is how many plain chunks may follow each other before the index is tried again.
	maxChunksWithoutIndex = 16
	// maxOffsetCandidates is the most candidates that a query with an offset takes from the index.
	maxOffsetCandidates = 50_000
)

// searcher cuts a range into chunks for one search. Each chunk is either plain, which means that it has every entry up
// to its end, or has only the candidates that the search index names. The searcher takes whichever gets further for the
// same work. So a rare word costs little in a range of any size, and no search costs much more than a plain scan.
type searcher struct {
	scan    *scan
	matcher *trigram.Matcher
	matches map[int64]*roaring.Bitmap // the candidates in the segments that have been read, by their IDs

	hasStarted      bool
	plainChunksLeft int // before the index is tried again
	plainChunksNext int // the value of plainChunksLeft after the next try that gains nothing
}

// newSearcher returns nil if the index is of no use to the query.
func (sc *scan) newSearcher(query search.Query) *searcher {
	matcher := trigram.NewMatcher(query.Substrings())
	if matcher == nil {
		return nil
	}
	return &searcher{scan: sc, matcher: matcher, matches: map[int64]*roaring.Bitmap{}}
}

// nextChunk takes the place of scan.nextChunk.
func (s *searcher) nextChunk(ctx context.Context, index indexRange, after *Position) (chunk, error) {
	plain, err := s.scan.nextChunk(ctx, index, after)
	if err != nil || plain.last == nil {
		return plain, err
	}
	// A common word fills its page from the first chunk, which is cheaper than reading its large bitmaps. That chunk is
	// not counted, so that a search which the index then answers never waits for a slot.
	if !s.hasStarted {
		s.hasStarted = true
		plain.cost = 0
		return plain, nil
	}
	if s.plainChunksLeft > 0 {
		s.plainChunksLeft--
		return plain, nil
	}

	narrowed, ok, err := s.candidateChunk(ctx, index, after, max(plain.cost/candidateCost, 1))
	if err != nil {
		return chunk{}, err
	}
	if ok && (narrowed.last == nil || index.direction.compare(*plain.last, *narrowed.last) < 0) {
		s.plainChunksNext = 0
		return narrowed, nil
	}
	s.plainChunksLeft = s.plainChunksNext
	s.plainChunksNext = min(2*s.plainChunksNext+1, maxChunksWithoutIndex)
	return plain, nil
}

// candidateChunk returns the chunk of the next candidates, up to a limit. It returns false if the links that follow
// the position have not been backfilled.
func (s *searcher) candidateChunk(
	ctx context.Context, index indexRange, after *Position, limit int,
) (c chunk, ok bool, err error) {
	backfill, err := readBackfill(ctx, s.scan.db)
	if err != nil || !isBackfilled(backfill, index.direction, after) {
		return chunk{}, false, err
	}
	candidates, err := s.findCandidates(ctx, index.direction, after, limit)
	if err != nil {
		return chunk{}, false, err
	}

	c = chunk{after: after, cost: limit * candidateCost}
	if backfill != nil && index.direction == descending {
		candidates = slices.DeleteFunc(candidates, func(p Position) bool { return p.Compare(*backfill) < 0 })
		c.last = backfill
	}
	if len(candidates) == limit {
		c.last = &candidates[limit-1]
	}
	c.indexRange = index.narrowedTo(s.scan.dialect, candidates)
	return c, true, nil
}

// isBackfilled reports whether the index covers the links that come right after a position. It covers none below
// backfill.
func isBackfilled(backfill *Position, d direction, after *Position) bool {
	switch {
	case backfill == nil:
		return true
	case after == nil:
		return d == descending
	default:
		return after.Compare(*backfill) > 0
	}
}

// withCandidates returns the filter with all candidates for its search, if the index has few enough. It is for a query
// that cannot be cut into chunks.
func (sc *scan) withCandidates(ctx context.Context, f LinkFilter) (LinkFilter, error) {
	s := sc.newSearcher(f.Search)
	if s == nil {
		return f, nil
	}
	index, _ := indexFor(f)
	first, err := sc.nextChunk(ctx, index, nil)
	if err != nil || first.last == nil {
		return f, err
	}
	backfill, err := readBackfill(ctx, sc.db)
	if err != nil || backfill != nil {
		return f, err
	}
	candidates, err := s.findCandidates(ctx, descending, nil, maxOffsetCandidates)
	if err != nil || len(candidates) == maxOffsetCandidates {
		return f, err
	}
	f.candidates = append([]Position{}, candidates...)
	return f, nil
}
