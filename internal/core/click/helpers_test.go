package click

import (
	"cmp"
	"encoding/hex"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// noon is 2027-03-01T12:00:00Z in Unix seconds.
const noon = 1803902400

const testInstallation = "here"

// subjectQuarter identifies one quarter-hour of one subject.
type subjectQuarter struct {
	subject Subject
	start   int64
}

// countEntries returns the clicks in entries by subject and quarter-hour. It also
// checks that the fields of each entry agree with its encoded aggregate.
func countEntries(t rapid.TB, entries []Entry) map[subjectQuarter]int64 {
	t.Helper()
	counts := map[subjectQuarter]int64{}
	for _, entry := range entries {
		var aggregate Aggregate
		if err := aggregate.Add(entry.Aggregate); err != nil {
			t.Fatalf("entry %+v: %v", entry, err)
		}
		var clicks int64
		for _, q := range aggregate.Quarters {
			if Floor(q.Start, HourSeconds) != entry.Hour {
				t.Fatalf("quarter %+v is outside the hour %d", q, entry.Hour)
			}
			counts[subjectQuarter{entry.Subject, q.Start}] += q.Clicks
			clicks += q.Clicks
		}
		if clicks != entry.Clicks {
			t.Fatalf("entry %+v has the quarters %+v", entry, aggregate.Quarters)
		}
	}
	return counts
}

// flushLinkOne flushes the batcher. It returns the aggregate of the link with the
// ID 1.
func flushLinkOne(t *testing.T, batcher *Batcher) *Aggregate {
	t.Helper()
	sum := new(Aggregate)
	for _, data := range batcher.Flush(time.Unix(noon, 0)) {
		batch, err := DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range batch.Entries {
			if entry.Subject == OfLink(1) {
				mustAdd(t, sum, entry.Aggregate)
			}
		}
	}
	return sum
}

func mustAdd(t *testing.T, sum *Aggregate, encoded []byte) {
	t.Helper()
	if err := sum.Add(encoded); err != nil {
		t.Fatal(err)
	}
}

// goldenBatch returns a batch of format version 1. Bytes like these wait in spools
// and in Kafka across upgrades, so they must never be edited to suit the code.
func goldenBatch(t testing.TB) []byte {
	t.Helper()
	data, err := hex.DecodeString("" +
		"08011210303132333435363738396162636465661a046865726520c0f09588c034" + // header
		"2a142a0808c0bb95dc0610022a0808c4c295dc061001" + // Everything
		"2a1608052a0808c0bb95dc0610022a0808c4c295dc061001" + // user 3
		"2a1f08d804120453616c6520032a0808c0bb95dc0610022a0808c4c295dc061001", // link 300
	)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Top returns the n highest counts of a dimension, highest first. Equal counts are ordered by name.
func (a *Aggregate) Top(d Dimension, n int) []Count {
	counts := slices.SortedFunc(a.Counts(d), func(x, y Count) int {
		return cmp.Or(cmp.Compare(y.Clicks, x.Clicks), cmp.Compare(x.Name, y.Name))
	})
	return counts[:min(n, len(counts))]
}

// Visitors returns the number of distinct people, which is an estimate once they are held in a sketch.
func (a *Aggregate) Visitors() int64 {
	a.visitors.normalize()
	if a.visitors.sketch != nil {
		return int64(a.visitors.sketch.Estimate())
	}
	return int64(len(a.visitors.hashes))
}
