package click

import (
	"errors"
	"slices"
	"testing"
)

func TestTalliesMergeInOrderOfTime(t *testing.T) {
	var sum Aggregate
	for _, part := range []Aggregate{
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

// What a batch may bring must fold into a row, also twice, and read back the same.
func FuzzTally(f *testing.F) {
	golden, err := DecodeBatch(goldenBatch(f))
	if err != nil {
		f.Fatal(err)
	}
	for _, entry := range golden.Entries {
		f.Add(entry.Aggregate)
	}
	crowd := Aggregate{Quarters: []Quarter{{Start: noon, Clicks: 5000}}}
	for i := range uint32(2 * maxMarks) {
		crowd.visitors.add(VisitorHash(i * 2654435761))
	}
	f.Add(crowd.Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := decodeEntry(data)
		if err != nil || entry.checkDetails() != nil {
			return
		}
		var once, twice, row Aggregate
		if err := errors.Join(once.Add(data), twice.Add(data), twice.Add(data), row.Add(twice.Append(nil))); err != nil {
			t.Fatal(err)
		}
		var clicks int64
		for _, q := range row.Quarters {
			clicks += q.Clicks
		}
		if clicks != 2*entry.Clicks || row.Visitors() != once.Visitors() || row.Visitors() < 0 {
			t.Errorf("twice %d clicks by %d visitors are %d by %d", entry.Clicks, once.Visitors(), clicks, row.Visitors())
		}
		for d := range Dimensions {
			if got, want := row.Top(d, MaxNames), twice.Top(d, MaxNames); !slices.Equal(got, want) {
				t.Errorf("dimension %d reads back as %v, not %v", d, got, want)
			}
		}
	})
}
