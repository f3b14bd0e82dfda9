package click

import (
	"cmp"
	"iter"
	"slices"

	"atajo/internal/core/link"
)

// group stands for clicks of one link within one hour.
//
// Batcher.Add tells links apart by the address of their Route, and every load of
// a link into the cache makes a new Route. A link can therefore have several
// groups for the same hour, until Batcher.sortClicks merges them.
type group struct {
	route  *link.Route
	hour   int64 // the start of the hour, in Unix seconds
	clicks int32 // how many clicks the group has
	id     int32 // the group's index in Batcher.groups before they are sorted

	// linkID and ownerID are copied from route at the start of a flush, so that
	// sorting does not have to follow the pointer.
	linkID  int64
	ownerID int64
	// start is the index in Batcher.sorted of the group's first click.
	start int32
}

// end returns the index in Batcher.sorted that follows the group's last click.
func (g *group) end() int32 { return g.start + g.clicks }

// halves divides a group of at least two clicks.
func (g *group) halves() (first, second group) {
	first = *g
	first.clicks /= 2
	second = *g
	second.start = first.end()
	second.clicks -= first.clicks
	return first, second
}

// placement is what sortClicks needs for the clicks of a group, before groups are merged.
type placement struct {
	nextIndex int32        // where the next click goes in Batcher.sorted
	target    packedTarget // for the clicks that got the link's own URL
}

// compareGroups orders groups by hour, then by owner, and then by link.
func compareGroups(a, b group) int {
	switch {
	case a.hour != b.hour:
		return cmp.Compare(a.hour, b.hour)
	case a.ownerID != b.ownerID:
		return cmp.Compare(a.ownerID, b.ownerID)
	default:
		return cmp.Compare(a.linkID, b.linkID)
	}
}

// sortGroups reads what a flush needs from each route, and sorts b.groups by compareGroups.
func (b *Batcher) sortGroups() {
	b.placements = b.placements[:0]
	for i := range b.groups {
		g := &b.groups[i]
		g.linkID = g.route.ID
		g.ownerID = g.route.Owner
		b.placements = append(b.placements, placement{target: packTarget(g.route, g.route.URL, &b.names)})
	}
	slices.SortFunc(b.groups, compareGroups)
}

// sortClicks fills b.sorted with the clicks in the order of b.groups, which must
// be sorted. It also merges the groups that are equal under compareGroups.
//
// This is a counting sort. The size of each group is known, so each can be given
// its range in advance, and one pass then copies every click to its place.
func (b *Batcher) sortClicks() {
	merged := b.groups[:0]
	var start int32
	for _, g := range b.groups {
		g.start = start
		b.placements[g.id].nextIndex = start
		start += g.clicks

		// Equal groups are adjacent, and so are their ranges. Merging two of them
		// only needs to extend the range of the first.
		last := len(merged) - 1
		if last >= 0 && compareGroups(merged[last], g) == 0 {
			merged[last].clicks += g.clicks
		} else {
			merged = append(merged, g)
		}
	}
	clear(b.groups[len(merged):]) // The unused tail must not keep routes alive.
	b.groups = merged

	b.sorted = slices.Grow(b.sorted[:0], len(b.clicks))[:len(b.clicks)]
	for i := range b.clicks {
		c := &b.clicks[i]
		place := &b.placements[c.group]
		if !c.hasTarget {
			c.setTarget(&place.target)
		}
		b.sorted[place.nextIndex] = *c
		place.nextIndex++
	}
}

// runsOf splits groups into runs of adjacent groups that have the same key.
func runsOf(groups []group, key func(*group) int64) iter.Seq[[]group] {
	return func(yield func([]group) bool) {
		for len(groups) > 0 {
			n := 1
			for n < len(groups) && key(&groups[n]) == key(&groups[0]) {
				n++
			}
			if !yield(groups[:n]) {
				return
			}
			groups = groups[n:]
		}
	}
}
