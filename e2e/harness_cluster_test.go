package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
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

// patientRedis returns the flags for a node that must not pass Redis over just
// because the machine is busy.
func patientRedis(url string) []string { return []string{"--redis", url, "--redis-patience", "3s"} }

// lookups returns how many look-ups a tier has answered.
func (n *node) lookups(tier string) int {
	n.t.Helper()
	return int(n.metric(`atajo_lookups_total{tier="` + tier + `"}`))
}

// awaitRedis waits until each node uses Redis, or does without.
func awaitRedis(up bool, nodes ...*node) {
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, fmt.Sprint("the use of Redis is ", up), func() bool { return (n.metric("atajo_redis_up") == 1) == up })
	}
}

// awaitStatus waits until a visit gets the status, which is 302 or 404. Until
// then it must get the other.
func (n *node) awaitStatus(code string, status int) {
	n.t.Helper()
	eventually(n.t, fmt.Sprintf("%s answers %d", code, status), func() bool {
		r := n.visit(code)
		if r.status != 404 {
			r.is(302)
		}
		return r.status == status
	})
}

// redisKeys returns the keys on the servers that match a pattern.
func redisKeys(t *testing.T, pattern string, servers ...*servers.RedisServer) (keys []any) {
	t.Helper()
	for _, server := range servers {
		found, err := server.Do(t.Context(), "KEYS", pattern)
		must(t, err)
		keys = append(keys, found.([]any)...)
	}
	return keys
}

// awaitShared waits until the servers between them hold each of the links,
// whose codes must be generated or in ASCII.
func awaitShared(t *testing.T, links []link, servers ...*servers.RedisServer) {
	t.Helper()
	eventually(t, "Redis holds the links", func() bool {
		held := map[string]bool{}
		for _, key := range redisKeys(t, "*", servers...) {
			name := key.(string)
			held[name[strings.LastIndexByte(name, ':')+1:]] = true
		}
		return !slices.ContainsFunc(links, func(l link) bool { return !held[l.Code] && !held[strings.ToLower(l.Code)] })
	})
}
