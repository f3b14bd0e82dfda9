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
		createConcurrently(t, newCluster(t, servers.Postgres(t), "--redis", servers.Redis(t)).startNodes(3))
	})
	t.Run("with a replica that lags", func(t *testing.T) {
		t.Parallel()
		primary := servers.OwnPostgres(t)
		standby := servers.OwnStandby(t, primary, 2*time.Second)
		nodes := newCluster(t, primary.URL, "--replica", standby.URL).startNodes(3)
		// Once the replica has the schema, it answers "not found" for a new link instead of failing.
		awaitReplicated(t, standby, `SELECT count(*) > 0 FROM feed_state`)
		createConcurrently(t, nodes)
	})
}

// awaitReplicated waits until a query returns true on a standby.
func awaitReplicated(t *testing.T, standby *servers.PostgresServer, query string) {
	t.Helper()
	db := newStorageOn(t, standby.URL).openDB()
	eventually(t, "the replica has caught up", func() bool {
		var holds bool
		err := db.QueryRow(query).Scan(&holds)
		return err == nil && holds
	})
}

// createOutcome is the result of one request to create a link.
type createOutcome struct {
	url     string
	created response
	visits  []response // One from each node, made as soon as the link was created.
}

// createAndVisit creates a link on one node and, if that succeeds, visits it on all
// nodes at once. It never fails the test, so any goroutine may call it: a request
// that fails leaves its status at noResponse.
func createAndVisit(writer *node, nodes []*node, fields object) createOutcome {
	outcome := createOutcome{url: fields["url"].(string)}
	outcome.created, _ = writer.admin.try("POST", "/api/links", fields)
	var l link
	if outcome.created.status != 201 || json.Unmarshal([]byte(outcome.created.body), &l) != nil {
		return outcome
	}
	for _, n := range nodes {
		r, _ := n.visitor().try("GET", "/"+l.Code, nil)
		outcome.visits = append(outcome.visits, r)
	}
	return outcome
}

// createConcurrently runs several writers on each node. In each round a writer
// creates a link with a generated code, and races all the others for one alias.
func createConcurrently(t *testing.T, nodes []*node) {
	const (
		writers         = 9
		rounds          = 15
		backgroundLinks = 5
	)
	traffic := startVisits(nodes[0].admin.createMany(backgroundLinks), nodes...)
	outcomes := make([][]createOutcome, writers)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range 2 * rounds {
				fields := object{"url": fmt.Sprintf("%s/%d/%d", target, w, i)}
				if i%2 == 1 {
					fields["alias"] = fmt.Sprint("Prize-", i)
				}
				outcomes[w] = append(outcomes[w], createAndVisit(nodes[w%len(nodes)], nodes, fields))
			}
		})
	}
	group.Wait()
	traffic.stopExpecting(302)

	codes := map[string]bool{}
	for _, o := range slices.Concat(outcomes...) {
		if o.created.status == 409 {
			continue
		}
		code := decode[link](o.created.expect(201)).Code
		if codes[code] {
			t.Errorf("the code %s was given twice", code)
		}
		codes[code] = true
		for _, r := range o.visits {
			r.expectRedirect(o.url)
		}
	}
	equal(t, "the links made", len(codes), writers*rounds+rounds)
	equal(t, "the links stored", len(nodes[1].admin.listCodes("limit=1000")), len(codes)+backgroundLinks)
}

func TestChangesOnOneNodeReachTheOthers(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*testing.T) []string{
		"without Redis": func(*testing.T) []string { return nil },
		"with Pub/Sub":  func(t *testing.T) []string { return redisFlags(servers.Redis(t)) },
		"with a Redis that forbids Pub/Sub": func(t *testing.T) []string {
			redis := servers.OwnRedis(t, servers.RedisOptions{})
			_, err := redis.Do(t.Context(), "ACL", "SETUSER", "default", "-@pubsub")
			must(t, err)
			return redisFlags(redis.URL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := newCluster(t, servers.Postgres(t), flags(t)...).startNodes(3)
			traffic := startVisits(nodes[0].admin.createMany(5), nodes...)
			expectEverywhere := func(status int) {
				t.Helper()
				for _, n := range nodes {
					n.awaitStatus("Sale", status)
					n.visit("SALE").expect(status)
				}
			}
			expectEverywhere(404)
			nodes[0].admin.create(object{"alias": "Sale"})
			expectEverywhere(302)
			nodes[1].admin.edit("Sale", object{"disabled": true})
			expectEverywhere(404)
			nodes[2].admin.edit("Sale", object{"disabled": false})
			expectEverywhere(302)
			nodes[0].admin.edit("Sale", object{"url": target + "/new"})
			for _, n := range nodes {
				eventually(t, "the new target is in use", func() bool {
					return n.visit("Sale").expect(302).header.Get("Location") == target+"/new"
				})
			}
			nodes[1].admin.delete(linkPath("Sale")).expect(204)
			expectEverywhere(404)

			key := nodes[0].admin.newKey("admin", "read")
			for _, n := range nodes {
				n.withKey(key.Key).get("/api/me").expect(200)
			}
			nodes[2].admin.delete(keyPath(key.ID)).expect(204)
			for _, n := range nodes {
				n.withKey(key.Key).get("/api/me").expectProblem(401)
			}
			traffic.stopExpecting(302)
		})
	}
}

