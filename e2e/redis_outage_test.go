package e2e

import (
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// redisPair is two nodes that use Redis, under background traffic. The traffic
// covers enough links that some visits miss the nodes' local caches.
type redisPair struct {
	cluster        cluster
	url            string
	longTimeout    *node // It waits for Redis as long as redisFlags allows.
	defaultTimeout *node // It has the default timeout for Redis.
	traffic        *visitLoad
}

func startRedisPair(t *testing.T, url string) redisPair {
	t.Helper()
	p := redisPair{cluster: newCluster(t, servers.Postgres(t)), url: url}
	p.longTimeout = p.startColdNode()
	p.defaultTimeout = p.cluster.start("--redis", url)
	p.awaitRedis(true)
	p.traffic = startVisits(p.longTimeout.admin.createMany(500), p.longTimeout, p.defaultTimeout)
	return p
}

// startColdNode starts one more node, whose local cache is empty.
func (p redisPair) startColdNode() *node { return p.cluster.start(redisFlags(p.url)...) }

func (p redisPair) awaitRedis(up bool) { awaitRedis(up, p.longTimeout, p.defaultTimeout) }

// expectWorking creates and disables links on each node, and expects the other node to see both changes.
func (p redisPair) expectWorking() {
	p.cluster.t.Helper()
	for _, nodes := range [][2]*node{{p.longTimeout, p.defaultTimeout}, {p.defaultTimeout, p.longTimeout}} {
		writer := nodes[0]
		reader := nodes[1]
		links := writer.admin.createMany(5)
		reader.visitAll(links)
		writer.admin.edit(links[0].Code, object{"disabled": true})
		reader.awaitStatus(links[0].Code, 404)
		reader.visitor().get("/-/ready").expect(200)
	}
	p.traffic.awaitMore(10)
}

// createInRedis creates links, and waits until the servers have cached them.
func (p redisPair) createInRedis(count int, servers ...*servers.RedisServer) []link {
	p.cluster.t.Helper()
	links := p.longTimeout.admin.createMany(count)
	awaitInRedis(p.cluster.t, links, servers...)
	return links
}

// disable disables links. Their entries in Redis stay stale until somebody visits them.
func (p redisPair) disable(links []link) {
	p.cluster.t.Helper()
	for _, l := range links {
		p.longTimeout.admin.edit(l.Code, object{"disabled": true})
	}
}

// expectNoStaleLinks takes links that are cached in Redis: two that have since been
// disabled, and others that have not changed. The first visit to a disabled link
// corrects its entry, so the cold node and the warm one are each tested with their own.
func (p redisPair) expectNoStaleLinks(disabled, untouched []link) {
	p.cluster.t.Helper()
	cold := p.startColdNode()
	expectFromRedis(cold, untouched)
	cold.visit(disabled[0].Code).expect(404)
	p.longTimeout.visit(disabled[1].Code).expect(404)
	for _, l := range disabled {
		p.defaultTimeout.visit(l.Code).expect(404)
	}
}

func TestNodesSurviveRedisHangingAndRestartingWithOldData(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	p := startRedisPair(t, redis.URL)
	old := p.createInRedis(10, redis)
	must(t, redis.Save(t.Context()))

	must(t, redis.Hang())
	p.expectWorking()
	p.awaitRedis(false)
	must(t, redis.Resume())
	p.awaitRedis(true)
	p.createInRedis(1, redis)

	p.disable(old[:1])
	// This visit corrects the entry, but Redis loses the correction when it is killed.
	p.longTimeout.visit(old[0].Code).expect(404)
	must(t, redis.Kill())
	p.disable(old[1:2])
	p.expectWorking()
	p.awaitRedis(false)

	must(t, redis.Start(t.Context()))
	p.awaitRedis(true)
	awaitInRedis(t, old, redis)
	p.expectNoStaleLinks(old[:2], old[2:])
	p.expectWorking()
	p.traffic.stopExpecting(302)
}

func TestNodesSurviveLosingOneAndThenAllRedisClusterMasters(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedisCluster(t)
	p := startRedisPair(t, redis.URL+"&cluster=true")
	old := p.createInRedis(30, redis.Nodes...)
	for _, server := range redis.Nodes {
		must(t, server.Save(t.Context()))
	}

	must(t, redis.Nodes[0].Hang())
	p.expectWorking()
	must(t, redis.Kill())
	p.disable(old[:2])
	p.expectWorking()
	p.awaitRedis(false)

	must(t, redis.Start(t.Context()))
	p.awaitRedis(true)
	p.expectNoStaleLinks(old[:2], old[2:])
	p.awaitRedisWrites(redis.Nodes...)
	p.traffic.stopExpecting(302)
}

// awaitRedisWrites waits until new links from each node reach the servers again.
func (p redisPair) awaitRedisWrites(servers ...*servers.RedisServer) {
	t := p.cluster.t
	t.Helper()
	for _, n := range []*node{p.longTimeout, p.defaultTimeout} {
		var made []link
		eventually(t, "a new link reaches Redis", func() bool {
			made = append(made, n.admin.create(nil))
			return slices.ContainsFunc(made, func(l link) bool {
				return len(redisKeys(t, "*:"+l.Code, servers...)) > 0
			})
		})
	}
}

func TestNodesSurviveARedisSentinelFailover(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedisSentinel(t)
	p := startRedisPair(t, redis.URL)
	old := p.createInRedis(10, redis.Master)
	awaitInRedis(t, old, redis.Replica)

	must(t, redis.Master.Kill())
	p.disable(old[:2])
	p.expectWorking()
	must(t, redis.AwaitFailover(t.Context()))
	p.awaitRedisWrites(redis.Replica)
	p.expectNoStaleLinks(old[:2], old[2:])
	p.expectWorking()
	p.traffic.stopExpecting(302)
}

func TestNodeStartsWithoutRedisAndUsesItLater(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, servers.Postgres(t), redisFlags(redis.URL)...)
	must(t, redis.Hang())
	whileHung := c.start("--redis-patience", "10ms")
	must(t, redis.Kill())
	nodes := []*node{whileHung, c.start()}
	for _, n := range nodes {
		n.visitor().get("/-/ready").expect(200)
		equal(t, "atajo_redis_up", n.metric("atajo_redis_up"), 0)
	}
	traffic := startVisits(whileHung.admin.createMany(20), nodes...)
	traffic.awaitMore(20)

	must(t, redis.Start(t.Context()))
	awaitRedis(true, nodes...)
	awaitInRedis(t, nodes[1].admin.createMany(5), redis)
	eventually(t, "both nodes have subscribed", func() bool {
		clients, err := redis.Do(t.Context(), "CLIENT", "LIST", "TYPE", "pubsub")
		must(t, err)
		return strings.Count(clients.(string), "\n") == len(nodes)
	})
	traffic.stopExpecting(302)
}
