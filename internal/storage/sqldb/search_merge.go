package sqldb

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// maxSmallSegments is how many segments may be less than half full before some of them are merged.
	maxSmallSegments = 6
	// staleMillisPerLink says how long a segment may keep the trigrams of former text, for each link that it has. So
	// rebuilding takes a small share of the time however often links are edited. A full one waits about an hour.
	// A deleted link does not wait for that (search_erase.go).
	staleMillisPerLink = 20
)

// markStale notes which segments hold former text of the edited links among some, which are newest first.
func (s *SearchStore) markStale(ctx context.Context, queued []queuedLink) error {
	var edited []Position
	for _, l := range queued {
		if l.isEdit {
			edited = append(edited, l.Position)
		}
	}
	if len(edited) == 0 {
		return nil
	}
	segments, err := collect(ctx, s.reads, scanSearchSegment, `
		SELECT `+searchSegmentColumns+` FROM search_segments
		WHERE state = 'live' AND stale_since IS NULL AND oldest_at <= $1 AND newest_at >= $2`,
		edited[0].Rank, edited[len(edited)-1].Rank)
	if err != nil {
		return err
	}
	for _, segment := range segments {
		isStale, err := s.holdsAny(ctx, segment, edited)
		if err != nil {
			return err
		}
		if !isStale {
			continue
		}
		_, err = s.clicks.ExecContext(ctx,
			`UPDATE search_segments SET stale_since = `+s.dialect.nowMillis+` WHERE id = $1`, segment.id)
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsAny reports whether a segment has a link at one of some positions, which are newest first.
func (s *SearchStore) holdsAny(ctx context.Context, segment searchSegment, positions []Position) (bool, error) {
	positions = segment.spanned(positions)
	if len(positions) == 0 {
		return false, nil
	}
	held, err := newPositionReader(s.reads, &s.dialect, segment).readAll(ctx)
	isHeld := func(p Position) bool {
		_, found := slices.BinarySearchFunc(held, p, descending.compare)
		return found
	}
	return slices.ContainsFunc(positions, isHeld), err
}

// staleCondition selects the segments that are due to be rebuilt. The time since may be negative if the clock was
// set back.
func (s *SearchStore) staleCondition() string {
	return `state = 'live' AND abs(` + s.dialect.nowMillis + ` - stale_since) >= links * $1`
}

// HasStale reports whether RebuildStale has work.
func (s *SearchStore) HasStale(ctx context.Context) (bool, error) {
	isDue, err := scanValue[bool](s.reads.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM search_segments WHERE `+s.staleCondition()+`)`, staleMillisPerLink))
	return isDue, wrap("read the search index", err)
}

// RebuildStale rebuilds one segment that has held the trigrams of former text for long enough.
func (s *SearchStore) RebuildStale(ctx context.Context) error {
	stale, err := collect(ctx, s.reads, scanSearchSegment, `
		SELECT `+searchSegmentColumns+` FROM search_segments
		WHERE `+s.staleCondition()+` ORDER BY stale_since LIMIT 1`, staleMillisPerLink)
	if err == nil && len(stale) > 0 {
		err = s.replace(ctx, stale)
	}
	return wrap("rebuild the search index", err)
}

// MergeSmall merges some of the smallest segments, if there are many.
func (s *SearchStore) MergeSmall(ctx context.Context) error {
	segments, err := readSearchSegments(ctx, s.reads)
	if err != nil {
		return wrap("read the search index", err)
	}
	chosen := chooseMerge(segments, s.segmentSize)
	if len(chosen) == 0 {
		return nil
	}
	return wrap("merge the search index", s.replace(ctx, chosen))
}

// chooseMerge takes the smallest segments, for as long as the next is at most twice as large as those before it
// together. A link is then indexed only a few times on its way to a full segment.
func chooseMerge(segments []searchSegment, fullSize int64) []searchSegment {
	small := slices.DeleteFunc(segments, func(g searchSegment) bool { return g.size >= fullSize/2 })
	if len(small) <= maxSmallSegments {
		return nil
	}
	slices.SortFunc(small, func(a, b searchSegment) int { return cmp.Compare(a.size, b.size) })
	count := 2
	size := small[0].size + small[1].size
	for count < len(small) && small[count].size <= 2*size && size+small[count].size <= fullSize {
		size += small[count].size
		count++
	}
	return small[:count]
}

// replace builds one segment from the present text of the links in others, and deletes those.
func (s *SearchStore) replace(ctx context.Context, old []searchSegment) error {
	var positions []Position
	for _, segment := range old {
		held, err := newPositionReader(s.reads, &s.dialect, segment).readAll(ctx)
		if err != nil {
			return err
		}
		positions = append(positions, held...)
	}
	slices.SortFunc(positions, descending.compare)
	segment, _, err := s.buildSegment(ctx, slices.Compact(positions), math.MaxInt64)
	if err != nil {
		return err
	}

	err = s.publish(ctx, segment, func(tx transaction) error {
		for _, replaced := range old {
			if err := changeSegmentState(ctx, tx, replaced.id, "live", "retired"); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.deleteUnused(ctx)
}
