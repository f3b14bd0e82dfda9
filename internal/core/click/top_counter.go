package click

import (
	"cmp"
	"maps"
	"slices"
)

// topCounter counts clicks by key in bounded memory, by lossy counting: whenever it has too
// many keys, it forgets the less clicked half. The counts of the remaining keys may then be too
// low, so a second pass over the same clicks counts only those keys again.
type topCounter[K cmp.Ordered] struct {
	counts  map[K]int64
	maxKeys int
	// forgottenMax is the most clicks that the counter may have forgotten of any key.
	forgottenMax int64
	// isClosed is true in the second pass, which adds no keys.
	isClosed bool
}

func newTopCounter[K cmp.Ordered](maxKeys int) topCounter[K] {
	return topCounter[K]{counts: map[K]int64{}, maxKeys: maxKeys}
}

func (c *topCounter[K]) add(key K, clicks int64) {
	if c.isClosed {
		if _, ok := c.counts[key]; !ok {
			return
		}
	}
	c.counts[key] += clicks
	if len(c.counts) > c.maxKeys {
		c.forgetHalf()
	}
}

// forgetHalf drops half of the keys, none of which has more clicks than one that stays.
func (c *topCounter[K]) forgetHalf() {
	counts := slices.AppendSeq(make([]int64, 0, len(c.counts)), maps.Values(c.counts))
	slices.Sort(counts)
	half := len(counts) / 2
	median := counts[half-1]
	below, _ := slices.BinarySearch(counts, median)

	tiesToDrop := half - below
	maps.DeleteFunc(c.counts, func(_ K, clicks int64) bool {
		if clicks == median {
			tiesToDrop--
			return tiesToDrop >= 0
		}
		return clicks < median
	})
	c.forgottenMax += median
}

// restart prepares the second pass.
func (c *topCounter[K]) restart() {
	if c.forgottenMax == 0 {
		clear(c.counts)
		return
	}
	c.isClosed = true
	for key := range c.counts {
		c.counts[key] = 0
	}
}

// ranking returns at most limit keys.
func (c *topCounter[K]) ranking(limit int) Ranking[K] {
	ranking := Ranking[K]{UnlistedMax: c.forgottenMax}
	for key, clicks := range c.counts {
		if clicks > 0 {
			ranking.Top = append(ranking.Top, Ranked[K]{Key: key, Clicks: clicks})
		}
	}
	slices.SortFunc(ranking.Top, func(a, b Ranked[K]) int {
		if a.Clicks != b.Clicks {
			return cmp.Compare(b.Clicks, a.Clicks)
		}
		return cmp.Compare(a.Key, b.Key)
	})
	if len(ranking.Top) > limit {
		ranking.UnlistedMax = max(ranking.UnlistedMax, ranking.Top[limit].Clicks)
		ranking.Top = ranking.Top[:limit]
	}
	return ranking
}
