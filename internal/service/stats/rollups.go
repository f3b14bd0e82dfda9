package stats

import (
	"context"

	"atajo/internal/core/click"
)

// rollupCounts holds the counts that the rollups have of a range, in three parts.
//
// A rollup counts its clicks by the quarter-hour, but its names, visitors and links only as a whole. Where the range
// starts or ends within a rollup, those are unknown. The rollups at each end are therefore kept apart as an edge, so
// that the log can replace them.
type rollupCounts struct {
	inner *counts
	edges [2]*counts // at the start and at the end
	// hasTargets is true if the subject is a link that had rules or a split.
	hasTargets bool
}

func (r *rollupCounts) parts() []*counts { return []*counts{r.inner, r.edges[0], r.edges[1]} }

// isAlone reports whether no other part has clicks within the span of an edge. Only a rollup of data format 1, which
// can cover a whole day, makes an edge overlap another part.
func (r *rollupCounts) isAlone(edge *counts) bool {
	from, to := edge.span()
	var clicks int64
	for _, part := range r.parts() {
		clicks += part.clicksBetween(from, to)
	}
	return clicks == edge.clicks
}

// sum returns the counts of the whole range. The parts must not be used afterwards.
func (r *rollupCounts) sum() *counts {
	for _, edge := range r.edges {
		r.inner.add(edge)
	}
	return r.inner
}

// readRollups reads the rollups of a subject in a range of whole quarter-hours, given in Unix seconds.
func (s *Service) readRollups(ctx context.Context, subject click.Subject, from, to int64) (*rollupCounts, error) {
	firstWholeHour := click.Floor(from+click.HourSeconds-1, click.HourSeconds)
	endOfWholeHours := click.Floor(to, click.HourSeconds)

	var (
		inner, start, end rollupMerger
		hasTargets        bool
	)
	err := s.db.Rollups.Aggregates(ctx, subject, from, to, func(encoded []byte) error {
		outline, err := click.OutlineOf(encoded)
		if err != nil || outline.LastQuarter < from || outline.FirstQuarter >= to {
			return err
		}
		hasTargets = hasTargets || outline.HasTargets
		switch {
		case outline.FirstQuarter < firstWholeHour:
			return start.add(encoded, outline, from, to)
		case outline.LastQuarter >= endOfWholeHours:
			return end.add(encoded, outline, from, to)
		default:
			return inner.add(encoded, outline, from, to)
		}
	})
	if err != nil {
		return nil, err
	}
	edges := [2]*counts{start.counts(), end.counts()}
	return &rollupCounts{inner: inner.counts(), edges: edges, hasTargets: hasTargets}, nil
}

// rollupMerger merges encoded aggregates into counts.
type rollupMerger struct {
	aggregate click.Aggregate
	visitors  click.VisitorUnion
	isPartial bool // An aggregate had clicks both inside and outside the range.
}

func (m *rollupMerger) add(encoded []byte, outline click.Outline, from, to int64) error {
	if outline.FirstQuarter < from || outline.LastQuarter >= to {
		clicks, err := click.CountBetween(encoded, from, to)
		if err != nil || clicks == 0 {
			return err
		}
		m.isPartial = true
	}
	if err := m.aggregate.AddBetween(encoded, from, to); err != nil {
		return err
	}
	return m.visitors.AddEncoded(encoded)
}

func (m *rollupMerger) counts() *counts {
	c := &counts{visitors: m.visitors, hasPartialRollup: m.isPartial, hasStaleVisitors: m.aggregate.HasStaleVisitors()}
	c.addQuarters(m.aggregate.Quarters)
	for d := range click.NumDimensions {
		for count := range m.aggregate.Counts(d) {
			c.names[d].addName(count.Name, count.Clicks)
		}
	}
	c.links = linkCountsOfAggregate(&m.aggregate, c.clicks)
	return c
}
