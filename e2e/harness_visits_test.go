package e2e

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	// visitPause leaves the processor to the servers.
	visitPause = 10 * time.Millisecond
	// noAnswer is counted as the status of a visit that got none.
	noAnswer = 0
)

// createMany makes links with generated codes, each to a target of its own.
func (c client) createMany(count int) []link {
	c.node.t.Helper()
	drafts := make([]any, count)
	for i := range drafts {
		drafts[i] = object{"url": target + "/" + rand.Text()}
	}
	links := make([]link, count)
	for i, result := range c.batch(drafts...) {
		if result.Link == nil {
			c.node.t.Fatalf("link %d was refused: %+v", i, result.Error)
		}
		links[i] = *result.Link
	}
	return links
}

// visitAll expects each link to redirect to its target.
func (n *node) visitAll(links []link) {
	n.t.Helper()
	for _, l := range links {
		n.visit(l.Code).leadsTo(l.URL)
	}
}

// visits is steady traffic: for each node, a visitor who goes round some links.
// A redirect to any other place than the link's target fails the test.
type visits struct {
	t        *testing.T
	cancel   context.CancelFunc
	visitors sync.WaitGroup

	mu    sync.Mutex
	made  []int // by visitor
	tally tally
}

// tally counts the answers to visits.
type tally struct {
	statuses  map[int]int
	redirects map[string]int // by code
}

// startVisits goes on until stop, or the end of the test. It does not follow a
// node through a restart.
func startVisits(links []link, nodes ...*node) *visits {
	t := nodes[0].t
	ctx, cancel := context.WithCancel(t.Context())
	v := &visits{t: t, cancel: cancel, made: make([]int, len(nodes)), tally: tally{map[int]int{}, map[string]int{}}}
	for i, n := range nodes {
		thisRun := *n
		v.visitors.Go(func() {
			for turn := 0; ctx.Err() == nil; turn++ {
				l := links[turn%len(links)]
				r, _ := thisRun.visitor().try("GET", "/"+l.Code, nil) // a failure leaves the status at noAnswer
				v.count(i, l, r)
				time.Sleep(visitPause)
			}
		})
	}
	t.Cleanup(v.visitors.Wait)
	return v
}

func (v *visits) count(visitor int, l link, r reply) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.made[visitor]++
	v.tally.statuses[r.status]++
	if r.status == 302 {
		v.tally.redirects[l.Code]++
		equal(v.t, r.request+": Location", r.header.Get("Location"), l.URL)
	}
}

// awaitMore waits until every node has had so many further visits.
func (v *visits) awaitMore(count int) {
	v.t.Helper()
	v.mu.Lock()
	before := slices.Clone(v.made)
	v.mu.Unlock()
	eventually(v.t, "the visits go on", func() bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		for i, made := range v.made {
			if made < before[i]+count {
				return false
			}
		}
		return true
	})
}

// stop lets the visits in flight end, so the tally has all that the nodes answered.
func (v *visits) stop() tally {
	v.cancel()
	v.visitors.Wait()
	return v.tally
}

// stopExpecting stops, and expects that there were visits and that all got the status.
func (v *visits) stopExpecting(status int) tally {
	v.t.Helper()
	result := v.stop()
	others := maps.Clone(result.statuses)
	if delete(others, status); len(others) > 0 || result.statuses[status] == 0 {
		v.t.Errorf("want only %d, got these visits by status (%d is no answer): %v", status, noAnswer, result.statuses)
	}
	return result
}
