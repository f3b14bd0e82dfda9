package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

func TestConcurrentCreatesAreDistinctAndRedirectAtOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	t.Run("with Redis", func(t *testing.T) {
		t.Parallel()
		createConcurrently(t, newCluster(t, servers.Postgres(t), "--redis", servers.Redis(t)).startTogether(3))
	})
	t.Run("with a replica that lags", func(t *testing.T) {
		t.Parallel()
		primary := servers.OwnPostgres(t)
		standby := servers.OwnStandby(t, primary, 2*time.Second)
		nodes := newCluster(t, primary.URL, "--replica", standby.URL).startTogether(3)
		// From then on the replica says "not found", rather than failing.
		awaitReplicated(t, standby, `SELECT count(*) > 0 FROM feed_head`)
		createConcurrently(t, nodes)
	})
}

// awaitReplicated waits until a query returns true on a standby.
func awaitReplicated(t *testing.T, standby *servers.PostgresServer, query string) {
	t.Helper()
	db := storageOn(t, standby.URL).open()
	eventually(t, "the replica has caught up", func() (holds bool) { return db.QueryRow(query).Scan(&holds) == nil && holds })
}

// createConcurrently has several writers on each node. Each makes links of its
// own, and races all the others for aliases.
func createConcurrently(t *testing.T, nodes []*node) {
	const writers, rounds = 9, 15
	steady := startVisits(nodes[0].admin.createMany(5), nodes...)
	type outcome struct {
		url     string
		created reply
		visits  []reply // made as soon as the link was
	}
	outcomes := make([][]outcome, writers)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range 2 * rounds {
				o := outcome{url: fmt.Sprintf("%s/%d/%d", target, w, i)}
				fields := object{"url": o.url}
				if i%2 == 1 {
					fields["alias"] = fmt.Sprint("Prize-", i)
				}
				// A request that fails leaves the status at noAnswer.
				o.created, _ = nodes[w%len(nodes)].admin.try("POST", "/api/links", fields)
				var l link
				if o.created.status == 201 && json.Unmarshal([]byte(o.created.body), &l) == nil {
					for _, n := range nodes {
						r, _ := n.visitor().try("GET", "/"+l.Code, nil)
						o.visits = append(o.visits, r)
					}
				}
				outcomes[w] = append(outcomes[w], o)
			}
		})
	}
	group.Wait()
	steady.stopExpecting(302)

	codes := map[string]bool{}
	for _, o := range slices.Concat(outcomes...) {
		if o.created.status == 409 {
			continue
		}
		code := decode[link](o.created.is(201)).Code
		if codes[code] {
			t.Errorf("the code %s was given twice", code)
		}
		codes[code] = true
		for _, r := range o.visits {
			r.leadsTo(o.url)
		}
	}
	equal(t, "the links made", len(codes), writers*rounds+rounds)
	equal(t, "the links stored", len(nodes[1].admin.codes("limit=1000")), len(codes)+5)
}

func TestChangesOnOneNodeReachTheOthers(t *testing.T) {
	t.Parallel()
	for name, redisFlags := range map[string]func(*testing.T) []string{
		"without Redis": func(*testing.T) []string { return nil },
		"with Pub/Sub":  func(t *testing.T) []string { return patientRedis(servers.Redis(t)) },
		"with a Redis that forbids Pub/Sub": func(t *testing.T) []string {
			redis := servers.OwnRedis(t, servers.RedisOptions{})
			_, err := redis.Do(t.Context(), "ACL", "SETUSER", "default", "-@pubsub")
			must(t, err)
			return patientRedis(redis.URL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := newCluster(t, servers.Postgres(t), redisFlags(t)...).startTogether(3)
			steady := startVisits(nodes[0].admin.createMany(5), nodes...)
			everywhere := func(status int) {
				t.Helper()
				for _, n := range nodes {
					n.awaitStatus("Sale", status)
					n.visit("SALE").is(status)
				}
			}
			everywhere(404)
			nodes[0].admin.create(object{"alias": "Sale"})
			everywhere(302)
			nodes[1].admin.edit("Sale", object{"disabled": true})
			everywhere(404)
			nodes[2].admin.edit("Sale", object{"disabled": false})
			everywhere(302)
			nodes[0].admin.edit("Sale", object{"url": target + "/new"})
			for _, n := range nodes {
				eventually(t, "the new target is in use", func() bool { return n.visit("Sale").is(302).header.Get("Location") == target+"/new" })
			}
			nodes[1].admin.delete(linkPath("Sale")).is(204)
			everywhere(404)

			key := nodes[0].admin.newKey("admin", "read")
			for _, n := range nodes {
				n.as(key.Key).get("/api/me").is(200)
			}
			nodes[2].admin.delete(keyPath(key.ID)).is(204)
			for _, n := range nodes {
				n.as(key.Key).get("/api/me").isProblem(401)
			}
			steady.stopExpecting(302)
		})
	}
}

