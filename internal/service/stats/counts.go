package stats

import (
	"cmp"
	"slices"

	"atajo/internal/core/click"
)

// counts holds the clicks of a range of time, from rollups, the log or both, and knows which of its figures are exact.
// The quarter-hours and the totals always are.
type counts struct {
	quarters     []click.Quarter // in order of time
	clicks, bots int64
	names        [click.NumDimensions]nameCounts
	links        linkCounts

	visitors click.VisitorUnion
	// hasPartialRollup is true if a rollup is only partly in the range. Its clicks then have no names, and visitors
	// includes all of its people.
	hasPartialRollup bool
	// hasStaleVisitors is true if visitors may include people whose clicks were erased.
	hasStaleVisitors bool
	// maxVisitors is an upper bound on the visitors that the log has given, or 0.
	maxVisitors int64
}

// countsOfSummary returns the counts of a summary of the log, without those of targets.
func countsOfSummary(summary *click.Summary) *counts {
	c := &counts{links: linkCountsOfRanking(summary.Links)}
	c.addQuarters(summary.Quarters)
	for d, ranking := range summary.Names {
		c.names[d] = nameCountsOfRanking(ranking)
	}
	c.visitors.Add(summary.Visitors)
	return c
}

// addQuarters adds quarter-hours to the series and the totals.
func (c *counts) addQuarters(quarters []click.Quarter) {
	for _, q := range quarters {
		c.clicks += q.Clicks
		c.bots += q.Bots
		i, found := c.findQuarter(q.Start)
		if !found {
			c.quarters = slices.Insert(c.quarters, i, click.Quarter{Start: q.Start})
		}
		c.quarters[i].Clicks += q.Clicks
		c.quarters[i].Bots += q.Bots
	}
}

func (c *counts) findQuarter(start int64) (index int, found bool) {
	return slices.BinarySearchFunc(c.quarters, start, func(q click.Quarter, start int64) int {
		return cmp.Compare(q.Start, start)
	})
}

// span returns the start of the first quarter-hour with clicks, and the end of the last. c must have clicks.
func (c *counts) span() (from, to int64) {
	return c.quarters[0].Start, c.quarters[len(c.quarters)-1].Start + click.QuarterSeconds
}

// startsBefore reports whether c has clicks in a quarter-hour that starts before a Unix time.
func (c *counts) startsBefore(t int64) bool { return len(c.quarters) > 0 && c.quarters[0].Start < t }

// clicksBetween returns the clicks of the quarter-hours that start in [from, to).
func (c *counts) clicksBetween(from, to int64) int64 {
	var clicks int64
	for _, q := range c.quarters {
		if from <= q.Start && q.Start < to {
			clicks += q.Clicks
		}
	}
	return clicks
}

func (c *counts) people() int64 { return c.clicks - c.bots }

// total returns how many clicks the breakdown of a dimension covers.
func (c *counts) total(d click.Dimension) int64 {
	if d == click.BotNames {
		return c.bots
	}
	return c.people()
}

// unnamed returns how many clicks have no name in a dimension.
func (c *counts) unnamed(d click.Dimension) int64 { return c.total(d) - c.names[d].sum() }

// isExact reports whether the breakdown of a dimension lists the right names with the right counts.
func (c *counts) isExact(d click.Dimension) bool {
	return c.names[d].hasCertainTop || c.unnamed(d) == 0
}

// unnamedByFormat1 returns how many people's clicks look as if data format 1 had recorded them, which had no cities,
// languages or UTM values. Devices has too few names to lose any, so it shows what all dimensions lack for other
// causes.
func (c *counts) unnamedByFormat1() int64 {
	lackedByAll := c.people()
	for d := click.Cities; d < click.NumDimensions; d++ {
		lackedByAll = min(lackedByAll, c.unnamed(d))
	}
	return max(lackedByAll-c.unnamed(click.Devices), 0)
}

// visitorCount returns the number of visitors. An estimate may exceed the clicks by people, so it is capped.
func (c *counts) visitorCount() int64 {
	return min(c.visitors.Count(), c.people(), cmp.Or(c.maxVisitors, c.people()))
}

func (c *counts) hasExactVisitors() bool {
	return c.people() == 0 || !c.visitors.IsEstimate() && !c.hasPartialRollup && !c.hasStaleVisitors
}

// add adds the counts of other clicks. It may keep and modify parts of other.
func (c *counts) add(other *counts) {
	if other.clicks == 0 {
		return
	}
	if c.clicks == 0 {
		*c = *other
		return
	}
	if c.maxVisitors > 0 || other.maxVisitors > 0 {
		c.maxVisitors = cmp.Or(c.maxVisitors, c.people()) + cmp.Or(other.maxVisitors, other.people())
	}
	for d := range click.NumDimensions {
		if other.total(d) > 0 {
			c.names[d].add(other.names[d])
		}
	}
	c.addQuarters(other.quarters)
	c.links = c.links.plus(other.links)
	if other.people() > 0 {
		c.visitors.Merge(&other.visitors)
		c.hasPartialRollup = c.hasPartialRollup || other.hasPartialRollup
		c.hasStaleVisitors = c.hasStaleVisitors || other.hasStaleVisitors
	}
}

// covers reports whether c has at least the clicks of other in each quarter-hour.
func (c *counts) covers(other *counts) bool {
	for _, want := range other.quarters {
		i, found := c.findQuarter(want.Start)
		if !found {
			return false
		}
		got := c.quarters[i]
		if got.Bots < want.Bots || got.Clicks-got.Bots < want.Clicks-want.Bots {
			return false
		}
	}
	return true
}

// peopleLackedBy returns how many clicks by people c has, summed over its quarter-hours, that other does not.
func (c *counts) peopleLackedBy(other *counts) int64 {
	var lacked int64
	for _, q := range c.quarters {
		people := q.Clicks - q.Bots
		if i, found := other.findQuarter(q.Start); found {
			people -= other.quarters[i].Clicks - other.quarters[i].Bots
		}
		lacked += max(people, 0)
	}
	return lacked
}

// improve corrects counts from rollups with those that the log has of the same range. The log is read later, so it may
// have more clicks. If it has fewer, the totals stay, and each name gets the higher of its two counts,
// since both are lower bounds. isAfterGap says that the log can lack only the clicks of deleted links.
//
// It reports whether the log had all clicks.
func (c *counts) improve(logged *counts, isAfterGap bool) bool {
	if logged.covers(c) {
		*c = *logged
		return true
	}
	if !c.hasExactVisitors() {
		// Each click that the log lacks adds at most one visitor.
		c.maxVisitors = logged.visitorCount() + c.peopleLackedBy(logged)
	}
	for d := range click.NumDimensions {
		if c.unnamed(d) > 0 {
			c.names[d].raise(logged.names[d])
		}
	}
	if !c.links.isComplete {
		c.links = c.links.raised(logged.links, isAfterGap && logged.links.isComplete)
	}
	return false
}
