package resolve

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The weights are estimates, so this holds them against the heap itself.
func TestCachesStayWithinTheirBytesOnTheHeap(t *testing.T) {
	const bound = 4 << 20
	for _, urlBytes := range []int{30, 200, 2100, 32768} {
		t.Run(fmt.Sprint(urlBytes), func(t *testing.T) {
			before := liveHeap()
			c := newCaches(bound, "", newChangeLog(1, 0))
			for i := range 2 * bound / (entryOverhead + 150 + urlBytes) {
				route := &link.Route{Code: fmt.Sprintf("%07d", i), URL: strings.Repeat("u", urlBytes)}
				c.found.Set(slotOf(link.Key{Code: strings.Clone(route.Code)}), route)
				if i%4 == 0 {
					c.missing.Set(link.Key{Code: fmt.Sprintf("x%06d", i)}, 0)
				}
			}
			c.found.CleanUp()
			c.missing.CleanUp()

			heap := liveHeap() - before
			weight := c.found.WeightedSize() + c.missing.WeightedSize()
			t.Logf("%d entries weigh %d bytes and take %d", c.found.EstimatedSize()+c.missing.EstimatedSize(), weight, heap)
			if weight > bound || heap > bound*11/10 || heap < bound/2 {
				t.Errorf("the caches weigh %d bytes and take %d; the bound is %d", weight, heap, bound)
			}
		})
	}
}

func TestScanOfUnknownCodesEvictsNoLink(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Generated, "abcdefg")
	n.want(link.StatusActive, "abcdefg")
	for i := range 600 {
		n.want(unknown, fmt.Sprintf("%02000d", i))
	}
	c := n.caches.Load()
	c.missing.CleanUp()
	if weight := c.missing.WeightedSize(); weight > n.config.CacheBytes/missingShare {
		t.Errorf(`"not found" takes %d bytes of %d`, weight, n.config.CacheBytes)
	}
	n.reads.Store(0)
	n.want(link.StatusActive, "abcdefg")
	n.wantReads(0)
}