func TestLaggingReplicaRevivesNothing(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	c := newCluster(t, primary.URL)
	writer := c.start()
	links := writer.admin.createMany(500)
	disabled, edited, deleted, untouched := links[0], links[1], links[2], links[3:]
	standby := servers.OwnStandby(t, primary, time.Hour)
	running := c.start("--replica", standby.URL)
	steady := startVisits(untouched[len(untouched)-5:], running)

	running.admin.edit(disabled.Code, object{"disabled": true})
	edited = running.admin.edit(edited.Code, object{"url": target + "/new"})
	running.admin.delete(linkPath(deleted.Code)).is(204)
	for _, n := range []*node{running, c.start("--replica", standby.URL)} {
		next := 0
		eventually(t, "the replica serves a link", func() bool {
			l := untouched[next%len(untouched)]
			next++
			n.visit(l.Code).leadsTo(l.URL)
			return n.lookups("replica") > 0
		})
		n.visit(disabled.Code).is(404)
		n.visit(edited.Code).leadsTo(edited.URL)
		n.visit(deleted.Code).is(404)
	}
	steady.stopExpecting(302)
}

func TestColdNodeFillsFromRedis(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{Password: "a-password", TLS: true})
	c := newCluster(t, servers.Postgres(t), append(patientRedis(redis.URL), "--redis-ca", redis.CAFile)...)
	writer := c.start()
	links, others := writer.admin.createMany(50), writer.admin.createMany(10)
	for _, alias := range []string{"plain", "Mixed-Case", "UPPER", "Docs/Setup"} {
		links = append(links, writer.admin.create(object{"alias": alias, "url": target + "/" + alias}))
	}
	awaitShared(t, slices.Concat(links, others), redis)
	expectFromRedis(c.start(), links)

	for i, l := range others {
		others[i] = writer.admin.edit(l.Code, object{"url": l.URL + "/edited"})
	}
	steady := startVisits(links, writer)
	cold := c.start()
	expectFromRedis(cold, links)
	cold.visitAll(others)
	equal(t, "database look-ups for the edited links", cold.lookups("database"), len(others))
	steady.stopExpecting(302)
}

// expectFromRedis visits links that the node has not cached, while it has no other traffic.
func expectFromRedis(n *node, links []link) {
	n.t.Helper()
	awaitRedis(true, n)
	redis, database := n.lookups("redis"), n.lookups("database")
	n.visitAll(links)
	equal(n.t, "look-ups that Redis answered", n.lookups("redis")-redis, len(links))
	equal(n.t, "look-ups that the database answered", n.lookups("database")-database, 0)
}

func TestRateLimitSpansTheNodesAndFallsBackToEach(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	nodes := newCluster(t, servers.Postgres(t), append(patientRedis(redis.URL), "--rate-limit", "4/h")...).startTogether(2)
	awaitRedis(true, nodes...)
	steady := startVisits(nodes[0].admin.createMany(2), nodes...)
	// allowed has a new user try more links than all the nodes together could allow.
	allowed := func(user string) []int {
		t.Helper()
		key, created := nodes[0].member(user).key, make([]int, len(nodes))
		for i := range 12 {
			if r := nodes[i%2].as(key).post("/api/links", object{"url": target}); r.status == 201 {
				created[i%2]++
			} else {
				r.isProblem(429, "4/h").asksToRetry()
			}
		}
		return created
	}
	equal(t, "links by node, with Redis", allowed("ana"), []int{2, 2})
	must(t, redis.Kill())
	equal(t, "links by node, without Redis", allowed("ben"), []int{4, 4})
	awaitRedis(false, nodes...)
	must(t, redis.Start(t.Context()))
	awaitRedis(true, nodes...)
	equal(t, "links by node, with Redis again", allowed("cai"), []int{2, 2})
	steady.stopExpecting(302)
}

func TestTwoInstallationsShareOneRedis(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	flags := append(patientRedis(redis.URL), "--rate-limit", "1/h")
	clusters := []cluster{newCluster(t, servers.Postgres(t), flags...), newCluster(t, servers.Postgres(t), flags...)}
	var links []link
	for i, c := range clusters { // the same user, alias and stamp, and a whole allowance each
		links = append(links, c.start().admin.create(object{"alias": "sale", "url": fmt.Sprint(target, i)}))
	}
	eventually(t, "Redis holds both links", func() bool { return len(redisKeys(t, "*:sale", redis)) == 2 })
	first, second := clusters[0].start(), clusters[1].start()
	expectFromRedis(first, links[:1])
	expectFromRedis(second, links[1:])

	steady := startVisits(links[1:], second)
	first.admin.edit("sale", object{"disabled": true})
	first.visit("sale").is(404)
	first.cli("cache", "flush").succeeds()
	expectFromRedis(clusters[1].start(), links[1:])
	steady.stopExpecting(302)
}
