//go:build soak

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// killLossWindow is how old a click may be and still be lost to kill -9: one second
// until its batch is closed, and another for a busy machine to sync it to disk.
const killLossWindow = 2 * time.Second

// soakLoad creates, edits and visits links on every node. It records what the nodes
// acknowledged, so that the test can compare that with the database afterwards.
type soakLoad struct {
	t       *testing.T
	workers sync.WaitGroup

	mu        sync.Mutex
	links     []*trackedLink
	redirects []nodeEvent
	kills     []nodeEvent
	responses map[string]int // The number of responses for each method and status.
}

// trackedLink is a link whose create was acknowledged. Its target is targetPrefix
// followed by a version number, which each edit increments.
type trackedLink struct {
	code         string
	targetPrefix string
	// These are the latest versions that were acknowledged and sent. The link is not
	// edited again while they differ, because an edit without a response may still commit.
	acknowledged int
	sent         int
	// unanswered counts visits that got no response, but may have been counted as clicks.
	unanswered int
}

// nodeEvent is a period of time on one node: a redirect, or the loss window before a kill.
type nodeEvent struct {
	node       int
	start, end time.Time
	link       *trackedLink // It is set only for a redirect.
}

// overlaps reports whether two events were on the same node at the same time.
func (e nodeEvent) overlaps(other nodeEvent) bool {
	return e.node == other.node && e.end.After(other.start) && e.start.Before(other.end)
}

// version returns the version of a target, or -1 if the link was never given that target.
func (tracked *trackedLink) version(url string) int {
	suffix, ok := strings.CutPrefix(url, tracked.targetPrefix)
	if !ok {
		return -1
	}
	version, err := strconv.Atoi(suffix)
	if err != nil || version > tracked.sent {
		return -1
	}
	return version
}

// start runs the load until ctx is done. The nodes must keep their ports across restarts.
func (l *soakLoad) start(ctx context.Context, seed uint64, nodes []*node) {
	l.responses = map[string]int{}
	var streams uint64
	every := func(pause time.Duration, request func(*rand.Rand)) {
		streams++
		random := rand.New(rand.NewPCG(seed, streams))
		l.workers.Go(func() {
			for ctx.Err() == nil {
				request(random)
				time.Sleep(pause)
			}
		})
	}
	for i, n := range nodes {
		httpClient := *n.http
		httpClient.Timeout = 5 * time.Second
		// On a reused connection, net/http would retry a GET that gets no response.
		httpClient.Transport = &http.Transport{DisableKeepAlives: true}
		snapshot := *n
		snapshot.http = &httpClient
		every(200*time.Millisecond, func(r *rand.Rand) { l.create(snapshot.withKey(clusterAdminKey), r) })
		every(300*time.Millisecond, func(r *rand.Rand) { l.edit(snapshot.withKey(clusterAdminKey), r) })
		for range 2 {
			every(30*time.Millisecond, func(r *rand.Rand) { l.visit(i, snapshot.visitor(), r) })
		}
	}
	l.t.Cleanup(l.workers.Wait)
}

// request sends a request, and fails the test for any status but success or 503. The
// caller must hold l.mu, which request releases while it waits.
func (l *soakLoad) request(c client, method, path string, body any, success int) (response, error) {
	l.mu.Unlock()
	r, err := c.try(method, path, body)
	l.mu.Lock()
	if err != nil {
		r.status = noResponse
	} else if r.status != success && r.status != 503 {
		l.t.Errorf("%s: got %d: %.200s", r.request, r.status, r.body)
	}
	l.responses[fmt.Sprint(method, " ", r.status)]++
	return r, err
}

// pick returns one of the 20 oldest links, one of the 20 newest or any link, so that
// some links are hot and others cold. It returns nil if there are none yet.
func (l *soakLoad) pick(random *rand.Rand) *trackedLink {
	if len(l.links) == 0 {
		return nil
	}
	offset := random.IntN(min(len(l.links), 20))
	candidates := []int{offset, len(l.links) - 1 - offset, random.IntN(len(l.links))}
	return l.links[candidates[random.IntN(len(candidates))]]
}

