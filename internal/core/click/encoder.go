package click

import (
	"cmp"
	"slices"
)

// encoder sums ranges of a Batcher's sorted clicks into encoded aggregates.
//
// It produces the same format as Aggregate.Append, but does not use an
// Aggregate. It goes over every click up to three times, so it counts names in a
// slice indexed by nameID, which is much faster than an Aggregate's maps.
//
// The aggregates that it returns lack the subject field, which batchWriter adds.
// Each is valid only until the encoder is used again.
type encoder struct {
	// These are the input, which start sets.
	names  *dictionary
	clicks []packedClick

	// These hold the sums of the current aggregate, and are empty between two.
	nameClicks []int64                 // indexed by nameID
	usedNames  [NumDimensions][]nameID // the IDs whose nameClicks is not zero
	visitors   visitorSet

	// These are reused buffers.
	counts []Count
	links  []LinkCount
	out    []byte
}

// quarterCounts holds the counts of the four quarters of an hour.
type quarterCounts [HourSeconds / QuarterSeconds]Quarter

// start prepares the encoder for one flush.
func (e *encoder) start(names *dictionary, sortedClicks []packedClick) {
	e.names = names
	e.clicks = sortedClicks
	if missing := names.len() - len(e.nameClicks); missing > 0 {
		e.nameClicks = append(e.nameClicks, make([]int64, missing)...)
	}
}

// encodeLink returns the aggregate of a single link, whose clicks are g.
func (e *encoder) encodeLink(g *group) []byte {
	b := appendString(e.out[:0], fieldAggregateCode, g.route.Code)
	b = appendInt(b, fieldAggregateDomain, g.route.Domain)
	b = appendInt(b, fieldAggregateOwner, g.route.Owner)
	b = appendClickTimes(b, g.hour, e.clicks[g.start:g.end()])

	quarters := e.countClicks(g.start, g.end())
	e.out = e.appendSums(b, g.hour, &quarters)
	return e.out
}

// appendClickTimes appends the seconds of an hour, counted from 1, in which its first and
// its last click by a person fall. The last is left out if it equals the first.
func appendClickTimes(b []byte, hour int64, clicks []packedClick) []byte {
	var first, last int64
	for i := range clicks {
		if c := &clicks[i]; !c.isBot() {
			second := c.id.Unix() - hour + 1
			first = min(cmp.Or(first, second), second)
			last = max(last, second)
		}
	}
	b = appendInt(b, fieldAggregateFirstClick, first)
	if last > first {
		b = appendInt(b, fieldAggregateLastClick, last)
	}
	return b
}

// encodeLinks returns the aggregate of an owner or of Everything. groups must be
// adjacent in the sorted order, and belong to one hour.
func (e *encoder) encodeLinks(groups []group) []byte {
	b := e.appendTopLinks(e.out[:0], groups)

	quarters := e.countClicks(groups[0].start, groups[len(groups)-1].end())
	e.discardNames(Targets) // Only a single link has a breakdown by target.
	e.out = e.appendSums(b, groups[0].hour, &quarters)
	return e.out
}

// countClicks adds the names and visitors of e.clicks[start:end] to the current
// sums. It returns the counts by quarter-hour, without their Start.
func (e *encoder) countClicks(start, end int32) quarterCounts {
	var quarters quarterCounts
	for i := start; i < end; i++ {
		c := &e.clicks[i]
		quarter := &quarters[c.quarter]
		quarter.Clicks++
		if c.isBot() {
			quarter.Bots++
		} else {
			e.visitors.add(c.visitor)
		}
		e.countNames(c)
	}
	return quarters
}

func (e *encoder) countNames(c *packedClick) {
	for d, id := range &c.names {
		if id == noName {
			continue
		}
		if e.nameClicks[id] == 0 {
			e.usedNames[d] = append(e.usedNames[d], id)
		}
		e.nameClicks[id]++
	}
}

// discardNames removes the names of one dimension from the current sums.
func (e *encoder) discardNames(d Dimension) {
	for _, id := range e.usedNames[d] {
		e.nameClicks[id] = 0
	}
	e.usedNames[d] = e.usedNames[d][:0]
}

// appendSums appends the quarters of the given hour and the current sums, and
// empties those sums for the next aggregate.
func (e *encoder) appendSums(b []byte, hour int64, quarters *quarterCounts) []byte {
	var people int64
	for i, q := range quarters {
		people += q.people()
		if q.Clicks > 0 {
			q.Start = hour + int64(i)*QuarterSeconds
			b = q.appendTo(b)
		}
	}
	var blank blankSet
	for d := range NumDimensions {
		e.counts = e.counts[:0]
		for _, id := range e.usedNames[d] {
			e.counts = append(e.counts, Count{Name: e.names.name(id), Clicks: e.nameClicks[id]})
			e.nameClicks[id] = 0
		}
		e.usedNames[d] = e.usedNames[d][:0]
		if !blank.add(d, e.counts, people) {
			b = appendTopCounts(b, d, e.counts)
		}
	}
	b = blank.appendTo(b)
	b = e.visitors.appendTo(b)
	e.visitors.reset()
	return b
}

// appendTopLinks appends the list of the most clicked links among groups, which
// has at most MaxLinks entries.
//
// The list need not be in order, so the links are not sorted. Instead this finds
// the highest count that does not fit, and lists every link that has more.
func (e *encoder) appendTopLinks(b []byte, groups []group) []byte {
	var unlistedMax int32
	if len(groups) > MaxLinks {
		clicks := make([]int32, len(groups))
		for i := range groups {
			clicks[i] = groups[i].clicks
		}
		slices.Sort(clicks)
		unlistedMax = clicks[len(clicks)-MaxLinks-1]
	}
	e.links = e.links[:0]
	for i := range groups {
		g := &groups[i]
		if g.clicks > unlistedMax {
			e.links = append(e.links, LinkCount{ID: g.linkID, Min: int64(g.clicks), Max: int64(g.clicks)})
		}
	}
	return appendLinkCounts(b, e.links, int64(unlistedMax))
}
