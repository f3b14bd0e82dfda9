package load

import (
	"math/rand/v2"
	"slices"
)

// Distribution draws a sequence of indexes below n. It decides how popular each of n items is.
type Distribution func(rng *rand.Rand, n, draws int) []int

// Zipf is the Distribution in which the k-th most popular index is drawn in proportion to 1/k. The ranks are shuffled,
// so a link's popularity is independent of when it was created.
//
// The standard library's rand.Zipf cannot be used, because it needs an exponent above 1.
func Zipf(rng *rand.Rand, n, draws int) []int {
	cumulative := make([]float64, n)
	total := 0.0
	for rank := range cumulative {
		total += 1 / float64(rank+1)
		cumulative[rank] = total
	}
	indexByRank := rng.Perm(n)

	indexes := make([]int, draws)
	for i := range indexes {
		rank, _ := slices.BinarySearch(cumulative, rng.Float64()*total)
		indexes[i] = indexByRank[rank]
	}
	return indexes
}

// Uniform is the Distribution in which all indexes are equally likely.
func Uniform(rng *rand.Rand, n, draws int) []int {
	indexes := make([]int, draws)
	for i := range indexes {
		indexes[i] = rng.IntN(n)
	}
	return indexes
}

// AlwaysFirst is the Distribution in which every draw is index 0.
func AlwaysFirst(_ *rand.Rand, _, draws int) []int {
	return make([]int, draws)
}
