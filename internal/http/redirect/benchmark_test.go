package redirect

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"runtime"
	"sync"
	"testing"
	"time"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// The benchmarks in this file show how visits to cached links scale with cores:
//
//	go test ./internal/http/redirect -run '^$' -bench Parallel -cpu 1,2
//
// Without a network in between, visits can arrive faster than the tracker takes them. A dropped click would make a
// visit cheaper, so the visits wait for the tracker, and a benchmark fails unless every click is recorded in SQLite.

// maxBufferedVisits is well below the capacity of the tracker's buffer.
const maxBufferedVisits = 100_000

// BenchmarkServeParallel times the handler alone. The tracker runs between bursts of visits, with the clock stopped.
func BenchmarkServeParallel(b *testing.B) {
	forOneAndManyLinks(b, func(b *testing.B, h *testHandler, paths []string) {
		for left := b.N; left > 0; left -= maxBufferedVisits {
			visitInParallel(b, h.Handler, paths, min(left, maxBufferedVisits))
			b.StopTimer()
			stopTracker := startTracker(b, h.config.Tracker)
			stopTracker()
			b.StartTimer()
		}
	})
}

// BenchmarkServeAndRecordParallel also times the tracker, which sums the clicks of all cores on one goroutine.
func BenchmarkServeAndRecordParallel(b *testing.B) {
	forOneAndManyLinks(b, func(b *testing.B, h *testHandler, paths []string) {
		stopTracker := startTracker(b, h.config.Tracker)
		visitInParallel(b, h.Handler, paths, b.N)
		stopTracker()
	})
}

// forOneAndManyLinks runs two sub-benchmarks. In each, visit must send b.N visits and have their clicks recorded.
func forOneAndManyLinks(b *testing.B, visit func(b *testing.B, h *testHandler, paths []string)) {
	for _, linkCount := range []int{1, 2000} {
		b.Run(fmt.Sprint("links=", linkCount), func(b *testing.B) {
			// The handler sizes its shards by GOMAXPROCS, so each run needs a new one.
			h, paths := newWarmHandler(b, linkCount)
			b.ResetTimer()
			visit(b, h, paths)
			b.StopTimer()
			if recorded := int(h.counter(b, "atajo_clicks_recorded_total")); recorded != linkCount+b.N {
				b.Fatalf("%d of %d clicks were recorded", recorded, linkCount+b.N)
			}
		})
	}
}

// newWarmHandler returns a handler that has served one visit to each of its links, and the paths of those.
func newWarmHandler(b *testing.B, linkCount int) (*testHandler, []string) {
	links := make([]*link.Link, linkCount)
	paths := make([]string, linkCount)
	for i := range links {
		links[i] = dbtest.NewLink(link.Generated, fmt.Sprintf("C%06d", i))
		paths[i] = "/" + links[i].Code
	}
	h := newTestHandler(b, dbtest.Open(b), links...)
	for _, path := range paths {
		h.get(b, publicIP, path)
	}
	return h, paths
}

// startTracker runs a tracker until stop is called, which returns once all clicks are recorded.
func startTracker(t testing.TB, tracker *ingest.Tracker) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- tracker.Run(ctx) }()
	return func() {
		cancel()
		must(t, <-done)
	}
}

// visitInParallel divides a number of visits among one goroutine for each core.
func visitInParallel(b *testing.B, h *Handler, paths []string, visits int) {
	var visitors sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	for i := range cores {
		visitors.Go(func() { visitAtRandom(b, h, paths, (visits+i)/cores) })
	}
	visitors.Wait()
}

// visitAtRandom sends visits from many addresses. Like a connection of the server, it reuses one request.
func visitAtRandom(b *testing.B, h *Handler, paths []string, visits int) {
	const userAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	var request Request
	var response Response
	for i := range visits {
		// The margin lets a burst of maxBufferedVisits pass while the tracker is not running.
		for i%1000 == 0 && h.config.Tracker.Buffered() > maxBufferedVisits*3/2 {
			time.Sleep(time.Millisecond)
		}
		client := rand.Uint32()
		request.Reset()
		request.Method = http.MethodGet
		request.URI = paths[rand.IntN(len(paths))]
		request.Host = testHost
		request.Peer = netip.AddrFrom4([4]byte{198, 18, byte(client >> 8), byte(client)})
		request.Time = time.Now()
		h.ReadHeader(&request, "User-Agent", userAgent)
		h.ReadHeader(&request, "Accept-Language", "en-US,en;q=0.9")
		h.ReadHeader(&request, "Referer", "https://news.example/today")

		response.Reset()
		h.Serve(&request, &response)
		if response.Status != http.StatusFound {
			b.Errorf("%s has the status %d", request.URI, response.Status)
			return
		}
	}
}

// counter returns the value of a metric that has no labels.
func (h *testHandler) counter(t testing.TB, name string) float64 {
	t.Helper()
	families, err := h.registry.Gather()
	must(t, err)
	for _, family := range families {
		if family.GetName() == name {
			return family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	t.Fatalf("there is no metric %s", name)
	return 0
}
