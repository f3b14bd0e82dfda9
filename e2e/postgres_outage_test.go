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
		outlivePostgres(t, primary, primary.Stop, func() error { return primary.Start(context.Background()) })
	})
	t.Run("hung", func(t *testing.T) {
		t.Parallel()
		primary := servers.OwnPostgres(t)
		outlivePostgres(t, primary, primary.Hang, primary.Resume)
	})
}

func outlivePostgres(t *testing.T, primary *servers.PostgresServer, fail, mend func() error) {
	standby, redis := servers.OwnStandby(t, primary, 0), servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, primary.URL)
	alone, withReplica, withRedis := c.start(), c.start("--replica", standby.URL), c.start(patientRedis(redis.URL)...)
	nodes := []*node{alone, withReplica, withRedis}
	awaitRedis(true, withRedis)
	cached, uncached := withRedis.admin.createMany(5), withRedis.admin.createMany(20)
	uncached = append(uncached, withRedis.admin.create(object{"alias": "Mixed-Case"}))
	awaitShared(t, uncached, redis)
	awaitReplicated(t, standby, `SELECT count(*) = 26 FROM links`)
	for _, n := range nodes {
		n.visitAll(cached)
	}
	steady := startVisits(cached, nodes...)
	steady.awaitMore(10)

	must(t, fail())
	// Each of these may have to wait out a deadline, so they wait together.
	var refused sync.WaitGroup
	writes := make([]reply, len(nodes))
	for i, n := range nodes {
		refused.Go(func() { writes[i], _ = n.admin.try("POST", "/api/links", object{"url": target}) })
	}
	unknown := startVisits([]link{{Code: "unknown"}}, nodes...)
	unreachable := startVisits(uncached, alone)
	withReplica.visitAll(uncached)
	withRedis.visitAll(uncached)
	alone.visit(uncached[0].Code).is(503).asksToRetry()
	refused.Wait()
	for i, n := range nodes {
		equal(t, "the status of a write", writes[i].status, 503)
		n.visitor().get("/-/ready").is(200)
		eventually(t, "clicks are held", func() bool { return n.metric("atajo_spool_bytes") > 0 })
	}
	writes[0].isProblem(503).asksToRetry()
	unknown.stopExpecting(503)
	unreachable.stopExpecting(503)

	must(t, mend())
	for _, n := range nodes {
		n.awaitDatabase()
	}
	alone.visitAll(uncached)
	alone.admin.edit(uncached[0].Code, object{"disabled": true})
	for _, n := range nodes {
		n.awaitStatus(uncached[0].Code, 404)
	}
	answered := steady.stopExpecting(302)
	for _, l := range cached {
		alone.admin.awaitClicks(l.Code, answered.redirects[l.Code]+len(nodes))
	}
}

// awaitDatabase waits until look-ups and writes work again.
func (n *node) awaitDatabase() {
	n.t.Helper()
	eventually(n.t, "look-ups work", func() bool { return n.visit(rand.Text()).status == 404 })
	eventually(n.t, "writes work", func() bool { return n.admin.post("/api/links", object{"url": target}).status == 201 })
}

func TestSlowReplicaIsAwaitedWhileThePrimaryIsDown(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	standby := servers.OwnStandby(t, primary, 0)
	n := newCluster(t, primary.URL, "--replica", standby.URL).start()
	l := n.admin.create(nil)
	awaitReplicated(t, standby, `SELECT count(*) = 1 FROM links`)
	must(t, primary.Stop())

	// Each new connection now takes a second, as a distant or busy server's may.
	slow := storageOn(t, standby.URL)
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
	steady := startVisits(links, n)
	steady.awaitMore(20)
	answered := steady.stopExpecting(302)
	n.stop()

	must(t, primary.Resume())
	n.start()
	n.admin.awaitClicks(links[0].Code, answered.statuses[302]+1)
}

func TestCachesAreBelievedOnlyUntilMaxStaleness(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	c := newCluster(t, primary.URL, "--redis", servers.Redis(t), "--replica", servers.OwnStandby(t, primary, 0).URL)
	strict, lenient := c.start("--max-staleness", "1s"), c.start()
	links := strict.admin.createMany(1)
	strict.visitAll(links)
	lenient.visitAll(links)
	doubted, believed := startVisits(links, strict), startVisits(links, lenient)

	must(t, primary.Kill())
	eventually(t, "the caches are too old", func() bool { return strict.metric("atajo_feed_age_seconds") > 1 })
	strict.visit(links[0].Code).is(503).asksToRetry()
	strict.visitor().get("/-/ready").is(200)
	doubted.awaitMore(10)

	must(t, primary.Start(t.Context()))
	eventually(t, "the link redirects again", func() bool { return strict.visit(links[0].Code).status == 302 })
	doubted.awaitMore(10)
	equal(t, "the statuses", slices.Sorted(maps.Keys(doubted.stop().statuses)), []int{302, 503})
	believed.stopExpecting(302)
}

func TestRestoreAndFlushIssueNoCodeTwiceAndReviveNothing(t *testing.T) {
	t.Parallel()
	database, redis := servers.Postgres(t), servers.OwnRedis(t, servers.RedisOptions{})
	c := newCluster(t, database, patientRedis(redis.URL)...)
	survivor := c.start()
	kept := survivor.admin.createMany(5)
	paused := survivor.admin.create(object{"alias": "paused", "disabled": true})
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, servers.Dump(t.Context(), database, backup))
	survivor.visitAll(kept)
	steady := startVisits(kept, survivor)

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
	// Without a change after the backup, only the flush tells of the restore.
	// With one, the survivor finds out by itself as well.
	for _, changed := range []bool{false, true} {
		newcomer := c.start() // its block of IDs is newer than the backup
		lost := slices.Concat(issue(newcomer), issue(survivor))
		if changed {
			newcomer.admin.edit(paused.Code, object{"disabled": false})
			survivor.awaitStatus(paused.Code, 302)
		}
		survivor.visitAll(lost)
		awaitShared(t, lost, redis)
		newcomer.stop()

		must(t, servers.Restore(t.Context(), database, backup))
		survivor.cli("cache", "flush").succeeds()
		eventually(t, "the survivor drops its caches", func() bool { return survivor.visit(lost[0].Code).status == 404 })
		survivor.awaitDatabase()
		newcomer.start()
		for _, n := range []*node{newcomer, survivor} {
			for _, l := range append(lost, paused) {
				n.visit(l.Code).is(404)
			}
			n.visitAll(kept)
			n.visitAll(issue(n))
		}
		newcomer.stop()
	}
	// A node that has dropped its caches may meet the database while it is being replaced.
	for status := range steady.stop().statuses {
		if status != 302 && status != 503 {
			t.Errorf("a link from the backup got %d", status)
		}
	}
}
