package click

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"atajo/internal/core/link"
)

// noon is 2027-03-01T12:00:00Z.
const noon = 1803902400

// cell is one quarter-hour of one subject.
type cell struct {
	subject Subject
	start   int64
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func countNaively(clicks []Click) map[cell]int64 {
	counts := map[cell]int64{}
	for _, c := range clicks {
		start := c.At - c.At%QuarterSeconds
		counts[cell{OfLink(c.Route.ID), start}]++
		counts[cell{Everything, start}]++
		if c.Route.Owner != 0 {
			counts[cell{OfOwner(c.Route.Owner), start}]++
		}
	}
	return counts
}

// countEntries adds entries to counts, and checks each against its own tally.
func countEntries(t failer, counts map[cell]int64, entries []Entry) {
	t.Helper()
	for _, entry := range entries {
		var tally Aggregate
		if err := tally.Add(entry.Aggregate); err != nil {
			t.Fatalf("entry %+v: %v", entry, err)
		}
		rest := entry.Clicks
		for _, q := range tally.Quarters {
			if Floor(q.Start, HourSeconds) != entry.Hour {
				t.Fatalf("quarter %+v is outside the hour %d", q, entry.Hour)
			}
			counts[cell{entry.Subject, q.Start}] += q.Clicks
			rest -= q.Clicks
		}
		if rest != 0 {
			t.Fatalf("entry %+v has the quarters %+v", entry, tally.Quarters)
		}
	}
}

func seal(sealer *Batcher, clicks []Click, now time.Time) [][]byte {
	for _, c := range clicks {
		sealer.Add(c)
	}
	return sealer.Flush(now, func() {})
}

// wantRoundTrip seals clicks, and returns the number of batches.
func wantRoundTrip(t failer, sealer *Batcher, clicks []Click) int {
	t.Helper()
	now := time.UnixMilli(noon*1000 + 123)
	counts, ids, total := map[cell]int64{}, map[BatchID]bool{}, int64(0)
	for _, data := range seal(sealer, clicks, now) {
		batch, err := DecodeBatch(data)
		if err != nil || len(data) > MaxBatchBytes {
			t.Fatalf("a batch of %d bytes: %v", len(data), err)
		}
		if batch.Installation != "here" || !batch.ClosedAt.Equal(now) || ids[batch.ID] || len(batch.Entries) == 0 {
			t.Fatalf("batch %x of %q, sealed at %v, has %d entries", batch.ID, batch.Installation, batch.ClosedAt, len(batch.Entries))
		}
		ids[batch.ID] = true
		total += batch.Clicks()
		countEntries(t, counts, batch.Entries)
	}
	if want := countNaively(clicks); !maps.Equal(counts, want) || total != int64(len(clicks)) {
		t.Fatalf("%d of %d clicks came back, as %.500s; want %.500s", total, len(clicks), fmt.Sprint(counts), fmt.Sprint(want))
	}
	return len(ids)
}

func TestSealedClicksDecodeToTheSameCounts(t *testing.T) {
	clickOf := rapid.Custom(func(t *rapid.T) Click {
		id := rapid.SampledFrom([]int64{1, 2, 3, 4, 64, 1 << 59}).Draw(t, "link")
		return Click{
			Route: &link.Route{ID: id, Owner: id % 3, Code: fmt.Sprint(id)},
			At:    noon + rapid.Int64Range(-8, 8).Draw(t, "quarter")*QuarterSeconds + rapid.Int64Range(-1, 1).Draw(t, "second"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		sealer := NewBatcher("here")
		for range 3 { // a Sealer reuses its memory
			wantRoundTrip(t, sealer, rapid.SliceOfN(clickOf, 0, 100).Draw(t, "clicks"))
		}
	})
}

func TestManyLinksAreSplitIntoBatchesThatFit(t *testing.T) {
	clicks := make([]Click, 2000)
	for i := range clicks {
		clicks[i] = Click{Route: &link.Route{ID: int64(i + 1), Owner: int64(i % 7), Code: strings.Repeat("🙂", 1+i%255)}, At: noon}
	}
	if n := wantRoundTrip(t, NewBatcher("here"), clicks); n != 3 {
		t.Errorf("%d batches; want 3", n)
	}
}

func TestBatchIDsSortByTime(t *testing.T) {
	now := time.Unix(noon, 0)
	first, id, next := FirstBatchID(now), newBatchID(now), FirstBatchID(now.Add(time.Millisecond))
	if bytes.Compare(first[:], id[:]) > 0 || bytes.Compare(id[:], next[:]) >= 0 {
		t.Errorf("%x is not between %x and %x", id, first, next)
	}
}

// goldenBatch is a batch of format 1. Such bytes wait in spools and in Kafka
// across upgrades, so they must never be edited to suit the code.
func goldenBatch(t testing.TB) []byte {
	t.Helper()
	data, err := hex.DecodeString("" +
		"08011210303132333435363738396162636465661a046865726520c0f09588c034" + // header
		"2a142a0808c0bb95dc0610022a0808c4c295dc061001" + // everything
		"2a1608052a0808c0bb95dc0610022a0808c4c295dc061001" + // user 3
		"2a1f08d804120453616c6520032a0808c0bb95dc0610022a0808c4c295dc061001", // link 300
	)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestGoldenBatchStillDecodes(t *testing.T) {
	// A later version may add fields, of any wire type.
	later := append(goldenBatch(t), "\xa0\x06\x01"+"\xaa\x06\x02hi"+"\xb5\x06four"...)
	for _, data := range [][]byte{goldenBatch(t), later} {
		batch, err := DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		if string(batch.ID[:]) != "0123456789abcdef" || batch.Installation != "here" || batch.ClosedAt.Unix() != noon+1000 {
			t.Errorf("batch = %+v", batch)
		}
		counts := map[cell]int64{}
		countEntries(t, counts, batch.Entries)
		want := map[cell]int64{
			{Everything, noon}: 2, {Everything, noon + 900}: 1,
			{OfOwner(3), noon}: 2, {OfOwner(3), noon + 900}: 1,
			{OfLink(300), noon}: 2, {OfLink(300), noon + 900}: 1,
		}
		if !maps.Equal(counts, want) {
			t.Errorf("counts = %v; want %v", counts, want)
		}
	}
}

func TestImpossibleBatchesAreRefused(t *testing.T) {
	golden := goldenBatch(t)
	with := func(quarters ...Quarter) []byte {
		return Entry{Aggregate: (&Aggregate{Quarters: quarters}).Append(nil)}.Append(slices.Clone(golden))
	}
	for name, data := range map[string][]byte{
		"empty":                 nil,
		"text":                  []byte("not a batch"),
		"cut short":             golden[:len(golden)-1],
		"later format":          appendInt(slices.Clone(golden), batchVersion, formatVersion+1),
		"no ID":                 appendInt(nil, batchVersion, formatVersion),
		"empty tally":           with(),
		"negative count":        with(Quarter{Start: noon, Clicks: -1}),
		"huge count":            with(Quarter{Start: noon, Clicks: maxCount + 1}),
		"more bots than clicks": with(Quarter{Start: noon, Clicks: 1, Bots: 2}),
		"odd start":             with(Quarter{Start: noon + 1, Clicks: 1}),
		"two hours":             with(Quarter{Start: noon, Clicks: 1}, Quarter{Start: noon + HourSeconds, Clicks: 1}),
	} {
		if _, err := DecodeBatch(data); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

// Whatever is accepted must survive the trip through the pending table, or it
// would block its shard for ever.
func FuzzDecodeBatch(f *testing.F) {
	f.Add(goldenBatch(f))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := DecodeBatch(data)
		if err != nil {
			return
		}
		var run []byte
		for _, entry := range batch.Entries {
			run = entry.Append(run)
		}
		entries, err := DecodeEntries(nil, run)
		if err != nil {
			t.Fatal(err)
		}
		got, want := map[cell]int64{}, map[cell]int64{}
		countEntries(t, got, entries)
		countEntries(t, want, batch.Entries)
		if !maps.Equal(got, want) {
			t.Errorf("counts = %v; want %v", got, want)
		}
	})
}
