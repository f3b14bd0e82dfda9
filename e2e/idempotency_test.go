package e2e

import (
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestConcurrentRetriesOnTwoNodesCreateOnce(t *testing.T) {
	t.Parallel()
	const retries, batchSize = 50, 20
	// The limit has room for one batch, so a retry that was charged or checked would be refused.
	flags := slices.Concat(redisFlags(servers.Redis(t)), []string{"--rate-limit", "25/h"})
	nodes := newCluster(t, servers.Postgres(t)).startNodes(2, flags...)
	awaitRedis(true, nodes...)
	key := nodes[0].newMember("ana").key

	sendAtOnce := func(path string, body object, status int) response {
		responses := concurrently(t, retries, func(i int) (response, error) {
			return nodes[i%2].withKey(key).with("Idempotency-Key", path).try("POST", path, body)
		})
		replays := 0
		for _, r := range responses {
			equal(t, "the answer", r.expect(status).body, responses[0].body)
			if r.header.Get("Idempotent-Replayed") == "true" {
				replays++
			}
		}
		equal(t, "the number of replays", replays, retries-1)
		return responses[0]
	}
	batch := object{"links": slices.Repeat([]object{{"url": target}}, batchSize)}
	first := sendAtOnce("/api/links/batch", batch, 200)
	sendAtOnce("/api/links", object{"url": target}, 201)

	nodes[0].kill()
	ana := nodes[1].withKey(key)
	retrying := ana.with("Idempotency-Key", "/api/links/batch")
	equal(t, "the answer after a crash", retrying.post("/api/links/batch", batch).expect(200).body, first.body)
	retrying.post("/api/links", object{"url": target}).expectProblem(422, "Idempotency-Key")
	equal(t, "the number of links", len(ana.listLinks("")), batchSize+1)
	ana.createMany(4) // The retries have left the rest of the limit.
}
