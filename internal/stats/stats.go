// Package stats answers questions about recorded clicks.
package stats

import (
	"context"
	"sort"
	"time"

	"atajo/internal/click"
	"atajo/internal/link"
	"atajo/internal/store"
)

// Report is the statistics of one range of time.
type Report struct {
	From, To time.Time // the range that was used
	Interval string
	Clicks   int64
	Series   []Bucket // without gaps; sums to Clicks
}

// Bucket counts the clicks of one hour, day, week or month, as far as it lies
// in the range.
type Bucket struct {
	Start  time.Time
	Clicks int64
}

// Reader reads statistics. It is safe for concurrent use.
type Reader struct {
	store *store.Store
}

// NewReader returns a Reader of the given store.
func NewReader(s *store.Store) *Reader { return &Reader{store: s} }

// OfLink returns the statistics of a link that the caller was allowed to read.
func (r *Reader) OfLink(ctx context.Context, l *link.Link, q Query) (*Report, error) {
	p, err := q.period(time.Now())
	if err != nil {
		return nil, err
	}
	var sum click.Tally
	if err := r.store.Tallies(ctx, click.OfLink(l.ID), p.from.Unix(), p.to.Unix(), sum.Add); err != nil {
		return nil, err
	}

	report := &Report{From: p.from, To: p.to, Interval: p.interval, Series: make([]Bucket, len(p.starts))}
	for i, start := range p.starts {
		report.Series[i].Start = start
	}
	for _, q := range sum.Quarters {
		if q.Start < p.from.Unix() || q.Start >= p.to.Unix() {
			continue
		}
		next := sort.Search(len(p.starts), func(i int) bool { return p.starts[i].Unix() > q.Start })
		report.Series[next-1].Clicks += q.Clicks
		report.Clicks += q.Clicks
	}
	return report, nil
}
