package e2e

import (
	"fmt"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

// clusterAdminKey is the admin's API key in every cluster.
const clusterAdminKey = "the-admin-key-of-every-cluster"

// cluster is an installation in PostgreSQL on which any number of nodes can be started.
type cluster struct {
	t        *testing.T
	database string   // A PostgreSQL URL. If it is empty, each node gets its own SQLite database.
	flags    []string // The flags that every node gets.
}

// newCluster returns a cluster that has no nodes yet. Its base URL is
// https://sho.example and its rate limit is off, unless the flags override them.
func newCluster(t *testing.T, database string, flags ...string) cluster {
	defaults := []string{"--admin-key", clusterAdminKey, "--base-url", "https://sho.example", "--rate-limit", "off"}
	return cluster{t: t, database: database, flags: slices.Concat(defaults, flags)}
}

// start starts one more node, with its own data folder. The node keeps the extra
// flags when it restarts.
func (c cluster) start(flags ...string) *node {
	c.t.Helper()
	return c.startNodes(1, flags...)[0]
}

// startNodes starts several nodes at the same time: it launches all of them before
// it waits for the first.
func (c cluster) startNodes(count int, flags ...string) []*node {
	c.t.Helper()
	nodes := make([]*node, count)
	for i := range nodes {
		n := newNode(newStorageOn(c.t, c.database), slices.Concat(c.flags, flags)...)
		n.admin = n.withKey(clusterAdminKey)
		n.process = n.launch()
		nodes[i] = n
	}
	for _, n := range nodes {
		n.awaitServing()
	}
	return nodes
}

// awaitStatus waits until a change made elsewhere has reached the node, so that a
// visit gets the given status. That must be 302 or 404, and any response other
// than those two fails the test.
func (n *node) awaitStatus(code string, status int) {
	n.t.Helper()
	eventually(n.t, fmt.Sprintf("%s answers %d", code, status), func() bool {
		r := n.visit(code)
		if r.status != 404 {
			r.expect(302)
		}
		return r.status == status
	})
}

// nodePair lets one test cover both a single server and a cluster. Tests make
// changes on writer and observe them on reader. Under TestOnPostgreSQL these are
// two nodes that share PostgreSQL and Redis. On SQLite they are the same node.
type nodePair struct {
	writer   *node
	reader   *node
	ana      client // A user with the member role, who sends requests to writer.
	syncCode string // The code of a link of the admin's that sync edits.
}

// startPair starts a pair whose default domain is sho.example. Its visitors can
// choose their address and country: see countryFlags.
func startPair(t *testing.T, flags ...string) nodePair {
	t.Helper()
	database := newStorage(t).database
	c := newCluster(t, database, slices.Concat(countryFlags(), flags)...)
	var p nodePair
	if database == "" {
		p.writer = c.start()
		p.reader = p.writer
	} else {
		nodes := c.startNodes(2, redisFlags(servers.Redis(t))...)
		awaitRedis(true, nodes...)
		p.writer = nodes[0]
		p.reader = nodes[1]
	}
	p.ana = p.writer.newMember("ana")
	p.syncCode = p.writer.admin.create(nil).Code
	return p
}

// alternate returns writer for even turns and reader for odd ones.
func (p nodePair) alternate(turn int) *node {
	if turn%2 == 0 {
		return p.writer
	}
	return p.reader
}

// sync makes reader catch up with all earlier changes. It edits a link on that
// node, because a node reads the change feed after each write of its own.
func (p nodePair) sync() {
	p.reader.t.Helper()
	p.reader.admin.edit(p.syncCode, object{"title": "Marker"})
}

// syncAndVisit visits a code on reader, after that has caught up with all earlier changes.
func (p nodePair) syncAndVisit(code string) response {
	p.reader.t.Helper()
	p.sync()
	return p.reader.visit(code)
}
