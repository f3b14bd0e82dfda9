package e2e

import (
	"context"
	"crypto/rand"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestRedirectsOutlivePostgreSQL(t *testing.T) {
	t.Parallel()
	t.Run("stopped", func(t *testing.T) {
		t.Parallel()
		primary := servers.OwnPostgres(t)
		testPostgresOutage(t, primary, primary.Stop, func() error { return primary.Start(context.Background()) })
	})
	t.Run("hung", func(t *testing.T) {
		t.Parallel()
		primary := servers.OwnPostgres(t)
		testPostgresOutage(t, primary, primary.Hang, primary.Resume)
	})
}

// testPostgresOutage takes the primary down with fail and brings it back with repair.
// It checks three nodes: one with only its local cache, one with a replica and one with Redis.
func testPostgresOutage(t *testing.T, primary *servers.PostgresServer, fail, repair func() error) {
	standby := servers.OwnStandby(t, primary, 0)
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, primary.URL)
	alone := c.start()
	withReplica := c.start("--replica", standby.URL)
	withRedis := c.start(redisFlags(redis.URL)...)
	nodes := []*node{alone, withReplica, withRedis}
	awaitRedis(true, withRedis)
	cached := withRedis.admin.createMany(5)
	uncached := withRedis.admin.createMany(20)
	uncached = append(uncached, withRedis.admin.create(object{"alias": "Mixed-Case"}))
	awaitInRedis(t, uncached, redis)
	awaitReplicated(t, standby, `SELECT count(*) = 26 FROM links`)
	for _, n := range nodes {
		n.visitAll(cached)
	}
	traffic := startVisits(cached, nodes...)
	traffic.awaitMore(10)

	must(t, fail())
	// Each write may have to wait for a timeout, so they run concurrently with the visits.
	var writers sync.WaitGroup
	writes := make([]response, len(nodes))
	for i, n := range nodes {
		writers.Go(func() { writes[i], _ = n.admin.try("POST", "/api/links", object{"url": target}) })
	}
	unknown := startVisits([]link{{Code: "unknown"}}, nodes...)
	unreachable := startVisits(uncached, alone)
	withReplica.visitAll(uncached)
	withRedis.visitAll(uncached)
	alone.visit(uncached[0].Code).expect(503).expectRetryAfter()
	writers.Wait()
	for i, n := range nodes {
		equal(t, "the status of a write", writes[i].status, 503)
		n.visitor().get("/-/ready").expect(200)
		eventually(t, "clicks are held", func() bool { return n.metric("atajo_spool_bytes") > 0 })
	}
	writes[0].expectProblem(503).expectRetryAfter()
	unknown.stopExpecting(503)
	unreachable.stopExpecting(503)

	must(t, repair())
	for _, n := range nodes {
		n.awaitDatabase()
	}
	alone.visitAll(uncached)
	alone.admin.edit(uncached[0].Code, object{"disabled": true})
	for _, n := range nodes {
		n.awaitStatus(uncached[0].Code, 404)
	}
	answered := traffic.stopExpecting(302)
	for _, l := range cached {
		alone.admin.awaitClicks(l.Code, answered.redirects[l.Code]+len(nodes))
	}
}

// awaitDatabase waits until lookups and writes work again.
func (n *node) awaitDatabase() {
	n.t.Helper()
	eventually(n.t, "lookups work", func() bool { return n.visit(rand.Text()).status == 404 })
	eventually(n.t, "writes work", func() bool {
		return n.admin.post("/api/links", object{"url": target}).status == 201
	})
}

func TestSlowReplicaIsAwaitedWhileThePrimaryIsDown(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	standby := servers.OwnStandby(t, primary, 0)
	n := newCluster(t, primary.URL, "--replica", standby.URL).start()
	l := n.admin.create(nil)
	awaitReplicated(t, standby, `SELECT count(*) = 1 FROM links`)
	must(t, primary.Stop())

	// Make each new connection take a second, as it may with a distant or busy server.
	slow := newStorageOn(t, standby.URL)
	slow.exec(`ALTER SYSTEM SET post_auth_delay = 1`)
	slow.exec(`SELECT pg_reload_conf()`)
	eventually(t, "the replica serves the link", func() bool { return n.visit(l.Code).status == 302 })
}

