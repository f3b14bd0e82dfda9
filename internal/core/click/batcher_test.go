package click

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// countNaively is the reference for what a Batcher must count.
func countNaively(clicks []Click) map[subjectQuarter]int64 {
	counts := map[subjectQuarter]int64{}
	for _, c := range clicks {
		start := c.At - c.At%QuarterSeconds
		counts[subjectQuarter{OfLink(c.Route.ID), start}]++
		counts[subjectQuarter{Everything, start}]++
		if c.Route.Owner != auth.NoOwner {
			counts[subjectQuarter{OfOwner(c.Route.Owner), start}]++
		}
	}
	return counts
}

// checkRoundTrip passes clicks through the batcher, and checks that its batches
// are valid and decode to the same counts. It returns the number of batches.
func checkRoundTrip(t rapid.TB, batcher *Batcher, clicks []Click) int {
	t.Helper()
	for _, c := range clicks {
		batcher.Add(c)
	}

	var (
		entries []Entry
		total   int64
	)
	now := time.UnixMilli(noon*1000 + 123)
	seenIDs := map[BatchID]bool{}
	for _, data := range batcher.Flush(now) {
		batch, err := DecodeBatch(data)
		if err != nil || len(data) > MaxBatchBytes {
			t.Fatalf("a batch of %d bytes: %v", len(data), err)
		}
		if batch.Installation != testInstallation || !batch.ClosedAt.Equal(now) {
			t.Fatalf("batch %x is from %q, and was closed at %v", batch.ID, batch.Installation, batch.ClosedAt)
		}
		if seenIDs[batch.ID] || len(batch.Entries) == 0 {
			t.Fatalf("batch %x, with %d entries, is a duplicate or empty", batch.ID, len(batch.Entries))
		}
		seenIDs[batch.ID] = true
		total += batch.Clicks()
		entries = append(entries, batch.Entries...)
	}

	if total != int64(len(clicks)) {
		t.Fatalf("the batches have %d clicks; want %d", total, len(clicks))
	}
	got := countEntries(t, entries)
	want := countNaively(clicks)
	if !maps.Equal(got, want) {
		t.Fatalf("counts = %.500s; want %.500s", fmt.Sprint(got), fmt.Sprint(want))
	}
	return len(seenIDs)
}

func TestFlushedClicksDecodeToTheSameCounts(t *testing.T) {
	clickGenerator := rapid.Custom(func(t *rapid.T) Click {
		id := rapid.SampledFrom([]int64{1, 2, 3, 4, 64, 1 << 59}).Draw(t, "link")
		quarter := rapid.Int64Range(-8, 8).Draw(t, "quarter")
		second := rapid.Int64Range(-1, 1).Draw(t, "second")
		return Click{
			Route: &link.Route{ID: id, Owner: id % 3, Code: fmt.Sprint(id)},
			At:    noon + quarter*QuarterSeconds + second,
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		// A Batcher reuses its memory, so later flushes could see data of earlier ones.
		batcher := NewBatcher(testInstallation)
		for range 3 {
			checkRoundTrip(t, batcher, rapid.SliceOfN(clickGenerator, 0, 100).Draw(t, "clicks"))
		}
	})
}

func TestManyLinksAreSplitIntoBatchesThatFit(t *testing.T) {
	clicks := make([]Click, 2000)
	for i := range clicks {
		route := &link.Route{ID: int64(i + 1), Owner: int64(i % 7), Code: strings.Repeat("🙂", 1+i%255)}
		clicks[i] = Click{Route: route, At: noon}
	}
	if n := checkRoundTrip(t, NewBatcher(testInstallation), clicks); n != 3 {
		t.Errorf("%d batches; want 3", n)
	}
}

func TestFloodOfNamesTakesBoundedMemoryAndKeepsTheCommonName(t *testing.T) {
	const flood = 70_000
	batcher := NewBatcher(testInstallation)
	route := &link.Route{ID: 1}
	sum := new(Aggregate)
	flushes := 0
	flush := func() {
		part := flushLinkOne(t, batcher)
		mustAdd(t, sum, part.Append(nil))
		flushes++
	}
	for i := range flood {
		batcher.Add(Click{Route: route, At: noon, Referrer: "common.example"})
		batcher.Add(Click{Route: route, At: noon, Referrer: fmt.Sprint(i, ".example"), Visitor: VisitorHash(i << 15)})
		batcher.Add(Click{Route: route, At: noon, Bot: fmt.Sprint("bot", i)})
		if batcher.IsFull() {
			flush()
		}
	}
	flush()
	if flushes < 2 {
		t.Error("the batcher never says that it is full")
	}

	size := len(sum.Append(nil))
	want := []Quarter{{Start: noon, Clicks: 3 * flood, Bots: flood}}
	if !slices.Equal(sum.Quarters, want) || size > 10_000 {
		t.Errorf("the aggregate has %+v in %d bytes; want %+v", sum.Quarters, size, want)
	}
	top := sum.Top(Referrers, flood)
	if len(top) != MaxNames || top[0] != (Count{"common.example", flood}) {
		t.Errorf("%d referrers, of which the first is %+v", len(top), top[0])
	}
}

func TestInvalidNamesAreDroppedButTheirClicksCount(t *testing.T) {
	batcher := NewBatcher(testInstallation)
	for _, name := range []string{strings.Repeat("x", maxNameBytes+1), "\xff\xfe", "good"} {
		batcher.Add(Click{Route: &link.Route{ID: 1}, At: noon, Referrer: name})
	}
	sum := flushLinkOne(t, batcher)
	top := sum.Top(Referrers, MaxNames)
	if sum.Quarters[0].Clicks != 3 || !slices.Equal(top, []Count{{"good", 1}}) {
		t.Errorf("quarters = %+v, referrers = %+v; want 3 clicks and one referrer", sum.Quarters, top)
	}
}
