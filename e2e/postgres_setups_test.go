package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func TestStandbyBehindThePrimarysAddressIsAnOutage(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	proxy := servers.OwnProxy(t, primary.URL)
	pooler := servers.OwnPooler(t, proxy.URL)
	direct := newCluster(t, proxy.URL, redisFlags(servers.Redis(t))...).start()
	pooled := newCluster(t, pooler.URL).start()
	nodes := []*node{direct, pooled}
	cached := direct.admin.createMany(1)
	deleted := direct.admin.create(nil).Code
	edited := direct.admin.create(nil).Code
	revoked := direct.admin.newKey("admin", "read")

	// The standby gets none of the later changes.
	standby := servers.OwnStandby(t, primary, time.Hour)
	created := direct.admin.create(nil).Code
	direct.admin.delete(linkPath(deleted)).expect(204)
	direct.admin.edit(edited, object{"url": "https://example.com/new"})
	direct.admin.delete(keyPath(revoked.ID)).expect(204)
	for _, n := range nodes {
		n.admin.create(object{"alias": rand.Text()}) // This makes the node catch up.
		n.visitAll(cached)
	}
	epoch := func() (epoch string) {
		must(t, newStorageOn(t, primary.URL).openDB().QueryRow(`SELECT epoch FROM feed_head`).Scan(&epoch))
		return epoch
	}
	firstEpoch := epoch()
	// The nodes may have cached the links that they have created or edited.
	stranger := newCluster(t, proxy.URL).start()

	proxy.MoveTo(standby.Addr)
	proxy.Disconnect()
	for _, n := range append(nodes, stranger) {
		eventually(t, "the node misses the feed", func() bool { return n.metric("atajo_feed_age_seconds") > 0.5 })
	}
	for range 3 {
		for _, n := range []*node{pooled, stranger} {
			for _, code := range []string{created, deleted, edited} {
				n.visit(code).expect(503)
			}
			n.withKey(revoked.Key).get("/api/me").expect(503)
			n.admin.get(linkPath(created)).expect(503)
			n.admin.post("/api/links", object{"url": target}).expect(503)
		}
	}
	direct.visitAll(cached)
	pooled.visitAll(cached)
	for _, url := range []string{proxy.URL, pooler.URL} {
		newNode(newStorageOn(t, url)).launch().expectFailure("is a standby", "--replica")
	}

	// The proxy leaves the connections to the standby open, and so would the pooler.
	proxy.MoveTo(primary.Addr)
	for _, n := range append(nodes, stranger) {
		n.awaitDatabase()
		n.visit(created).expect(302)
		n.visit(deleted).expect(404)
		n.visit(edited).expectRedirect("https://example.com/new")
		n.withKey(revoked.Key).get("/api/me").expect(401)
	}
	equal(t, "the epoch", epoch(), firstEpoch)

	must(t, primary.Kill())
	proxy.MoveTo(standby.Addr)
	newStorageOn(t, standby.URL).exec(`SELECT pg_promote()`)
	direct.awaitDatabase()
}

func TestReadOnlyPrimaryServesAllButWrites(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := newCluster(t, database).start()
	links := n.admin.createMany(2)
	n.stop()

	must(t, servers.SetDefaults(t.Context(), database, "default_transaction_read_only = on"))
	for _, url := range []string{database + "&target_session_attrs=read-write", servers.OwnPooler(t, database).URL} {
		n.start("--database", url)
		n.visitAll(links)
		n.visit("unknown").expect(404)
		n.admin.getLink(links[0].Code)
		n.admin.post("/api/links", object{"url": target}).expectProblem(503)
		n.admin.patch(linkPath(links[0].Code), object{"title": "New"}).expectProblem(503)
		n.admin.get("/api/clicks/export").expect(200)
		contains(t, "the export", n.admin.get("/api/export").expect(200).body, links[0].Code)
		n.findInOutput(`(missing from the audit log \(links.exported)`)
		n.kill()
	}
	export := n.cli("export")
	contains(t, "the command's export", export.expectSuccess(), links[0].Code)
	contains(t, "its warning", export.stderr.String(), "missing from the audit log")
}

func TestAcknowledgedLinksSurviveACrashOfAServerWithUnsafeDefaults(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t,
		"synchronous_commit=off", "wal_writer_delay=10s", "default_transaction_isolation=repeatable read")
	n := newCluster(t, primary.URL).start()
	var editors sync.WaitGroup
	for _, l := range n.admin.createMany(10) {
		editors.Go(func() {
			r, _ := n.admin.try("PATCH", linkPath(l.Code), object{"title": "New"})
			equal(t, "the status of a concurrent edit", r.status, 200)
		})
	}
	editors.Wait()

	last := n.admin.create(nil)
	must(t, primary.Kill())
	must(t, primary.Start(t.Context()))
	n.awaitDatabase()
	n.admin.getLink(last.Code)
}

func TestNodesAndCommandsWorkThroughASmallPooler(t *testing.T) {
	t.Parallel()
	pooler := servers.OwnPooler(t, dbtest.UnusualPostgres(t), "default_pool_size=2")
	nodes := newCluster(t, pooler.URL, "--partitions", "2").startNodes(3)
	var links []link
	for _, n := range nodes {
		links = append(links, n.admin.createMany(5)...)
		links = append(links, n.admin.create(object{"title": "Año 短", "tags": []string{"print"}, "maxClicks": 100}))
	}
	for _, n := range nodes {
		n.visitAll(links)
	}
	n := nodes[0]
	n.admin.awaitClicks(links[0].Code, len(nodes))
	equal(t, "the links that a search finds", len(n.admin.listCodes("q=A%C3%91O")), len(nodes))
	nodes[1].admin.edit(links[0].Code, object{"disabled": true})
	n.awaitStatus(links[0].Code, 404)

	file := filepath.Join(t.TempDir(), "links.csv")
	must(t, os.WriteFile(file, []byte("code,url\nimported,"+target+"\n"), 0o600))
	for _, command := range [][]string{
		{"import", "--dry-run", file}, {"import", file}, {"links", "list"}, {"keys", "create"},
		{"block", "add", "bad.example"}, {"cache", "flush"}, {"migrate"},
	} {
		n.cli(command...).expectSuccess()
	}
	contains(t, "the export", n.cli("export").expectSuccess(), "imported", "Año 短")

	n.restart("--database-connections", "10")
	connections := 0.0
	for name, value := range n.metrics() {
		if strings.HasPrefix(name, "atajo_database_pool_max_connections") {
			connections += value
		}
	}
	equal(t, "the size of all pools", connections, 10)

	must(t, pooler.Kill())
	must(t, pooler.Start(t.Context()))
	n.awaitDatabase()
	n.visit("imported").expect(302)
}

func TestCopyWorksThroughAPoolerWithOneSession(t *testing.T) {
	t.Parallel()
	pooler := servers.OwnPooler(t, dbtest.UnusualPostgres(t), "default_pool_size=1")
	n := startNode(t)
	links := n.admin.createMany(20)
	n.stop()
	n.cli("copy", "--to", pooler.URL, "--partitions", "2").expectSuccess()
	n.start("--database", pooler.URL)
	n.visitAll(links)
}
