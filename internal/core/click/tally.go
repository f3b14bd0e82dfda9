package click

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Quarter counts the clicks of one quarter-hour.
type Quarter struct {
	Start  int64 // Unix seconds
	Clicks int64
	Bots   int64 // the part of Clicks that programs made
}

// maxCount is far above any real count, and low enough that sums of counts do
// not overflow.
const maxCount = 1 << 40

func (q Quarter) append(b []byte) []byte {
	var room [3 * 11]byte
	m := appendInt(room[:0], quarterStart, q.Start)
	m = appendInt(m, quarterClicks, q.Clicks)
	m = appendInt(m, quarterBots, q.Bots)
	return appendBytes(b, tallyQuarter, m)
}

func decodeQuarter(data []byte) (Quarter, error) {
	var q Quarter
	r := reader{rest: data}
	for r.next() {
		switch r.field {
		case quarterStart:
			q.Start = r.value
		case quarterClicks:
			q.Clicks = r.value
		case quarterBots:
			q.Bots = r.value
		}
	}
	if r.err != nil {
		return q, r.err
	}
	if q.Start < 0 || q.Start%QuarterSeconds != 0 || q.Clicks < 1 || q.Clicks > maxCount || q.Bots < 0 || q.Bots > q.Clicks {
		return q, fmt.Errorf("impossible quarter-hour %+v", q)
	}
	return q, nil
}

// Aggregate is the sum of some clicks. The zero value is the sum of none.
type Aggregate struct {
	Quarters []Quarter // in order of time, without the empty ones

	breakdowns [Dimensions]breakdown
	visitors   visitors
	links      topLinks
}

// Add merges an encoded tally into t. After an error t holds only part of it.
func (t *Aggregate) Add(encoded []byte) error { return t.AddBetween(encoded, 0, math.MaxInt64) }

// AddBetween merges the clicks of an encoded tally from the Unix time from up
// to to. If that leaves out some of them, it cannot tell which: the rest count
// under no name, and all the tally's visitors count.
func (t *Aggregate) AddBetween(encoded []byte, from, to int64) error {
	var inside int64
	var outside bool
	r := reader{rest: encoded}
	for r.next() {
		if r.field != tallyQuarter {
			continue
		}
		q, err := decodeQuarter(r.bytes)
		if err != nil {
			return err
		}
		if q.Start < from || q.Start >= to {
			outside = true
			continue
		}
		inside += q.Clicks
		t.addQuarter(q)
	}
	if r.err != nil || inside == 0 {
		return r.err
	}

	listsLinks := false
	for r = (reader{rest: encoded}); r.next(); {
		var err error
		switch d, isCount := dimensionOf(r.field); {
		case r.field == tallyMarks:
			err = t.visitors.addMarks(r.bytes)
		case r.field == tallySketch:
			err = t.visitors.addSketch(r.bytes)
		case r.field == tallyLinks || r.field == tallyUnlisted:
			listsLinks = true
		case isCount && !outside:
			err = t.breakdowns[d].add(r.bytes)
		}
		if err != nil {
			return err
		}
	}
	if listsLinks {
		return t.links.merge(encoded, inside, !outside)
	}
	return nil
}

// CountBetween returns the clicks of an encoded tally from the Unix time from up to to.
func CountBetween(encoded []byte, from, to int64) (clicks int64, err error) {
	r := reader{rest: encoded}
	for r.next() {
		if r.field != tallyQuarter {
			continue
		}
		q, err := decodeQuarter(r.bytes)
		if err != nil {
			return 0, err
		}
		if from <= q.Start && q.Start < to {
			clicks += q.Clicks
		}
	}
	return clicks, r.err
}

func (t *Aggregate) addQuarter(q Quarter) {
	i, found := slices.BinarySearchFunc(t.Quarters, q.Start, func(have Quarter, start int64) int {
		return cmp.Compare(have.Start, start)
	})
	if !found {
		t.Quarters = slices.Insert(t.Quarters, i, q)
		return
	}
	t.Quarters[i].Clicks += q.Clicks
	t.Quarters[i].Bots += q.Bots
}

// Top returns the n highest counts of a dimension, highest first.
func (t *Aggregate) Top(d Dimension, n int) []Count {
	var top []Count
	for _, c := range t.breakdowns[d].counts {
		// Of thousands of names, most need only this one comparison.
		if n == 0 || len(top) == n && mostClickedFirst(c, top[n-1]) > 0 {
			continue
		}
		i, _ := slices.BinarySearchFunc(top, c, mostClickedFirst)
		top = slices.Insert(top[:min(len(top), n-1)], i, c)
	}
	return top
}

// Links returns the most clicked links of an owner or of Everything, highest
// bound first. It lists every link that has over 1/MaxLinks of the clicks in
// the tallies that were added.
func (t *Aggregate) Links() []LinkCount { return t.links.counts() }

// Visitors estimates the number of distinct people.
func (t *Aggregate) Visitors() int64 { return t.visitors.count() }

// Append appends the encoded tally to b, with MaxNames of each dimension.
func (t *Aggregate) Append(b []byte) []byte {
	for _, q := range t.Quarters {
		b = q.append(b)
	}
	for d := range Dimensions {
		if len(t.breakdowns[d].counts) > MaxNames {
			t.breakdowns[d].keep(MaxNames)
		}
		b = appendTop(b, d, t.breakdowns[d].counts)
	}
	b = appendLinks(b, t.links.counts(), t.links.unlisted)
	return t.visitors.append(b)
}

// Reset empties t, and keeps its memory for the next use.
func (t *Aggregate) Reset() {
	t.Quarters = t.Quarters[:0]
	for d := range t.breakdowns {
		t.breakdowns[d].reset()
	}
	t.links.reset()
	t.visitors.reset()
}
