package e2e

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// visitPause is how long a background visitor sleeps between visits, which
	// leaves processor time for the servers.
	visitPause = 10 * time.Millisecond
	// noResponse is the status that is recorded for a request without a response.
	noResponse = 0
)

// concurrently sends count requests, each from its own goroutine, and returns the
// responses in the order of i. It stops the test if a request gets no response.
func concurrently(t *testing.T, count int, request func(i int) (response, error)) []response {
	t.Helper()
	responses := make([]response, count)
	errs := make([]error, count)
	var wg sync.WaitGroup
	for i := range count {
		wg.Go(func() { responses[i], errs[i] = request(i) })
	}
	wg.Wait()
	for _, err := range errs {
		must(t, err)
	}
	return responses
}

// countStatuses returns how many of the responses have each status.
func countStatuses(responses []response) map[int]int {
	counts := map[int]int{}
	for _, r := range responses {
		counts[r.status]++
	}
	return counts
}

// requestLoop repeats a request on several goroutines, without pauses. A goroutine
// exits at its first request that gets no response, so the loop ends when the
// server does.
type requestLoop struct {
	answered atomic.Int64 // The number of responses so far.
	workers  sync.WaitGroup

	mu        sync.Mutex
	responses []response
}

func startRequestLoop(t *testing.T, workers int, request func() (response, error)) *requestLoop {
	loop := &requestLoop{}
	for range workers {
		loop.workers.Go(func() {
			for {
				r, err := request()
				if err != nil {
					return
				}
				loop.record(r)
			}
		})
	}
	t.Cleanup(loop.workers.Wait)
	return loop
}

func (loop *requestLoop) record(r response) {
	loop.mu.Lock()
	defer loop.mu.Unlock()
	loop.responses = append(loop.responses, r)
	loop.answered.Add(1)
}

// wait returns every response. It blocks until the server has been stopped or killed.
func (loop *requestLoop) wait() []response {
	loop.workers.Wait()
	return loop.responses
}

// visitLoad is light background traffic: one visitor for each node, who requests a
// list of links in rotation. A redirect to anything but a link's target fails the test.
type visitLoad struct {
	t        *testing.T
	cancel   context.CancelFunc
	visitors sync.WaitGroup

	mu           sync.Mutex
	visitsByNode []int
	counts       visitCounts
}

// visitCounts summarizes the responses to a visitLoad.
type visitCounts struct {
	statuses  map[int]int    // The number of responses with each status, including noResponse.
	redirects map[string]int // The number of redirects for each code.
}

// startVisits starts background traffic that runs until it is stopped or the test
// ends. It keeps using the addresses that the nodes have at this moment, so it
// does not follow a node through a restart.
func startVisits(links []link, nodes ...*node) *visitLoad {
	t := nodes[0].t
	ctx, cancel := context.WithCancel(t.Context())
	load := &visitLoad{
		t:            t,
		cancel:       cancel,
		visitsByNode: make([]int, len(nodes)),
		counts:       visitCounts{statuses: map[int]int{}, redirects: map[string]int{}},
	}
	for i, n := range nodes {
		snapshot := *n // A restart changes the node's fields, which would be a data race.
		load.visitors.Go(func() {
			for turn := 0; ctx.Err() == nil; turn++ {
				l := links[turn%len(links)]
				r, _ := snapshot.visitor().try("GET", "/"+l.Code, nil) // A failure leaves the status at noResponse.
				load.record(i, l, r)
				time.Sleep(visitPause)
			}
		})
	}
	t.Cleanup(load.visitors.Wait)
	return load
}

func (load *visitLoad) record(nodeIndex int, l link, r response) {
	load.mu.Lock()
	defer load.mu.Unlock()
	load.visitsByNode[nodeIndex]++
	load.counts.statuses[r.status]++
	if r.status == 302 {
		load.counts.redirects[l.Code]++
		equal(load.t, r.request+": Location", r.header.Get("Location"), l.URL)
	}
}

// progress returns how many visits each node has had.
func (load *visitLoad) progress() []int {
	load.mu.Lock()
	defer load.mu.Unlock()
	return slices.Clone(load.visitsByNode)
}

// awaitMore waits until every node has had count further visits.
func (load *visitLoad) awaitMore(count int) {
	load.t.Helper()
	before := load.progress()
	eventually(load.t, "every node has had more visits", func() bool {
		for i, visits := range load.progress() {
			if visits < before[i]+count {
				return false
			}
		}
		return true
	})
}

// stop ends the traffic. It lets the visits in flight finish, so the counts
// include every response that the nodes sent.
func (load *visitLoad) stop() visitCounts {
	load.cancel()
	load.visitors.Wait()
	return load.counts
}

// stopExpecting is like stop, and also expects that there were visits and that all
// of them got the given status.
func (load *visitLoad) stopExpecting(status int) visitCounts {
	load.t.Helper()
	counts := load.stop()
	seen := slices.Collect(maps.Keys(counts.statuses))
	if !slices.Equal(seen, []int{status}) {
		load.t.Errorf("want only %d, got these visits by status (%d is no response): %v",
			status, noResponse, counts.statuses)
	}
	return counts
}
