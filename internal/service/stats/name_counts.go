package stats

import (
	"cmp"
	"slices"

	"atajo/internal/core/click"
)

// nameCounts holds a lower bound for the clicks of each name of one dimension. The zero value is empty.
type nameCounts struct {
	clicks map[string]int64
	// unlistedMax is set if each count is exact although names are missing. It is the most clicks that one of those
	// can have.
	unlistedMax int64
	// hasCertainTop is true if names are missing, but none of them belongs among the first click.MaxNames.
	hasCertainTop bool
}

func nameCountsOfRanking(ranking click.Ranking[string]) nameCounts {
	n := nameCounts{unlistedMax: ranking.UnlistedMax}
	for _, ranked := range ranking.Top {
		n.addName(ranked.Key, ranked.Clicks)
	}
	if ranking.UnlistedMax > 0 && len(ranking.Top) >= click.MaxNames {
		n.hasCertainTop = ranking.UnlistedMax <= ranking.Top[click.MaxNames-1].Clicks
	}
	return n
}

func (n *nameCounts) addName(name string, clicks int64) {
	if n.clicks == nil {
		n.clicks = map[string]int64{}
	}
	n.clicks[name] += clicks
}

// add adds the counts of other clicks.
func (n *nameCounts) add(other nameCounts) {
	for name, clicks := range other.clicks {
		n.addName(name, clicks)
	}
	// A name that one side lacks may be listed by the other, with too low a count.
	n.unlistedMax = 0
	n.hasCertainTop = false
}

// raise takes each count of other that is higher. Both must be counts of the same clicks.
func (n *nameCounts) raise(other nameCounts) {
	for name, clicks := range other.clicks {
		n.addName(name, max(clicks-n.clicks[name], 0))
	}
}

func (n *nameCounts) sum() int64 {
	var sum int64
	for _, clicks := range n.clicks {
		sum += clicks
	}
	return sum
}

// breakdown returns the highest counts under the names that show gives them, followed by the rest of total as Other.
// The result is never nil.
func (n *nameCounts) breakdown(total int64, show func(name string) string) []click.Count {
	// A visitor can send "(none)" or "(other)" as a UTM value. It then joins the row of that name.
	shown := make(map[string]int64, len(n.clicks))
	for name, clicks := range n.clicks {
		shown[show(name)] += clicks
	}
	delete(shown, Other)

	counts := []click.Count{}
	rest := total
	for _, count := range topCounts(shown) {
		// Raised counts may include clicks that arrived after the total was read.
		count.Clicks = min(count.Clicks, rest)
		if count.Clicks > 0 {
			counts = append(counts, count)
			rest -= count.Clicks
		}
	}
	if rest > 0 {
		counts = append(counts, click.Count{Name: Other, Clicks: rest})
	}
	return counts
}

// topCounts returns the click.MaxNames highest counts, the highest first, and equal ones by name. It is never nil.
func topCounts(clicksByName map[string]int64) []click.Count {
	counts := make([]click.Count, 0, len(clicksByName))
	for name, clicks := range clicksByName {
		counts = append(counts, click.Count{Name: name, Clicks: clicks})
	}
	slices.SortFunc(counts, func(a, b click.Count) int {
		if a.Clicks != b.Clicks {
			return cmp.Compare(b.Clicks, a.Clicks)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return counts[:min(len(counts), click.MaxNames)]
}