func (l *soakLoad) create(c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := fmt.Sprintf("Soak-%x", random.Uint64())
	tracked := &trackedLink{targetPrefix: target + "/" + name + "/"}
	body := object{"url": tracked.targetPrefix + "0"}
	if random.IntN(4) == 0 {
		body["alias"] = name
	}
	r, _ := l.request(c, "POST", "/api/links", body, 201) // A failure leaves the status at noResponse.
	if r.status != 201 {
		return
	}
	var created link
	equal(l.t, "decoding a new link", json.Unmarshal([]byte(r.body), &created), nil)
	tracked.code = created.Code
	l.links = append(l.links, tracked)
}

func (l *soakLoad) edit(c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tracked := l.pick(random)
	if tracked == nil || tracked.sent != tracked.acknowledged {
		return
	}
	tracked.sent++
	body := object{"url": fmt.Sprint(tracked.targetPrefix, tracked.sent)}
	r, err := l.request(c, "PATCH", linkPath(tracked.code), body, 200)
	if r.status == 200 {
		tracked.acknowledged++
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		tracked.sent-- // The edit never reached a node.
	}
}

func (l *soakLoad) visit(node int, c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tracked := l.pick(random)
	begun := time.Now()
	if tracked == nil {
		return
	}
	r, err := l.request(c, "GET", "/"+tracked.code, nil, 302)
	switch {
	case r.status == 302:
		l.redirects = append(l.redirects, nodeEvent{node: node, start: begun, end: time.Now(), link: tracked})
		if url := r.header.Get("Location"); tracked.version(url) < 0 {
			l.t.Errorf("%s led to %s, which was never its target", tracked.code, url)
		}
	case err != nil && !errors.Is(err, syscall.ECONNREFUSED):
		tracked.unanswered++
	}
}

// recordKill records that a node has just been killed.
func (l *soakLoad) recordKill(node int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kills = append(l.kills, nodeEvent{node: node, start: time.Now().Add(-killLossWindow), end: time.Now()})
}

// expectLinks expects every acknowledged link and edit in the database, and on every node.
func (l *soakLoad) expectLinks(stored []link, nodes []*node) {
	byCode := linksByCode(stored)
	for _, tracked := range l.links {
		url := byCode[tracked.code].URL
		if tracked.version(url) < tracked.acknowledged {
			l.t.Fatalf("%s is stored with the target %q, but %s%d was acknowledged",
				tracked.code, url, tracked.targetPrefix, tracked.acknowledged)
		}
		for _, n := range nodes {
			eventually(l.t, tracked.code+" leads to "+url, func() bool {
				return n.visitor().do("HEAD", "/"+tracked.code, nil).header.Get("Location") == url
			})
		}
	}
	l.t.Logf("all %d acknowledged links are stored, and all nodes have their last targets", len(l.links))
}

// expectClicks checks that each link's total is within bounds. It may lack the
// redirects just before a kill, and may include the visits that got no response.
func (l *soakLoad) expectClicks(stored []link, inStatistics int) {
	redirects := map[*trackedLink]int{}
	atRisk := map[*trackedLink]int{}
	for _, r := range l.redirects {
		redirects[r.link]++
		if slices.ContainsFunc(l.kills, r.overlaps) {
			atRisk[r.link]++
		}
	}
	var counted, lost, mayLose, extra, mayAdd int
	byCode := linksByCode(stored)
	for _, tracked := range l.links {
		got := byCode[tracked.code].Clicks
		least := redirects[tracked] - atRisk[tracked]
		most := redirects[tracked] + tracked.unanswered
		if got < least || got > most {
			l.t.Errorf("%s has %d clicks, want %d to %d", tracked.code, got, least, most)
		}
		counted += got
		lost += max(0, redirects[tracked]-got)
		extra += max(0, got-redirects[tracked])
		mayLose += atRisk[tracked]
		mayAdd += tracked.unanswered
	}
	equal(l.t, "the clicks in the statistics", inStatistics, counted)
	if counted == 0 {
		l.t.Error("no click was counted")
	}
	l.t.Logf("%d redirects, %d clicks: %d lost of the %d just before %d kills, "+
		"and %d more from %d visits without an answer",
		len(l.redirects), counted, lost, mayLose, len(l.kills), extra, mayAdd)
}

func linksByCode(links []link) map[string]link {
	byCode := map[string]link{}
	for _, l := range links {
		byCode[l.Code] = l
	}
	return byCode
}
