package redirect

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// BenchmarkServeParallel shows how visits to cached links scale with cores:
//
//	go test ./internal/http/redirect -run '^$' -bench ServeParallel -cpu 1,2
//
// The tracker runs beside the visits, and records their clicks in SQLite. recorded/op is the share of visits whose
// click got there. If it is below 1, the tracker fell behind and dropped clicks, which makes a visit look cheaper.
func BenchmarkServeParallel(b *testing.B) {
	b.Run("one link", func(b *testing.B) { benchmarkServe(b, 1) })
	b.Run("many links", func(b *testing.B) { benchmarkServe(b, 2000) })
}

func benchmarkServe(b *testing.B, linkCount int) {
	// The handler sizes its shards by GOMAXPROCS, so each run needs a new one.
	links := make([]*link.Link, linkCount)
	paths := make([]string, linkCount)
	for i := range links {
		links[i] = dbtest.NewLink(link.Generated, fmt.Sprintf("C%06d", i))
		paths[i] = "/" + links[i].Code
	}
	h := newTestHandler(b, dbtest.Open(b), links...)
	for _, path := range paths {
		h.get(b, publicIP, path) // fills the cache
	}
	ctx, stopTracker := context.WithCancel(b.Context())
	defer stopTracker()
	trackerDone := make(chan error, 1)
	go func() { trackerDone <- h.config.Tracker.Run(ctx) }()

	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) { visitAtRandom(b, pb, h.Handler, paths) })
	b.StopTimer()

	stopTracker()
	must(b, <-trackerDone)
	b.ReportMetric(h.counter(b, "atajo_clicks_recorded_total")/float64(linkCount+b.N), "recorded/op")
}

// visitAtRandom sends visits from many addresses. Like a connection of the server, it reuses one request.
func visitAtRandom(b *testing.B, pb *testing.PB, h *Handler, paths []string) {
	const userAgent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	var request Request
	var response Response
	for pb.Next() {
		client := rand.Uint32()
		request.Reset()
		request.Method = http.MethodGet
		request.URI = paths[rand.IntN(len(paths))]
		request.Host = testHost
		request.Peer = netip.AddrFrom4([4]byte{198, 18, byte(client >> 8), byte(client)})
		request.Time = time.Now()
		h.ReadHeader(&request, "User-Agent", userAgent)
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
