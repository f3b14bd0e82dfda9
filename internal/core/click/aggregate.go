package click

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Aggregate is a sum of clicks in memory, which is built by merging encoded
// aggregates. The zero value is empty and ready to use. An Aggregate is not safe
// for concurrent use.
type Aggregate struct {
	// Quarters holds the quarter-hours that have clicks, in order of time.
	Quarters []Quarter

	breakdowns [NumDimensions]breakdown
	visitors   visitorSet
	links      topLinks
	// hasStaleVisitors is true if visitors may hold people whose clicks were subtracted.
	hasStaleVisitors bool
}

// Add merges an encoded aggregate into a. After an error, a may hold part of it.
func (a *Aggregate) Add(encoded []byte) error {
	return a.AddBetween(encoded, 0, math.MaxInt64)
}

// AddBetween is like Add, but merges only the quarter-hours that start in
// [from, to). Both bounds are Unix seconds.
//
// An aggregate does not record which names, visitors and links belong to which
// of its quarter-hours. If the range covers only some of its clicks, those are
// therefore added to no breakdown, all of its visitors are counted, and its top
// links give only upper bounds.
func (a *Aggregate) AddBetween(encoded []byte, from, to int64) error {
	added, partial, err := a.addQuarters(encoded, from, to)
	if err != nil {
		return err
	}
	if added.Clicks == 0 {
		return nil
	}
	return a.addDetails(encoded, added, partial)
}

// addQuarters merges the quarter-hours of encoded that start in [from, to). It
// returns their sum, and whether it left any quarter-hour out.
func (a *Aggregate) addQuarters(encoded []byte, from, to int64) (sum Quarter, partial bool, err error) {
	r := fieldReader{data: encoded}
	for r.next() {
		if r.field != fieldAggregateQuarter {
			continue
		}
		q, err := decodeQuarter(r.bytes)
		if err != nil {
			return Quarter{}, false, err
		}
		if q.Start < from || q.Start >= to {
			partial = true
			continue
		}
		sum.Clicks += q.Clicks
		sum.Bots += q.Bots
		a.addQuarter(q)
	}
	return sum, partial, r.err
}

func (a *Aggregate) addQuarter(q Quarter) {
	i, found := slices.BinarySearchFunc(a.Quarters, q.Start, func(have Quarter, start int64) int {
		return cmp.Compare(have.Start, start)
	})
	if !found {
		a.Quarters = slices.Insert(a.Quarters, i, q)
		return
	}
	a.Quarters[i].Clicks += q.Clicks
	a.Quarters[i].Bots += q.Bots
}

// addDetails merges the visitors, breakdowns and top links of encoded. added and
// partial are the results of addQuarters, which has also checked that the
// message is well formed.
func (a *Aggregate) addDetails(encoded []byte, added Quarter, partial bool) error {
	hasTopLinks := false
	r := fieldReader{data: encoded}
	for r.next() {
		var err error
		switch r.field {
		case fieldAggregateVisitorHashes:
			err = a.visitors.addEncodedHashes(r.bytes)
		case fieldAggregateVisitorSketch:
			err = a.visitors.addEncodedSketch(r.bytes)
		case fieldAggregateStaleVisitors:
			a.hasStaleVisitors = a.hasStaleVisitors || r.value != 0
		case fieldAggregateLink, fieldAggregateUnlistedMax:
			hasTopLinks = true
		case fieldAggregateBlank:
			if !partial {
				a.addBlank(blankSet(r.value), added.people())
			}
		default:
			if d, ok := dimensionOfField(r.field); ok && !partial {
				err = a.breakdowns[d].add(r.bytes)
			}
		}
		if err != nil {
			return err
		}
	}
	if !hasTopLinks {
		return nil
	}
	return a.links.merge(encoded, added.Clicks, partial)
}

func (a *Aggregate) addBlank(blank blankSet, people int64) {
	for d := range blank.dimensions() {
		a.breakdowns[d].addEmptyName(people)
	}
}

// Counts yields the count of each name of a dimension, in no particular order.
func (a *Aggregate) Counts(d Dimension) iter.Seq[Count] { return slices.Values(a.breakdowns[d].counts) }

// UnlistedLinkMax returns the most clicks that a link which is not among Links can have.
func (a *Aggregate) UnlistedLinkMax() int64 { return a.links.unlistedMax }

// Links returns the most clicked links of an owner or of Everything, ordered by
// descending upper bound. The list includes every link that has more than
// 1/MaxLinks of the clicks in the aggregates that were added.
func (a *Aggregate) Links() []LinkCount { return a.links.counts() }

// HasStaleVisitors reports whether a's visitors may be too many because clicks
// were subtracted from a, or from an aggregate that was added to it. The people
// who made those clicks may still be counted.
func (a *Aggregate) HasStaleVisitors() bool { return a.hasStaleVisitors }

// Append appends the encoding of a to b. The encoding has at most MaxNames names
// of each dimension, and Append drops the other names from a as well.
func (a *Aggregate) Append(b []byte) []byte {
	var people int64
	for _, q := range a.Quarters {
		b = q.appendTo(b)
		people += q.people()
	}
	var blank blankSet
	for d := range NumDimensions {
		names := &a.breakdowns[d]
		if len(names.counts) > MaxNames {
			names.keepTop(MaxNames)
		}
		if !blank.add(d, names.counts, people) {
			b = appendTopCounts(b, d, names.counts)
		}
	}
	b = blank.appendTo(b)
	b = appendLinkCounts(b, a.links.counts(), a.links.unlistedMax)
	if a.hasStaleVisitors {
		b = appendInt(b, fieldAggregateStaleVisitors, 1)
	}
	return a.visitors.appendTo(b)
}

// Reset empties a, and keeps its memory for the next use.
func (a *Aggregate) Reset() {
	a.Quarters = a.Quarters[:0]
	for d := range a.breakdowns {
		a.breakdowns[d].reset()
	}
	a.links.reset()
	a.visitors.reset()
	a.hasStaleVisitors = false
}
