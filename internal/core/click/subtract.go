package click

import (
	"cmp"
	"slices"
)

// Includes reports whether a, the aggregate of an owner or of Everything, can hold
// all of part, which has clicks of the given link. If it cannot, some of those
// clicks were not added to a.
func (a *Aggregate) Includes(linkID int64, part *Aggregate) bool {
	for _, q := range part.Quarters {
		have := a.findQuarter(q.Start)
		if have == nil || have.Bots < q.Bots || have.people() < q.people() {
			return false
		}
	}
	return a.links.unlistedMax+a.links.listed[linkID].excess >= part.total().Clicks
}

// Subtract removes part, which has clicks of the given link, from a, the aggregate
// of an owner or of Everything. If no click is left, a has no Quarters.
//
//   - The counts by quarter-hour stay exact. None falls below zero.
//   - No count of a name becomes too high. If a breakdown of part was cut short, any
//     name may have had the clicks that it lacks, so every name loses that many.
//   - The bounds of the top links stay true. A link that was too small to be listed
//     stays unlisted, however large its share has become.
//   - Visitors stay, because they may have clicked other links too. HasStaleVisitors
//     then returns true.
func (a *Aggregate) Subtract(linkID int64, part *Aggregate) {
	a.subtractQuarters(part.Quarters)
	if len(a.Quarters) == 0 {
		a.Reset()
		return
	}

	removed := part.total()
	left := a.total()
	for d := range NumDimensions {
		names := &a.breakdowns[d]
		names.subtract(&part.breakdowns[d], removed.countedIn(d))
		// The names can exceed the clicks only if a did not include part.
		names.lowerAll(max(names.sum()-left.countedIn(d), 0))
	}
	a.links.subtract(linkID, removed.Clicks)

	switch {
	case left.people() == 0:
		a.visitors.reset()
		a.hasStaleVisitors = false
	case removed.people() > 0:
		a.hasStaleVisitors = true
	}
}

// total returns the sum of all quarter-hours, without a Start.
func (a *Aggregate) total() Quarter {
	var sum Quarter
	for _, q := range a.Quarters {
		sum.Clicks += q.Clicks
		sum.Bots += q.Bots
	}
	return sum
}

// countedIn returns how many of the clicks can have a name in a dimension.
func (q Quarter) countedIn(d Dimension) int64 {
	if d == BotNames {
		return q.Bots
	}
	return q.people()
}

// findQuarter returns the quarter-hour with the given start, or nil if it has no clicks.
func (a *Aggregate) findQuarter(start int64) *Quarter {
	i, found := slices.BinarySearchFunc(a.Quarters, start, func(q Quarter, start int64) int {
		return cmp.Compare(q.Start, start)
	})
	if !found {
		return nil
	}
	return &a.Quarters[i]
}

func (a *Aggregate) subtractQuarters(quarters []Quarter) {
	for _, q := range quarters {
		if have := a.findQuarter(q.Start); have != nil {
			people := max(have.people()-q.people(), 0)
			have.Bots = max(have.Bots-q.Bots, 0)
			have.Clicks = people + have.Bots
		}
	}
	a.Quarters = slices.DeleteFunc(a.Quarters, func(q Quarter) bool { return q.Clicks == 0 })
}

// subtract removes the counts of part, which stands for the given number of clicks.
func (b *breakdown) subtract(part *breakdown, clicks int64) {
	for _, c := range part.counts {
		if i, ok := b.index[c.Name]; ok {
			b.counts[i].Clicks -= c.Clicks
		}
	}
	unnamed := max(clicks-part.sum(), 0)
	b.lowerAll(unnamed)
}

// lowerAll takes some clicks from every count, and drops the names that have none left.
func (b *breakdown) lowerAll(clicks int64) {
	if clicks == 0 && !slices.ContainsFunc(b.counts, func(c Count) bool { return c.Clicks <= 0 }) {
		return
	}
	kept := b.counts[:0]
	clear(b.index)
	for _, c := range b.counts {
		c.Clicks -= clicks
		if c.Clicks > 0 {
			b.index[c.Name] = len(kept)
			kept = append(kept, c)
		}
	}
	b.counts = kept
}

func (b *breakdown) sum() int64 {
	var clicks int64
	for _, c := range b.counts {
		clicks += c.Clicks
	}
	return clicks
}

// subtract lowers both bounds of a link, and drops it if they say no more than those of an unlisted link.
func (t *topLinks) subtract(linkID, clicks int64) {
	l := t.listed[linkID]
	l.lowerBound = max(l.lowerBound-clicks, 0)
	l.excess = max(l.excess-clicks, 0)
	if l == (listedLink{}) {
		delete(t.listed, linkID)
	} else {
		t.listed[linkID] = l
	}
}
