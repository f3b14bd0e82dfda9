package e2e

import (
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

// pair is an installation that is changed on the near node and visited on the
// far one. On PostgreSQL they share Redis too, and on SQLite they are one node.
type pair struct {
	near, far *node
	ana       client // a member, on the near node
	marker    string // the code of a link that settle edits
}

// startPair returns a pair whose default domain is sho.example. Its visitors
// can choose their address and their country.
func startPair(t *testing.T, flags ...string) pair {
	t.Helper()
	s := newStorage(t)
	c := newCluster(t, s.database, slices.Concat(withCountries(), flags)...)
	var p pair
	if s.database == "" {
		p.near = c.start()
		p.far = p.near
	} else {
		nodes := c.startTogether(2, patientRedis(servers.Redis(t))...)
		awaitRedis(true, nodes...)
		p.near, p.far = nodes[0], nodes[1]
	}
	p.ana, p.marker = p.near.member("ana"), p.near.admin.create(nil).Code
	return p
}

// node takes turns between the two.
func (p pair) node(turn int) *node { return []*node{p.near, p.far}[turn%2] }

// settle returns once the far node has read the feed, as it does after any write of its own.
func (p pair) settle() {
	p.far.t.Helper()
	p.far.admin.edit(p.marker, object{"title": "Marker"})
}

// visit returns the far node's answer, once it knows of all changes.
func (p pair) visit(code string) reply {
	p.far.t.Helper()
	p.settle()
	return p.far.visit(code)
}

// atOnce makes count requests, each on a goroutine of its own.
func atOnce(t *testing.T, count int, request func(i int) (reply, error)) []reply {
	t.Helper()
	replies, errs := make([]reply, count), make([]error, count)
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { replies[i], errs[i] = request(i) })
	}
	all.Wait()
	for _, err := range errs {
		must(t, err)
	}
	return replies
}

func countStatuses(replies []reply) map[int]int {
	counts := map[int]int{}
	for _, r := range replies {
		counts[r.status]++
	}
	return counts
}

// field returns one field of a link as the API shows it.
func (c client) field(code, name string) any {
	c.node.t.Helper()
	return decode[object](c.get(linkPath(code)).is(200))[name]
}

// tryPassword posts the form of a link that has a password.
func (c client) tryPassword(code, password string) (reply, error) {
	return c.with("Content-Type", "application/x-www-form-urlencoded").try("POST", "/"+code, url.Values{"password": {password}}.Encode())
}

func (c client) unlock(code, password string) reply {
	c.node.t.Helper()
	r, err := c.tryPassword(code, password)
	must(c.node.t, err)
	return r
}

func (r reply) opens(target string) {
	r.t.Helper()
	equal(r.t, r.request+": Location", r.is(303).header.Get("Location"), target)
}

func inHours(hours time.Duration) string {
	return time.Now().Add(hours * time.Hour).UTC().Format(time.RFC3339)
}

// withCountries returns the flags for a node that takes rules by country.
func withCountries() []string {
	return []string{"--trusted-proxies", "127.0.0.1", "--country-header", "X-Country"}
}

// rule returns a rule with one condition.
func rule(condition, value, url string) object {
	return object{"if": object{condition: []string{value}}, "url": url}
}

func side(url string, weight int) object { return object{"url": url, "weight": weight} }

// inEachTargetField returns fields that put a URL in one place each, by the name of that place.
func inEachTargetField(url string) map[string]object {
	return map[string]object{
		"url":          {"url": url},
		"expiredUrl":   {"url": target, "expiredUrl": url},
		"rules[1].url": {"url": target, "rules": []object{rule("country", "DE", target), rule("country", "FR", url)}},
		"split[1].url": {"url": target, "split": []object{side(target, 1), side(url, 1)}},
	}
}