func TestNodeStopsWhilePostgreSQLHangsAndKeepsItsClicks(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newCluster(t, primary.URL).start()
	links := n.admin.createMany(1)
	n.visitAll(links)
	must(t, primary.Hang())
	traffic := startVisits(links, n)
	traffic.awaitMore(20)
	answered := traffic.stopExpecting(302)
	n.stop()

	must(t, primary.Resume())
	n.start()
	n.admin.awaitClicks(links[0].Code, answered.statuses[302]+1)
}

func TestCachesAreTrustedOnlyUntilMaxStaleness(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	c := newCluster(t, primary.URL, "--redis", servers.Redis(t), "--replica", servers.OwnStandby(t, primary, 0).URL)
	strict := c.start("--max-staleness", "1s")
	lenient := c.start()
	links := strict.admin.createMany(1)
	strict.visitAll(links)
	lenient.visitAll(links)
	strictTraffic := startVisits(links, strict)
	lenientTraffic := startVisits(links, lenient)

	must(t, primary.Kill())
	eventually(t, "the caches are too old", func() bool { return strict.metric("atajo_feed_age_seconds") > 1 })
	strict.visit(links[0].Code).expect(503).expectRetryAfter()
	strict.visitor().get("/-/ready").expect(200)
	strictTraffic.awaitMore(10)

	must(t, primary.Start(t.Context()))
	eventually(t, "the link redirects again", func() bool { return strict.visit(links[0].Code).status == 302 })
	strictTraffic.awaitMore(10)
	equal(t, "the statuses", slices.Sorted(maps.Keys(strictTraffic.stop().statuses)), []int{302, 503})
	lenientTraffic.stopExpecting(302)
}

func TestRestoreAndFlushIssueNoCodeTwiceAndServeNoStaleLink(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, database, redisFlags(redis.URL)...)
	survivor := c.start()
	kept := survivor.admin.createMany(5)
	paused := survivor.admin.create(object{"alias": "paused", "disabled": true})
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, servers.Dump(t.Context(), database, backup))
	survivor.visitAll(kept)
	traffic := startVisits(kept, survivor)

	issued := map[string]bool{}
	issue := func(n *node) []link {
		t.Helper()
		links := n.admin.createMany(20)
		for _, l := range links {
			if issued[l.Code] {
				t.Errorf("the code %s was issued twice", l.Code)
			}
			issued[l.Code] = true
		}
		return links
	}
	// If no link changed after the backup, the surviving node learns of the restore
	// only from "cache flush". If one did, it also detects the restore by itself.
	for _, changed := range []bool{false, true} {
		newcomer := c.start() // It reserves a block of IDs that the backup does not know of.
		lost := slices.Concat(issue(newcomer), issue(survivor))
		if changed {
			newcomer.admin.edit(paused.Code, object{"disabled": false})
			survivor.awaitStatus(paused.Code, 302)
		}
		survivor.visitAll(lost)
		awaitInRedis(t, lost, redis)
		newcomer.stop()

		must(t, servers.Restore(t.Context(), database, backup))
		survivor.cli("cache", "flush").expectSuccess()
		eventually(t, "the survivor drops its caches", func() bool {
			return survivor.visit(lost[0].Code).status == 404
		})
		survivor.awaitDatabase()
		newcomer.start()
		for _, n := range []*node{newcomer, survivor} {
			for _, l := range append(lost, paused) {
				n.visit(l.Code).expect(404)
			}
			n.visitAll(kept)
			n.visitAll(issue(n))
		}
		newcomer.stop()
	}
	// After dropping its caches, a node may query the database while that is being replaced, and answer 503.
	for status := range traffic.stop().statuses {
		if status != 302 && status != 503 {
			t.Errorf("a link from the backup got %d", status)
		}
	}
}
