package click

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestMergedQuartersAreInOrderOfTime(t *testing.T) {
	parts := []Aggregate{
		{Quarters: []Quarter{{Start: 900, Clicks: 2, Bots: 1}, {Start: 7200, Clicks: 1}}},
		{Quarters: []Quarter{{Start: 0, Clicks: 5}, {Start: 900, Clicks: 3, Bots: 3}}},
		{},
	}
	var sum Aggregate
	for _, part := range parts {
		mustAdd(t, &sum, part.Append(nil))
	}
	want := []Quarter{{Start: 0, Clicks: 5}, {Start: 900, Clicks: 5, Bots: 4}, {Start: 7200, Clicks: 1}}
	if !slices.Equal(sum.Quarters, want) {
		t.Errorf("sum = %+v; want %+v", sum.Quarters, want)
	}
}

func TestMergingAFloodOfNamesTakesBoundedMemory(t *testing.T) {
	// Each part has one common referrer, and is otherwise filled with unique ones.
	const parts = 3 * maxMergedNames / MaxNames
	var sum Aggregate
	for part := range parts {
		encoded := Quarter{Start: noon, Clicks: 2 * MaxNames}.appendTo(nil)
		encoded = Count{"common.example", 2}.appendTo(encoded, Referrers)
		for i := range MaxNames - 1 {
			encoded = Count{fmt.Sprint(part, ".", i), 1}.appendTo(encoded, Referrers)
		}
		mustAdd(t, &sum, encoded)
		if held := len(sum.breakdowns[Referrers].index); held > maxMergedNames {
			t.Fatalf("the aggregate holds %d names", held)
		}
	}

	var stored Aggregate
	mustAdd(t, &stored, sum.Append(nil))
	top := stored.Top(Referrers, math.MaxInt)
	if len(top) != MaxNames || top[0] != (Count{"common.example", 2 * parts}) {
		t.Errorf("%d referrers are stored, of which the first is %+v", len(top), top[0])
	}
}

// Every aggregate that DecodeBatch accepts must merge into a rollup, even twice,
// and the rollup must read back with the same contents.
func FuzzAggregate(f *testing.F) {
	golden, err := DecodeBatch(goldenBatch(f))
	if err != nil {
		f.Fatal(err)
	}
	for _, entry := range golden.Entries {
		f.Add(entry.Aggregate)
	}
	withSketch := Aggregate{Quarters: []Quarter{{Start: noon, Clicks: 5000}}}
	for i := range uint32(2 * maxListedVisitors) {
		const multiplier = 2654435761 // Knuth's multiplicative hash spreads the values evenly.
		withSketch.visitors.add(VisitorHash(i * multiplier))
	}
	f.Add(withSketch.Append(nil))

	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := decodeEntry(data)
		if err != nil || entry.validateDetails() != nil {
			return
		}
		var once, twice, rollup Aggregate
		mustAdd(t, &once, data)
		mustAdd(t, &twice, data)
		mustAdd(t, &twice, data)
		mustAdd(t, &rollup, twice.Append(nil))

		var clicks int64
		for _, q := range rollup.Quarters {
			clicks += q.Clicks
		}
		if clicks != 2*entry.Clicks {
			t.Errorf("the rollup has %d clicks; want twice %d", clicks, entry.Clicks)
		}
		if got := rollup.Visitors(); got != once.Visitors() || got < 0 {
			t.Errorf("the rollup has %d visitors; want %d", got, once.Visitors())
		}
		for d := range NumDimensions {
			got := rollup.Top(d, MaxNames)
			want := twice.Top(d, MaxNames)
			if !slices.Equal(got, want) {
				t.Errorf("dimension %d reads back as %v; want %v", d, got, want)
			}
		}
	})
}
