package click

import (
	"slices"
	"testing"
)

func TestTalliesMergeInOrderOfTime(t *testing.T) {
	var sum Tally
	for _, part := range []Tally{
		{Quarters: []Quarter{{Start: 900, Clicks: 2, Bots: 1}, {Start: 7200, Clicks: 1}}},
		{Quarters: []Quarter{{Start: 0, Clicks: 5}, {Start: 900, Clicks: 3, Bots: 3}}},
		{},
	} {
		if err := sum.Add(part.Append(nil)); err != nil {
			t.Fatal(err)
		}
	}
	want := []Quarter{{Start: 0, Clicks: 5}, {Start: 900, Clicks: 5, Bots: 4}, {Start: 7200, Clicks: 1}}
	if !slices.Equal(sum.Quarters, want) {
		t.Errorf("sum = %+v; want %+v", sum.Quarters, want)
	}
}

func TestStoredShardNumbersStayTheSame(t *testing.T) {
	for subject, want := range map[Subject]int{
		OfLink(1): 0, OfLink(63): 0, OfLink(64): 1, OfLink(16383): 255, OfLink(16384): 0,
		OfOwner(1): 257, OfOwner(255): 511, OfOwner(256): 256, Everything: 512,
	} {
		if got := subject.Shard(); got != want {
			t.Errorf("subject %d is in shard %d; want %d", subject, got, want)
		}
	}
}
