package resolve

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// liveHeap returns the bytes of reachable objects. It collects twice, because
// objects in a sync.Pool survive one collection.
func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The weights of entries are estimates, so this test compares them with the heap.
func TestCachesStayWithinTheirMemoryLimit(t *testing.T) {
	const (
		limit      = 4 << 20
		routeBytes = 150 // roughly, without the URL
	)
	for _, urlBytes := range []int{30, 200, 2100, 32768} {
		t.Run(fmt.Sprint(urlBytes), func(t *testing.T) {
			before := liveHeap()
			c := newCaches(limit, "", newChangeLog(1, 0))
			capacity := limit / (entryOverheadBytes + routeBytes + urlBytes)
			for i := range 2 * capacity {
				route := &link.Route{Code: fmt.Sprintf("%07d", i), URL: strings.Repeat("u", urlBytes)}
				c.routes.Set(newInlineKey(link.Key{Code: strings.Clone(route.Code)}), route)
				if i%4 == 0 {
					c.notFound.Set(link.Key{Code: fmt.Sprintf("x%06d", i)}, 0)
				}
			}
			c.routes.CleanUp()
			c.notFound.CleanUp()

			heap := liveHeap() - before
			weight := c.routes.WeightedSize() + c.notFound.WeightedSize()
			entries := c.routes.EstimatedSize() + c.notFound.EstimatedSize()
			t.Logf("%d entries weigh %d bytes and take %d", entries, weight, heap)
			if weight > limit || heap > limit*11/10 || heap < limit/2 {
				t.Errorf("the caches weigh %d bytes and take %d; the limit is %d", weight, heap, limit)
			}
		})
	}
}

func TestScanOfUnknownCodesEvictsNoLink(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Generated, "abcdefg")
	n.wantStatus(link.StatusActive, "abcdefg")
	// At 2,000 bytes each, these codes are larger than the whole cache.
	for i := range 600 {
		n.wantStatus(statusNotFound, fmt.Sprintf("%02000d", i))
	}
	c := n.caches.Load()
	c.notFound.CleanUp()
	if weight := c.notFound.WeightedSize(); weight > n.config.CacheBytes/notFoundDivisor {
		t.Errorf(`"not found" takes %d bytes of %d`, weight, n.config.CacheBytes)
	}
	n.primaryReads.Store(0)
	n.wantStatus(link.StatusActive, "abcdefg")
	n.wantPrimaryReads(0)
}