func TestLaggingReplicaServesNoStaleLink(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	c := newCluster(t, primary.URL)
	writer := c.start()
	links := writer.admin.createMany(500)
	disabled := links[0]
	edited := links[1]
	deleted := links[2]
	untouched := links[3:]
	standby := servers.OwnStandby(t, primary, time.Hour)
	running := c.start("--replica", standby.URL)
	traffic := startVisits(untouched[len(untouched)-5:], running)

	running.admin.edit(disabled.Code, object{"disabled": true})
	edited = running.admin.edit(edited.Code, object{"url": target + "/new"})
	running.admin.delete(linkPath(deleted.Code)).expect(204)
	for _, n := range []*node{running, c.start("--replica", standby.URL)} {
		next := 0
		eventually(t, "the replica serves a link", func() bool {
			l := untouched[next%len(untouched)]
			next++
			n.visit(l.Code).expectRedirect(l.URL)
			return n.lookups("replica") > 0
		})
		n.visit(disabled.Code).expect(404)
		n.visit(edited.Code).expectRedirect(edited.URL)
		n.visit(deleted.Code).expect(404)
	}
	traffic.stopExpecting(302)
}

func TestColdNodeFillsFromRedis(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{Password: "a-password", TLS: true})
	c := newCluster(t, servers.Postgres(t), append(redisFlags(redis.URL), "--redis-ca", redis.CAFile)...)
	writer := c.start()
	links := writer.admin.createMany(50)
	others := writer.admin.createMany(10)
	for _, alias := range []string{"plain", "Mixed-Case", "UPPER", "Docs/Setup"} {
		links = append(links, writer.admin.create(object{"alias": alias, "url": target + "/" + alias}))
	}
	awaitInRedis(t, slices.Concat(links, others), redis)
	expectFromRedis(c.start(), links)

	for i, l := range others {
		others[i] = writer.admin.edit(l.Code, object{"url": l.URL + "/edited"})
	}
	traffic := startVisits(links, writer)
	cold := c.start()
	expectFromRedis(cold, links)
	cold.visitAll(others)
	equal(t, "database lookups for the edited links", cold.lookups("database"), len(others))
	traffic.stopExpecting(302)
}

func TestRateLimitIsSharedThroughRedisAndPerNodeWithoutIt(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	nodes := newCluster(t, servers.Postgres(t), append(redisFlags(redis.URL), "--rate-limit", "4/h")...).startNodes(2)
	awaitRedis(true, nodes...)
	traffic := startVisits(nodes[0].admin.createMany(2), nodes...)
	// allowed creates a user who tries to create more links than all the nodes together
	// could allow. It returns how many each node accepted.
	allowed := func(user string) []int {
		t.Helper()
		key := nodes[0].newMember(user).key
		created := make([]int, len(nodes))
		for i := range 12 {
			r := nodes[i%2].withKey(key).post("/api/links", object{"url": target})
			if r.status == 201 {
				created[i%2]++
			} else {
				r.expectProblem(429, "4/h").expectRetryAfter()
			}
		}
		return created
	}
	equal(t, "links by node, with Redis", allowed("ana"), []int{2, 2})
	key := nodes[0].newMember("dan").key
	for i, want := range []string{"3", "2", "1", "0", "0"} {
		r := nodes[i%2].withKey(key).post("/api/links", object{"url": target})
		equal(t, "the links that remain over both nodes", r.header.Get("X-RateLimit-Remaining"), want)
	}
	must(t, redis.Kill())
	equal(t, "links by node, without Redis", allowed("ben"), []int{4, 4})
	awaitRedis(false, nodes...)
	must(t, redis.Start(t.Context()))
	awaitRedis(true, nodes...)
	equal(t, "links by node, with Redis again", allowed("cai"), []int{2, 2})
	traffic.stopExpecting(302)
}

func TestTwoInstallationsShareOneRedis(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	flags := append(redisFlags(redis.URL), "--rate-limit", "1/h")
	clusters := []cluster{newCluster(t, servers.Postgres(t), flags...), newCluster(t, servers.Postgres(t), flags...)}
	var links []link
	// Both links have the same user, alias and version, and each uses up its installation's rate limit.
	for i, c := range clusters {
		links = append(links, c.start().admin.create(object{"alias": "sale", "url": fmt.Sprint(target, i)}))
	}
	eventually(t, "Redis holds both links", func() bool { return len(redisKeys(t, "*:sale", redis)) == 2 })
	first := clusters[0].start()
	second := clusters[1].start()
	expectFromRedis(first, links[:1])
	expectFromRedis(second, links[1:])

	traffic := startVisits(links[1:], second)
	first.admin.edit("sale", object{"disabled": true})
	first.visit("sale").expect(404)
	first.cli("cache", "flush").expectSuccess()
	expectFromRedis(clusters[1].start(), links[1:])
	traffic.stopExpecting(302)
}
