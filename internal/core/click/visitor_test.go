package click

import (
	"math"
	"net/netip"
	"slices"
	"testing"

	"atajo/internal/core/link"
)

const testVisitorKey = "a key of 16 byte"

func newTestHasher(t *testing.T, key string) *VisitorHasher {
	t.Helper()
	hasher, err := NewVisitorHasher([]byte(key))
	if err != nil {
		t.Fatal(err)
	}
	return hasher
}

func TestVisitorsAreCountedWithinFivePercentAtEverySize(t *testing.T) {
	hasher := newTestHasher(t, testVisitorKey)
	batcher := NewBatcher(testInstallation)
	route := &link.Route{ID: 1}

	// Each flush has all people of the earlier flushes, and some new ones.
	var sum Aggregate
	for _, people := range []int{1, 20, 900, 1024, 1100, 2000, 5000, 10_000, 20_000, 200_000} {
		addr := netip.MustParseAddr("10.0.0.0")
		for range people {
			batcher.Add(Click{Route: route, At: noon, Visitor: hasher.Hash(addr, "agent")})
			addr = addr.Next()
		}
		flushed := flushLinkOne(t, batcher)
		mustAdd(t, &sum, flushed.Append(nil))
		if got := sum.Visitors(); math.Abs(float64(got)/float64(people)-1) > 0.05 {
			t.Errorf("%d visitors; want about %d", got, people)
		}
	}
}

func TestVisitorHashDependsOnNetworkAgentAndKey(t *testing.T) {
	hash := func(key, addr, agent string) VisitorHash {
		return newTestHasher(t, key).Hash(netip.MustParseAddr(addr), agent)
	}
	if hash(testVisitorKey, "2001:db8::1", "a") != hash(testVisitorKey, "2001:db8::2", "a") {
		t.Error("two addresses in one /64 have different hashes")
	}
	hashes := []VisitorHash{
		hash(testVisitorKey, "192.0.2.1", "a"),
		hash(testVisitorKey, "192.0.2.2", "a"),
		hash(testVisitorKey, "192.0.2.1", "b"),
		hash(testVisitorKey, "2001:db8::1", "a"),
		hash(testVisitorKey, "2001:db8:0:1::1", "a"),
		hash("another such key", "192.0.2.1", "a"),
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(hashes)))
	if len(distinct) != len(hashes) {
		t.Errorf("the hashes %x are not all different", hashes)
	}
}
