package click

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
)

// linkTally seals clicks of the link with the ID 1, and returns its tally.
func linkTally(t *testing.T, sealer *Batcher) (sum *Aggregate, bytes int) {
	t.Helper()
	sum = new(Aggregate)
	for _, data := range sealer.Flush(time.Unix(noon, 0), func() {}) {
		batch, err := DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range batch.Entries {
			if entry.Subject == OfLink(1) {
				mustAdd(t, sum, entry.Aggregate)
				bytes += len(entry.Aggregate)
			}
		}
	}
	return sum, bytes
}

func mustAdd(t *testing.T, sum *Aggregate, encoded []byte) {
	t.Helper()
	if err := sum.Add(encoded); err != nil {
		t.Fatal(err)
	}
}

func TestFloodOfNamesBoundsTheSealerAndKeepsTheCommonName(t *testing.T) {
	const flood = 70_000 // more than a nameID can number
	sealer, route := NewBatcher("here"), &link.Route{ID: 1}
	for i := range flood {
		sealer.Add(Click{Route: route, At: noon, Referrer: "common.example"})
		sealer.Add(Click{Route: route, At: noon, Referrer: fmt.Sprint(i, ".example"), Visitor: VisitorHash(i << 15)})
		sealer.Add(Click{Route: route, At: noon, Bot: fmt.Sprint("bot", i)})
	}
	if names := len(sealer.names.names); names > 3*maxRoundNames {
		t.Errorf("the sealer holds %d names", names)
	}
	sum, bytes := linkTally(t, sealer)
	if want := []Quarter{{Start: noon, Clicks: 3 * flood, Bots: flood}}; !slices.Equal(sum.Quarters, want) || bytes > 10_000 {
		t.Errorf("the tally has %+v in %d bytes; want %+v", sum.Quarters, bytes, want)
	}
	if top := sum.Top(Referrers, flood); len(top) != MaxNames || top[0] != (Count{"common.example", flood}) {
		t.Errorf("%d referrers, led by %+v", len(top), top[0])
	}
}

func TestMergingAFloodOfNamesTakesBoundedRoom(t *testing.T) {
	const parts = 3 * maxMergedNames / MaxNames
	var sum Aggregate
	for part := range parts {
		encoded := Count{"common.example", 2}.append(Quarter{Start: noon, Clicks: 2 * MaxNames}.append(nil), Referrers)
		for i := range MaxNames - 1 {
			encoded = Count{fmt.Sprint(part, ".", i), 1}.append(encoded, Referrers)
		}
		mustAdd(t, &sum, encoded)
		if held := len(sum.breakdowns[Referrers].index); held > maxMergedNames {
			t.Fatalf("%d names are held", held)
		}
	}
	var stored Aggregate
	mustAdd(t, &stored, sum.Append(nil))
	if top := stored.Top(Referrers, math.MaxInt); len(top) != MaxNames || top[0] != (Count{"common.example", 2 * int64(parts)}) {
		t.Errorf("%d referrers are stored, led by %+v", len(top), top[0])
	}
}

func TestNamesThatReadersRefuseSpoilNoBatch(t *testing.T) {
	sealer := NewBatcher("here")
	for _, name := range []string{strings.Repeat("x", maxNameBytes+1), "\xff\xfe", "good"} {
		sealer.Add(Click{Route: &link.Route{ID: 1}, At: noon, Referrer: name})
	}
	sum, _ := linkTally(t, sealer)
	if top := sum.Top(Referrers, MaxNames); sum.Quarters[0].Clicks != 3 || !slices.Equal(top, []Count{{"good", 1}}) {
		t.Errorf("%+v, from %+v", sum.Quarters, top)
	}
}

func newMarker(t *testing.T, key string) *VisitorHasher {
	t.Helper()
	marker, err := NewVisitorHasher([]byte(key))
	if err != nil {
		t.Fatal(err)
	}
	return marker
}

func TestVisitorsAreCountedWithinFivePercentAtEverySize(t *testing.T) {
	marker, sealer, route := newMarker(t, "a key of 16 byte"), NewBatcher("here"), &link.Route{ID: 1}
	var sum Aggregate
	// Each round brings back all earlier people, and some new ones.
	for _, people := range []int{1, 20, 900, 1024, 1100, 2000, 5000, 10_000, 20_000, 200_000} {
		for i := range people {
			sealer.Add(Click{Route: route, At: noon, Visitor: marker.Hash(netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}), "agent")})
		}
		round, _ := linkTally(t, sealer)
		mustAdd(t, &sum, round.Append(nil))
		if got := sum.Visitors(); math.Abs(float64(got)/float64(people)-1) > 0.05 {
			t.Errorf("%d visitors; want about %d", got, people)
		}
	}
}

func TestMarksTellPeopleApartByAddressAgentAndKey(t *testing.T) {
	marker := newMarker(t, "a key of 16 byte")
	mark := func(addr, agent string) VisitorHash { return marker.Hash(netip.MustParseAddr(addr), agent) }
	if mark("2001:db8::1", "a") != mark("2001:db8::2", "a") {
		t.Error("two addresses of one /64 are two people")
	}
	marks := []VisitorHash{
		mark("192.0.2.1", "a"), mark("192.0.2.2", "a"), mark("192.0.2.1", "b"), mark("2001:db8::1", "a"), mark("2001:db8:0:1::1", "a"),
		newMarker(t, "another such key").Hash(netip.MustParseAddr("192.0.2.1"), "a"),
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(marks))); len(distinct) != len(marks) {
		t.Errorf("marks = %x", marks)
	}
}
