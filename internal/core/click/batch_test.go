package click

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"
)

func TestBatchIDsSortByTime(t *testing.T) {
	now := time.Unix(noon, 0)
	first := FirstBatchID(now)
	id := newBatchID(now)
	next := FirstBatchID(now.Add(time.Millisecond))
	if bytes.Compare(first[:], id[:]) > 0 || bytes.Compare(id[:], next[:]) >= 0 {
		t.Errorf("%x is not between %x and %x", id, first, next)
	}
}

func TestGoldenBatchStillDecodes(t *testing.T) {
	// A later version may add fields of any wire type. These are a varint, a string
	// and a fixed32.
	const unknownFields = "\xa0\x06\x01" + "\xaa\x06\x02hi" + "\xb5\x06four"
	want := map[subjectQuarter]int64{
		{Everything, noon}: 2, {Everything, noon + QuarterSeconds}: 1,
		{OfOwner(3), noon}: 2, {OfOwner(3), noon + QuarterSeconds}: 1,
		{OfLink(300), noon}: 2, {OfLink(300), noon + QuarterSeconds}: 1,
	}
	for _, data := range [][]byte{goldenBatch(t), append(goldenBatch(t), unknownFields...)} {
		batch, err := DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		if string(batch.ID[:]) != "0123456789abcdef" ||
			batch.Installation != testInstallation ||
			batch.ClosedAt.Unix() != noon+1000 {
			t.Errorf("batch = %+v", batch)
		}
		if got := countEntries(t, batch.Entries); !maps.Equal(got, want) {
			t.Errorf("counts = %v; want %v", got, want)
		}
	}
}

func TestInvalidBatchesAreRejected(t *testing.T) {
	golden := goldenBatch(t)
	withEntry := func(quarters ...Quarter) []byte {
		aggregate := Aggregate{Quarters: quarters}
		return Entry{Aggregate: aggregate.Append(nil)}.Append(slices.Clone(golden))
	}
	tests := map[string][]byte{
		"empty":                 nil,
		"text":                  []byte("not a batch"),
		"truncated":             golden[:len(golden)-1],
		"later format":          appendInt(slices.Clone(golden), fieldBatchVersion, formatVersion+1),
		"no ID":                 appendInt(nil, fieldBatchVersion, formatVersion),
		"empty aggregate":       withEntry(),
		"negative count":        withEntry(Quarter{Start: noon, Clicks: -1}),
		"huge count":            withEntry(Quarter{Start: noon, Clicks: maxCount + 1}),
		"more bots than clicks": withEntry(Quarter{Start: noon, Clicks: 1, Bots: 2}),
		"unaligned start":       withEntry(Quarter{Start: noon + 1, Clicks: 1}),
		"two hours": withEntry(
			Quarter{Start: noon, Clicks: 1},
			Quarter{Start: noon + HourSeconds, Clicks: 1},
		),
	}
	for name, data := range tests {
		if _, err := DecodeBatch(data); err == nil {
			t.Errorf("%s: the batch was accepted", name)
		}
	}
}

// The entries of every accepted batch are written to the pending table and read
// back later. An entry that could not be read back would block the rollup of its
// shard for ever.
func FuzzDecodeBatch(f *testing.F) {
	f.Add(goldenBatch(f))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := DecodeBatch(data)
		if err != nil {
			return
		}
		var stored []byte
		for _, entry := range batch.Entries {
			stored = entry.Append(stored)
		}
		entries, err := DecodeEntries(nil, stored)
		if err != nil {
			t.Fatal(err)
		}
		got := countEntries(t, entries)
		want := countEntries(t, batch.Entries)
		if !maps.Equal(got, want) {
			t.Errorf("counts = %v; want %v", got, want)
		}
	})
}
