//go:build linux

package main

import (
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 0)) }

func TestZipfPopularityFallsAsOneOverRank(t *testing.T) {
	const n, draws, harmonic = 1000, 500_000, 7.48547
	counts := make([]int, n)
	for _, i := range zipf(seeded(), n, draws) {
		counts[i]++
	}
	if counts[0] == slices.Max(counts) {
		t.Error("the first link is the most popular, so ranks were not shuffled")
	}

	slices.Sort(counts)
	for _, rank := range []int{1, 2, 10, 100} {
		got, want := float64(counts[n-rank]), draws/harmonic/float64(rank)
		if math.Abs(got/want-1) > 0.1 {
			t.Errorf("rank %d was drawn %.0f times, want about %.0f", rank, got, want)
		}
	}
}

func TestZipfRepeatsForTheSameSeed(t *testing.T) {
	if !slices.Equal(zipf(seeded(), 50, 1000), zipf(seeded(), 50, 1000)) {
		t.Error("two sequences from one seed differ")
	}
}

func TestTargetsAreURLsOfEverydayLengths(t *testing.T) {
	var lengths []int
	for _, l := range drafts(seeded(), 3000) {
		if u, err := url.Parse(l.URL); err != nil || u.String() != l.URL {
			t.Fatalf("%q is not a plain URL: %v", l.URL, err)
		}
		lengths = append(lengths, len(l.URL))
	}
	slices.Sort(lengths)
	if median, p99 := lengths[1500], lengths[2970]; median < 90 || median > 115 || p99 < 300 {
		t.Errorf("median %d and p99 %d, want about 100 and over 300", median, p99)
	}
}
