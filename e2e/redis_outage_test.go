package e2e

import (
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// redisPair is two nodes under traffic, part of which is for links that they
// have not cached.
type redisPair struct {
	cluster        cluster
	url            string
	patient, hasty *node // hasty waits for Redis no longer than is usual
	steady         *visits
}

func startRedisPair(t *testing.T, url string) redisPair {
	t.Helper()
	p := redisPair{cluster: newCluster(t, servers.Postgres(t)), url: url}
	p.patient, p.hasty = p.coldNode(), p.cluster.start("--redis", url)
	p.await(true)
	p.steady = startVisits(p.patient.admin.createMany(500), p.patient, p.hasty)
	return p
}

func (p redisPair) coldNode() *node { return p.cluster.start(patientRedis(p.url)...) }

func (p redisPair) await(up bool) { awaitRedis(up, p.patient, p.hasty) }

// expectService creates, visits and disables links, each seen from the other node.
func (p redisPair) expectService() {
	p.cluster.t.Helper()
	for _, nodes := range [][2]*node{{p.patient, p.hasty}, {p.hasty, p.patient}} {
		writer, reader := nodes[0], nodes[1]
		links := writer.admin.createMany(5)
		reader.visitAll(links)
		writer.admin.edit(links[0].Code, object{"disabled": true})
		reader.awaitStatus(links[0].Code, 404)
		reader.visitor().get("/-/ready").is(200)
	}
	p.steady.awaitMore(10)
}

// share makes links, and waits until the servers hold them.
func (p redisPair) share(count int, servers ...*servers.RedisServer) []link {
	p.cluster.t.Helper()
	links := p.patient.admin.createMany(count)
	awaitShared(p.cluster.t, links, servers...)
	return links
}

// disable leaves the links as they are in Redis, since nobody visits them.
func (p redisPair) disable(links []link) {
	p.cluster.t.Helper()
	for _, l := range links {
		p.patient.admin.edit(l.Code, object{"disabled": true})
	}
}

// expectNoRevival takes links that Redis holds: two that are since disabled,
// and others. A node's first visit corrects Redis, so each node has its own.
func (p redisPair) expectNoRevival(disabled, untouched []link) {
	p.cluster.t.Helper()
	cold := p.coldNode()
	expectFromRedis(cold, untouched)
	cold.visit(disabled[0].Code).is(404)
	p.patient.visit(disabled[1].Code).is(404)
	for _, l := range disabled {
		p.hasty.visit(l.Code).is(404)
	}
}

func TestRedisKilledHungAndBackWithOldData(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	p := startRedisPair(t, redis.URL)
	old := p.share(10, redis)
	must(t, redis.Save(t.Context()))

	must(t, redis.Hang())
	p.expectService()
	p.await(false)
	must(t, redis.Resume())
	p.await(true)
	p.share(1, redis)

	p.disable(old[:1])
	p.patient.visit(old[0].Code).is(404) // a correction that Redis will forget
	must(t, redis.Kill())
	p.disable(old[1:2])
	p.expectService()
	p.await(false)

	must(t, redis.Start(t.Context()))
	p.await(true)
	awaitShared(t, old, redis)
	p.expectNoRevival(old[:2], old[2:])
	p.expectService()
	p.steady.stopExpecting(302)
}

func TestRedisClusterLosesAMasterAndThenAll(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedisCluster(t)
	p := startRedisPair(t, redis.URL+"&cluster=true")
	old := p.share(30, redis.Nodes...)
	for _, server := range redis.Nodes {
		must(t, server.Save(t.Context()))
	}

	must(t, redis.Nodes[0].Hang())
	p.expectService()
	must(t, redis.Kill())
	p.disable(old[:2])
	p.expectService()
	p.await(false)

	must(t, redis.Start(t.Context()))
	p.await(true)
	p.expectNoRevival(old[:2], old[2:])
	p.awaitSharing(redis.Nodes...)
	p.steady.stopExpecting(302)
}

// awaitSharing waits until new links of each node reach the servers again.
func (p redisPair) awaitSharing(servers ...*servers.RedisServer) {
	t := p.cluster.t
	t.Helper()
	for _, n := range []*node{p.patient, p.hasty} {
		var made []link
		eventually(t, "a new link reaches Redis", func() bool {
			made = append(made, n.admin.create(nil))
			return slices.ContainsFunc(made, func(l link) bool { return len(redisKeys(t, "*:"+l.Code, servers...)) > 0 })
		})
	}
}

func TestRedisSentinelFailover(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedisSentinel(t)
	p := startRedisPair(t, redis.URL)
	old := p.share(10, redis.Master)
	awaitShared(t, old, redis.Replica)

	must(t, redis.Master.Kill())
	p.disable(old[:2])
	p.expectService()
	must(t, redis.AwaitFailover(t.Context()))
	p.awaitSharing(redis.Replica)
	p.expectNoRevival(old[:2], old[2:])
	p.expectService()
	p.steady.stopExpecting(302)
}

func TestNodeStartsWithoutRedisAndUsesItLater(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, servers.Postgres(t), patientRedis(redis.URL)...)
	must(t, redis.Hang())
	whileHung := c.start("--redis-patience", "10ms")
	must(t, redis.Kill())
	nodes := []*node{whileHung, c.start()}
	for _, n := range nodes {
		n.visitor().get("/-/ready").is(200)
		equal(t, "atajo_redis_up", n.metric("atajo_redis_up"), 0)
	}
	steady := startVisits(whileHung.admin.createMany(20), nodes...)
	steady.awaitMore(20)

	must(t, redis.Start(t.Context()))
	awaitRedis(true, nodes...)
	awaitShared(t, nodes[1].admin.createMany(5), redis)
	eventually(t, "both nodes have subscribed", func() bool {
		clients, err := redis.Do(t.Context(), "CLIENT", "LIST", "TYPE", "pubsub")
		must(t, err)
		return strings.Count(clients.(string), "\n") == len(nodes)
	})
	steady.stopExpecting(302)
}
