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

// killLoses is how far back kill -9 may lose clicks: a second until they are
// sealed, and another for a busy machine to sync them.
const killLoses = 2 * time.Second

// soakLoad creates, edits and visits links on every node, and remembers what was promised.
type soakLoad struct {
	t       *testing.T
	workers sync.WaitGroup

	mu        sync.Mutex
	links     []*promise
	redirects []nodeEvent
	kills     []nodeEvent
	answers   map[string]int // by request and status
}

// promise is an acknowledged link. Its targets are its stem and a version.
type promise struct {
	code, stem string
	// A link is not edited while these differ, as an edit without an answer may commit at any time.
	acknowledged, sent int
	unanswered         int // visits that may have counted
}

type nodeEvent struct {
	node       int
	begun, end time.Time
	link       *promise // of a redirect
}

// version returns which of the link's targets the URL is, or -1.
func (p *promise) version(url string) int {
	rest, ours := strings.CutPrefix(url, p.stem)
	if version, err := strconv.Atoi(rest); ours && err == nil && version <= p.sent {
		return version
	}
	return -1
}

// start needs nodes that keep their ports through restarts.
func (l *soakLoad) start(ctx context.Context, seed uint64, nodes []*node) {
	l.answers = map[string]int{}
	var streams uint64
	every := func(pause time.Duration, request func(*rand.Rand)) {
		streams++
		random := rand.New(rand.NewPCG(seed, streams))
		l.workers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				request(random)
			}
		})
	}
	for i, n := range nodes {
		thisRun, impatient := *n, *n.http
		// Given a used connection, net/http would repeat a GET that gets no answer.
		impatient.Timeout, impatient.Transport = 5*time.Second, &http.Transport{DisableKeepAlives: true}
		thisRun.http = &impatient
		every(200*time.Millisecond, func(r *rand.Rand) { l.create(thisRun.as(clusterKey), r) })
		every(300*time.Millisecond, func(r *rand.Rand) { l.edit(thisRun.as(clusterKey), r) })
		for range 2 {
			every(30*time.Millisecond, func(r *rand.Rand) { l.visit(i, thisRun.visitor(), r) })
		}
	}
	l.t.Cleanup(l.workers.Wait)
}

// ask is called with the lock held, and lets go of it while it waits.
func (l *soakLoad) ask(c client, method, path string, body any, success int) (reply, error) {
	l.mu.Unlock()
	r, err := c.try(method, path, body)
	l.mu.Lock()
	if err != nil {
		r.status = noAnswer
	} else if r.status != success && r.status != 503 {
		l.t.Errorf("%s: got %d: %.200s", r.request, r.status, r.body)
	}
	l.answers[fmt.Sprint(method, " ", r.status)]++
	return r, err
}

// pick returns an early, a new or any link, so that some are hot and some are cold.
func (l *soakLoad) pick(random *rand.Rand) *promise {
	if len(l.links) == 0 {
		return nil
	}
	few := random.IntN(min(len(l.links), 20))
	return l.links[[]int{few, len(l.links) - 1 - few, random.IntN(len(l.links))}[random.IntN(3)]]
}

func (l *soakLoad) create(c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := fmt.Sprintf("Soak-%x", random.Uint64())
	p := &promise{stem: target + "/" + name + "/"}
	body := object{"url": p.stem + "0"}
	if random.IntN(4) == 0 {
		body["alias"] = name
	}
	var made link
	if r, _ := l.ask(c, "POST", "/api/links", body, 201); r.status == 201 {
		equal(l.t, "decoding a new link", json.Unmarshal([]byte(r.body), &made), nil)
		p.code, l.links = made.Code, append(l.links, p)
	}
}

func (l *soakLoad) edit(c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.pick(random)
	if p == nil || p.sent != p.acknowledged {
		return
	}
	p.sent++
	if r, err := l.ask(c, "PATCH", linkPath(p.code), object{"url": fmt.Sprint(p.stem, p.sent)}, 200); r.status == 200 {
		p.acknowledged++
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		p.sent--
	}
}

func (l *soakLoad) visit(node int, c client, random *rand.Rand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, begun := l.pick(random), time.Now()
	if p == nil {
		return
	}
	switch r, err := l.ask(c, "GET", "/"+p.code, nil, 302); {
	case r.status == 302:
		l.redirects = append(l.redirects, nodeEvent{node, begun, time.Now(), p})
		if url := r.header.Get("Location"); p.version(url) < 0 {
			l.t.Errorf("%s led to %s, which was never its target", p.code, url)
		}
	case err != nil && !errors.Is(err, syscall.ECONNREFUSED):
		p.unanswered++
	}
}

// noteKill is called once a node has died.
func (l *soakLoad) noteKill(node int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kills = append(l.kills, nodeEvent{node: node, begun: time.Now().Add(-killLoses), end: time.Now()})
}

// expectLinks expects every acknowledged link and edit in the database, and on every node.
func (l *soakLoad) expectLinks(stored []link, nodes []*node) {
	byCode := linksByCode(stored)
	for _, p := range l.links {
		url := byCode[p.code].URL
		if p.version(url) < p.acknowledged {
			l.t.Fatalf("%s is stored with the target %q, but %s%d was acknowledged", p.code, url, p.stem, p.acknowledged)
		}
		for _, n := range nodes {
			eventually(l.t, p.code+" leads to "+url, func() bool { return n.visitor().do("HEAD", "/"+p.code, nil).header.Get("Location") == url })
		}
	}
	l.t.Logf("all %d acknowledged links are stored, and all nodes have their last targets", len(l.links))
}

// expectClicks bounds each link's total. It may lack the redirects just before
// a kill, and hold the visits that got no answer.
func (l *soakLoad) expectClicks(stored []link, inStatistics int) {
	redirects, atRisk := map[*promise]int{}, map[*promise]int{}
	for _, r := range l.redirects {
		redirects[r.link]++
		if slices.ContainsFunc(l.kills, func(k nodeEvent) bool { return k.node == r.node && r.end.After(k.begun) && r.begun.Before(k.end) }) {
			atRisk[r.link]++
		}
	}
	var counted, lost, mayLose, extra, mayAdd int
	byCode := linksByCode(stored)
	for _, p := range l.links {
		got, least, most := byCode[p.code].Clicks, redirects[p]-atRisk[p], redirects[p]+p.unanswered
		if got < least || got > most {
			l.t.Errorf("%s has %d clicks, want %d to %d", p.code, got, least, most)
		}
		counted, lost, extra = counted+got, lost+max(0, redirects[p]-got), extra+max(0, got-redirects[p])
		mayLose, mayAdd = mayLose+atRisk[p], mayAdd+p.unanswered
	}
	equal(l.t, "the clicks in the statistics", inStatistics, counted)
	if counted == 0 {
		l.t.Error("no click was counted")
	}
	l.t.Logf("%d redirects, %d clicks: %d lost of the %d just before %d kills, and %d more from %d visits without an answer",
		len(l.redirects), counted, lost, mayLose, len(l.kills), extra, mayAdd)
}

func linksByCode(links []link) map[string]link {
	byCode := map[string]link{}
	for _, l := range links {
		byCode[l.Code] = l
	}
	return byCode
}
