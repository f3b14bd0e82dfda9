package e2e

import (
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestRollingUpgradeFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	r := startRollout(t)
	for _, n := range r.nodes {
		r.drain(n)
		expectClicksInSpool(n)
		r.upgrade(n)
	}
	r.stopVisits()
	r.expectNothingLost()
}

// Without --kafka-group the upgraded nodes form a new group, which reads the whole topic again.
func TestRollingUpgradeFromTheFirstReleaseWithRedisAndKafka(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	kafkaFlags := []string{"--kafka", topic.broker, "--kafka-topic", topic.name}
	r := startRollout(t, slices.Concat(redisFlags(servers.Redis(t)), kafkaFlags)...)
	for _, n := range r.nodes {
		r.drain(n)
		r.upgrade(n)
	}
	r.stopVisits()
	must(t, r.nodes[0].storage.openDB().QueryRow(`SELECT 'atajo-' || id FROM instances`).Scan(&topic.group))
	topic.awaitConsumed()
	r.expectNothingLost()
}

// rollout upgrades two nodes on PostgreSQL, one after the other. Like a load balancer, it sends visits to each node
// that is up.
type rollout struct {
	t         *testing.T
	old       oldInstallation
	nodes     []*node
	visited   []link // The links that the loads visit.
	loads     map[*node]*visitLoad
	redirects map[string]int // By code, the redirects of the loads that have stopped and of single visits.
}

// startRollout starts two nodes of the first release, fills their database, and starts the visits.
func startRollout(t *testing.T, flags ...string) *rollout {
	database := servers.Postgres(t)
	first := startFirstRelease(newStorageOn(t, database), flags...)
	r := &rollout{t: t, old: fillFirstRelease(first), loads: map[*node]*visitLoad{}, redirects: map[string]int{}}
	r.visited = slices.Clone(r.old.links)
	r.nodes = []*node{first, startFirstRelease(newStorageOn(t, database), flags...)}
	for _, n := range r.nodes {
		r.startVisits(n)
	}
	return r
}

// startVisits sends visits to a node, and waits until it has had one for each link.
func (r *rollout) startVisits(n *node) {
	r.loads[n] = startVisits(r.visited, n)
	r.loads[n].awaitMore(len(r.visited))
}

// stopVisitsTo ends the visits to a node, and expects that none has failed.
func (r *rollout) stopVisitsTo(n *node) {
	for code, count := range r.loads[n].stopExpecting(302).redirects {
		r.redirects[code] += count
	}
}

// stopVisits ends all visits, and waits until their clicks have left the nodes.
func (r *rollout) stopVisits() {
	for _, n := range r.nodes {
		r.stopVisitsTo(n)
		n.restart() // A node that stops writes its last clicks to the spool.
		awaitEmptySpools(n)
	}
}

// drain takes a node out of service and stops it. Meanwhile no click can be recorded, so its last ones stay in its
// spool or in Kafka.
func (r *rollout) drain(n *node) {
	tx, err := n.storage.openDB().BeginTx(r.t.Context(), nil)
	must(r.t, err)
	_, err = tx.Exec(`LOCK click_batches IN EXCLUSIVE MODE`)
	must(r.t, err)
	r.loads[n].awaitMore(10)
	r.stopVisitsTo(n)
	n.stop()
	must(r.t, tx.Rollback())
}

// upgrade starts today's program in place of a node that has stopped. The other node creates, edits and serves links
// all the while, which for the first node is during the migrations.
func (r *rollout) upgrade(n *node) {
	other := r.nodes[1-slices.Index(r.nodes, n)]
	n.binary = atajoBinary()
	n.process = n.launch()
	eventually(r.t, "the upgraded node has started", func() bool {
		code := r.addLink(other, object{"tags": []string{"draft"}})
		other.admin.edit(code, object{"title": "During the upgrade", "tags": []string{}})
		r.visit(other, code).expectRedirect(target)
		return n.exited() || n.findInOutput(`(listening on)`) != ""
	})
	n.awaitServing()
	r.startVisits(n)
	r.expectChangesToSpread(other, n, "a.example")
	r.expectChangesToSpread(n, other, "b.example")
}

// addLink creates a link of Lena's, and returns its code.
func (r *rollout) addLink(n *node, fields object) string {
	created := n.withKey(r.old.lena.key).create(fields)
	r.old.links = append(r.old.links, created)
	return created.Code
}

// visit requests one of Lena's links, and counts the redirect if there is one.
func (r *rollout) visit(n *node, code string) response {
	answer := n.visit(code)
	if answer.status != 404 {
		answer.expect(302)
		r.redirects[code]++
	}
	return answer
}

// expectChangesToSpread edits a link, and blocks and unblocks its host, on one node. Each change must reach the other,
// which has the link in its cache.
func (r *rollout) expectChangesToSpread(writer, reader *node, host string) {
	code := r.addLink(writer, nil)
	awaitLocation := func(want string) {
		r.t.Helper()
		for _, n := range []*node{reader, writer} {
			eventually(r.t, "the link leads to "+want, func() bool {
				return r.visit(n, code).header.Get("Location") == want
			})
		}
	}
	const nowhere = ""
	awaitLocation(target)
	writer.admin.edit(code, object{"url": "https://" + host + "/"})
	awaitLocation("https://" + host + "/")
	writer.admin.post("/api/blocked-hosts", object{"host": host}).expect(201)
	awaitLocation(nowhere)
	writer.admin.delete("/api/blocked-hosts/" + host).expect(204)
	awaitLocation("https://" + host + "/")
	writer.admin.edit(code, object{"url": target})
	awaitLocation(target)
}

// expectNothingLost checks the clicks and all other data, once both nodes are upgraded.
func (r *rollout) expectNothingLost() {
	r.old.expectClicks(r.nodes[0], r.redirects)
	r.old.expectIntact(r.nodes[1])
}
