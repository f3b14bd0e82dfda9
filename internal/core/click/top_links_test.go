package click

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// encodeClicksByLink returns an encoded aggregate of Everything, as a Batcher
// would write it for the given clicks of each link ID.
func encodeClicksByLink(clicksByLink map[int64]int64) []byte {
	var groups []group
	var total int64
	for id, clicks := range clicksByLink {
		groups = append(groups, group{linkID: id, clicks: int32(clicks)})
		total += clicks
	}
	encoded := Quarter{Start: noon, Clicks: total}.appendTo(nil)
	return new(encoder).appendTopLinks(encoded, groups)
}

func TestLinkBoundsHoldHoweverAggregatesAreMerged(t *testing.T) {
	const (
		flushes        = 40
		clicksPerFlush = 2 * MaxLinks
		totalClicks    = flushes * clicksPerFlush
	)
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.01, 200, 50*MaxLinks)

	// Each flush is merged into a random rollup, and the rollups into one sum.
	trueClicks := map[int64]int64{}
	var rollups [4][]byte
	for range flushes {
		flushed := map[int64]int64{}
		for range clicksPerFlush {
			id := 1 + int64(zipf.Uint64())
			flushed[id]++
			trueClicks[id]++
		}
		i := random.IntN(len(rollups))
		var rollup Aggregate
		mustAdd(t, &rollup, rollups[i])
		mustAdd(t, &rollup, encodeClicksByLink(flushed))
		rollups[i] = rollup.Append(nil)
	}
	var sum Aggregate
	for _, rollup := range rollups {
		mustAdd(t, &sum, rollup)
	}

	unlistedMax := sum.links.unlistedMax
	if unlistedMax == 0 || unlistedMax > totalClicks/MaxLinks {
		t.Errorf("an unlisted link may have %d of %d clicks", unlistedMax, totalClicks)
	}
	for _, count := range sum.Links() {
		if clicks := trueClicks[count.ID]; clicks < count.Min || clicks > count.Max {
			t.Fatalf("a link with %d clicks has the bounds %+v", clicks, count)
		}
		delete(trueClicks, count.ID)
	}
	for id, clicks := range trueClicks {
		if clicks > unlistedMax {
			t.Fatalf("link %d has %d clicks, but is not listed", id, clicks)
		}
	}
}

func TestListOfFormat1IsExactOnlyIfItIsNotFull(t *testing.T) {
	const clicksPerLink = 5
	for links, wantExact := range map[int]bool{MaxNames - 1: true, MaxNames: false} {
		encoded := Quarter{Start: noon, Clicks: 1000}.appendTo(nil)
		for i := range links {
			count := appendString(nil, fieldCountName, strconv.Itoa(i+1))
			count = appendInt(count, fieldCountClicks, clicksPerLink)
			encoded = appendBytes(encoded, fieldAggregateLink, count)
		}

		var sum Aggregate
		mustAdd(t, &sum, encoded)
		first := sum.Links()[0]
		if first.Min != clicksPerLink || (first.Max == clicksPerLink) != wantExact {
			t.Errorf("of %d links, the first has the bounds %+v", links, first)
		}
	}
}
