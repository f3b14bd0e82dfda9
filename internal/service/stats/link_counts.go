package stats

import (
	"cmp"
	"slices"

	"atajo/internal/core/click"
)

// linkCounts holds a lower and an upper bound for the clicks of the most clicked links.
type linkCounts struct {
	listed []click.LinkCount // by descending upper bound
	// unlistedMax is the most clicks that a link which is not listed can have.
	unlistedMax int64
	// isComplete is true if every link that has clicks and is not deleted is listed with its exact count.
	isComplete bool
}

func linkCountsOfAggregate(aggregate *click.Aggregate, clicks int64) linkCounts {
	l := linkCounts{listed: aggregate.Links(), unlistedMax: aggregate.UnlistedLinkMax()}
	for _, count := range l.listed {
		clicks -= count.Min
	}
	if clicks != 0 {
		return l
	}
	// The lower bounds account for every click, so they are exact.
	for i := range l.listed {
		l.listed[i].Max = l.listed[i].Min
	}
	slices.SortFunc(l.listed, highestBoundFirst)
	return linkCounts{listed: l.listed, isComplete: true}
}

func linkCountsOfRanking(ranking click.Ranking[int64]) linkCounts {
	listed := make([]click.LinkCount, len(ranking.Top))
	for i, ranked := range ranking.Top {
		listed[i] = click.LinkCount{ID: ranked.Key, Min: ranked.Clicks, Max: ranked.Clicks}
	}
	return linkCounts{listed: listed, unlistedMax: ranking.UnlistedMax, isComplete: ranking.UnlistedMax == 0}
}

// plus returns the sum of l and the counts of other clicks.
func (l linkCounts) plus(other linkCounts) linkCounts {
	return linkCounts{
		listed: l.combine(other, func(a, b click.LinkCount) (lower, upper int64) {
			return a.Min + b.Min, a.Max + b.Max
		}),
		unlistedMax: l.unlistedMax + other.unlistedMax,
		isComplete:  l.isComplete && other.isComplete,
	}
}

// raised returns l with the lower bounds of logged where those are higher. Both must count the same clicks, of which
// logged may lack some. isComplete says that it lacks only those of deleted links.
func (l linkCounts) raised(logged linkCounts, isComplete bool) linkCounts {
	listed := l.combine(logged, func(a, b click.LinkCount) (lower, upper int64) {
		lower = max(a.Min, b.Min)
		if isComplete {
			return lower, lower
		}
		return lower, max(lower, a.Max)
	})
	if isComplete {
		return linkCounts{listed: listed, isComplete: true}
	}
	return linkCounts{listed: listed, unlistedMax: l.unlistedMax}
}

// combine lists each link of l and of other, with the bounds that merge makes of the two sides' bounds.
func (l linkCounts) combine(other linkCounts, merge func(a, b click.LinkCount) (lower, upper int64)) []click.LinkCount {
	onlyInOther := make(map[int64]click.LinkCount, len(other.listed))
	for _, b := range other.listed {
		onlyInOther[b.ID] = b
	}
	listed := make([]click.LinkCount, 0, max(len(l.listed), len(other.listed)))
	add := func(id int64, a, b click.LinkCount) {
		lower, upper := merge(a, b)
		listed = append(listed, click.LinkCount{ID: id, Min: lower, Max: upper})
	}
	for _, a := range l.listed {
		b, ok := onlyInOther[a.ID]
		if !ok {
			b.Max = other.unlistedMax
		}
		delete(onlyInOther, a.ID)
		add(a.ID, a, b)
	}
	for id, b := range onlyInOther {
		add(id, click.LinkCount{Max: l.unlistedMax}, b)
	}
	slices.SortFunc(listed, highestBoundFirst)
	return listed
}

func highestBoundFirst(a, b click.LinkCount) int {
	if a.Max != b.Max {
		return cmp.Compare(b.Max, a.Max)
	}
	return cmp.Or(cmp.Compare(b.Min, a.Min), cmp.Compare(a.ID, b.ID))
}
