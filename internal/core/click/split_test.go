package click

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"atajo/internal/core/link"
)

// variedClicks returns clicks that are spread unevenly over links, names and
// quarter-hours. The same arguments always give the same clicks.
func variedClicks(count, links int) []Click {
	routes := make([]*link.Route, links)
	for i := range routes {
		routes[i] = &link.Route{ID: int64(i + 1), Owner: int64(i % 3), Code: fmt.Sprint("code", i)}
	}
	clicks := make([]Click, count)
	for i := range clicks {
		clicks[i] = Click{
			Route:    routes[i%2*(i/2%links)],
			At:       noon + int64(i%5)*QuarterSeconds/2,
			Visitor:  VisitorHash(i * 7919),
			Referrer: fmt.Sprint(strings.Repeat("r", 40), i*i%97),
			Country:  fmt.Sprint("C", i%7),
		}
		if i%11 == 3 {
			clicks[i].Bot = fmt.Sprint("bot", i%4)
		}
	}
	return clicks
}

func flushClicks(t rapid.TB, clicks []Click, maxBytes int) []*Batch {
	batcher := NewBatcher(testInstallation)
	batcher.SetMaxBytes(maxBytes)
	for _, c := range clicks {
		batcher.Add(c)
	}
	var batches []*Batch
	for _, data := range batcher.Flush(time.Unix(noon, 0)) {
		batches = append(batches, mustDecode(t, data))
	}
	return batches
}

func mustDecode(t rapid.TB, data []byte) *Batch {
	t.Helper()
	batch, err := DecodeBatch(data)
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// statistics is all that can be read from the sum of a subject's aggregates.
type statistics struct {
	quarters   []Quarter
	breakdowns [NumDimensions][]Count
	links      []LinkCount
	visitors   int64
}

func statisticsOf(t rapid.TB, batches []*Batch) map[Subject]statistics {
	sums := map[Subject]*Aggregate{}
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			if sums[entry.Subject] == nil {
				sums[entry.Subject] = new(Aggregate)
			}
			if err := sums[entry.Subject].Add(entry.Aggregate); err != nil {
				t.Fatal(err)
			}
		}
	}
	all := map[Subject]statistics{}
	for subject, sum := range sums {
		s := statistics{quarters: sum.Quarters, links: sum.Links(), visitors: sum.Visitors()}
		for d := range NumDimensions {
			s.breakdowns[d] = sum.Top(d, MaxNames)
		}
		all[subject] = s
	}
	return all
}

// splitToFit splits a batch until its parts have at most maxBytes, or cannot be split.
func splitToFit(t rapid.TB, batch *Batch, maxBytes int) []*Batch {
	data := batch.Encode()
	decoded := mustDecode(t, data)
	if len(data) <= maxBytes {
		return []*Batch{decoded}
	}
	halves, ok := decoded.Split()
	if !ok {
		return []*Batch{decoded}
	}
	return slices.Concat(splitToFit(t, halves[0], maxBytes), splitToFit(t, halves[1], maxBytes))
}

func TestSmallerBatchesFitAndGiveTheSameStatistics(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clicks := variedClicks(rapid.IntRange(1, 3000).Draw(t, "clicks"), rapid.IntRange(1, 200).Draw(t, "links"))
		maxBytes := rapid.IntRange(MinBatchBytes, 10_000).Draw(t, "maxBytes")
		whole := flushClicks(t, clicks, MaxBatchBytes)
		want := statisticsOf(t, whole)

		for how, parts := range map[string][]*Batch{
			"split":        splitToFit(t, whole[0], maxBytes),
			"closed small": flushClicks(t, clicks, maxBytes),
		} {
			if got := statisticsOf(t, parts); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: the statistics are %v; want %v", how, got, want)
			}
			ids := map[BatchID]bool{}
			for _, part := range parts {
				isOneClick := len(part.Entries) == 1 && part.Entries[0].Clicks == 1
				if size := len(part.Encode()); size > maxBytes && !isOneClick {
					t.Fatalf("%s: a part has %d bytes", how, size)
				}
				if ids[part.ID] || [6]byte(part.ID[:]) != [6]byte(whole[0].ID[:]) {
					t.Fatalf("%s: the ID %x is repeated, or has another time", how, part.ID)
				}
				ids[part.ID] = true
			}
		}
	})
}

func TestSplitKeepsTheBoundsOfUnlistedLinks(t *testing.T) {
	const links = 2 * MaxLinks
	clicks := variedClicks(2*(links+MaxLinks), links) // MaxLinks links get more than the rest
	want := map[int64]int64{}
	for _, c := range clicks {
		want[c.Route.ID]++
	}
	var parts []*Batch
	for _, batch := range flushClicks(t, clicks, MaxBatchBytes) {
		parts = append(parts, splitToFit(t, batch, 8000)...)
	}
	listed := statisticsOf(t, parts)[Everything].links
	if len(listed) != MaxLinks {
		t.Errorf("%d links are listed; want %d", len(listed), MaxLinks)
	}
	for _, count := range listed {
		if count.Min > want[count.ID] || count.Max < want[count.ID] {
			t.Fatalf("%+v does not include the %d clicks of the link", count, want[count.ID])
		}
	}
}

// Nodes of different versions must split a batch in the same way, so the hash must
// never be edited to suit the code.
func TestSplitNeverChanges(t *testing.T) {
	batch := mustDecode(t, goldenBatch(t))
	aggregate := Quarter{Start: noon, Clicks: 31, Bots: 3}.appendTo(nil)
	aggregate = Quarter{Start: noon + QuarterSeconds, Clicks: 4, Bots: 1}.appendTo(aggregate)
	for i, clicks := range []int64{1, 20, 3, 3} {
		aggregate = Count{Name: fmt.Sprint("name", i), Clicks: clicks}.appendTo(aggregate, Referrers)
	}
	aggregate = Count{Name: "bot", Clicks: 4}.appendTo(aggregate, BotNames)
	aggregate = appendLinkCounts(aggregate, []LinkCount{{1, 25, 25}, {2, 3, 3}, {3, 3, 3}}, 2)
	aggregate = appendString(aggregate, fieldAggregateVisitorHashes, "aaaabbbbcccc")
	batch.Entries = append(batch.Entries, Entry{Aggregate: aggregate})

	hash := sha256.New()
	for _, part := range splitToFit(t, batch, 0) {
		hash.Write(part.Encode())
	}
	const want = "d84b3e12becc981d168f7d986ce83bbe8d45a148614b8d78c5c5c18fff586025"
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
		t.Errorf("the parts have the hash %s; want %s", got, want)
	}
}

func TestBatcherBecomesANewProducerWhenTheClockIsSetBack(t *testing.T) {
	batcher := NewBatcher(testInstallation)
	producerAt := func(seconds int64) int64 {
		batcher.Add(variedClicks(1, 1)[0])
		return mustDecode(t, batcher.Flush(time.Unix(seconds, 0))[0]).Producer
	}
	first := producerAt(noon)
	if producerAt(noon+100*DaySeconds) != first {
		t.Error("the producer changes although its IDs rise")
	}
	if producerAt(noon+1) == first {
		t.Error("the IDs of one producer fall")
	}
}
