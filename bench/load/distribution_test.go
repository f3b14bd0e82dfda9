package load

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func seededRand() *rand.Rand {
	return rand.New(rand.NewPCG(1, 0))
}

func TestZipfPopularityFallsAsOneOverRank(t *testing.T) {
	const (
		n        = 1000
		draws    = 500_000
		harmonic = 7.48547 // the sum of 1/k for k from 1 to n
	)
	counts := make([]int, n)
	for _, i := range Zipf(seededRand(), n, draws) {
		counts[i]++
	}
	if counts[0] == slices.Max(counts) {
		t.Error("the first link is the most popular, so ranks were not shuffled")
	}

	slices.Sort(counts)
	for _, rank := range []int{1, 2, 10, 100} {
		got := float64(counts[n-rank])
		want := draws / harmonic / float64(rank)
		if math.Abs(got/want-1) > 0.1 {
			t.Errorf("rank %d was drawn %.0f times, want about %.0f", rank, got, want)
		}
	}
}

func TestZipfRepeatsForTheSameSeed(t *testing.T) {
	first := Zipf(seededRand(), 50, 1000)
	second := Zipf(seededRand(), 50, 1000)
	if !slices.Equal(first, second) {
		t.Error("two sequences from one seed differ")
	}
}
