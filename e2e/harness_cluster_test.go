package e2e

import (
	"slices"
	"testing"
)

// clusterKey is the admin's key in every cluster.
const clusterKey = "the-admin-key-of-every-cluster"

// cluster is an installation in PostgreSQL, on which any number of nodes can start.
type cluster struct {
	t        *testing.T
	database string
	flags    []string // of every node
}

// newCluster starts no node yet. Its users may create links without limit,
// unless the flags say otherwise.
func newCluster(t *testing.T, database string, flags ...string) cluster {
	common := []string{"--admin-key", clusterKey, "--base-url", "https://sho.example", "--rate-limit", "off"}
	return cluster{t: t, database: database, flags: slices.Concat(common, flags)}
}

// start starts one more node, which has a folder of its own and keeps the flags
// through restarts.
func (c cluster) start(flags ...string) *node {
	c.t.Helper()
	return c.startTogether(1, flags...)[0]
}

// startTogether launches all the nodes before it waits for any.
func (c cluster) startTogether(count int, flags ...string) []*node {
	c.t.Helper()
	nodes := make([]*node, count)
	for i := range nodes {
		n := newNode(storageOn(c.t, c.database), slices.Concat(c.flags, flags)...)
		n.admin, n.process = n.as(clusterKey), n.launch()
		nodes[i] = n
	}
	for _, n := range nodes {
		n.awaitGreeting()
	}
	return nodes
}
