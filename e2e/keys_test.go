package e2e

import (
	"testing"

	"atajo/internal/testutil/servers"
)

func TestExpiredKeyIsRefusedByEveryAPI(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous")
	key := decode[apiKey](n.admin.post("/api/keys", object{"expiresAt": "2099-01-01T00:00:00Z"}).expect(201)).Key
	n.withKey(key).create(nil)
	n.storage.exec(`UPDATE api_keys SET expires_at = 1000000000000 WHERE expires_at IS NOT NULL`)

	const message = "expired at 2001-09-09T01:46:40Z"
	n.withKey(key).post("/api/links", object{"url": target}).expectProblem(401, message)
	equal(t, "the code", decode[problem](n.withKey(key).get("/api/me")).Code, "key_expired")
	contains(t, "Shlink's answer", n.visitor().with("X-Api-Key", key).get("/rest/v3/tags").expect(401).body, message)
	// YOURLS has 403 for every failure to authenticate.
	contains(t, "YOURLS's answer",
		n.visitor().get("/yourls-api.php?action=db-stats&signature="+key).expect(403).body, message)
}

func TestKeysLimitAndLastUseHoldAcrossNodes(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	nodes := newCluster(t, servers.Postgres(t), append(redisFlags(redis.URL), "--rate-limit", "3/h")...).startNodes(2)
	awaitRedis(true, nodes...)
	ana := nodes[0].newMember("ana")
	key := decode[apiKey](ana.post("/api/keys", object{"rateLimit": "2/h"}).expect(201)).Key

	nodes[0].withKey(key).create(nil)
	eventually(t, "the other node shows the use", func() bool {
		keys := decode[listPage[object]](nodes[1].admin.get("/api/keys?user=ana").expect(200)).Items
		return keys[1]["lastUsedAt"] != nil
	})
	nodes[1].withKey(key).create(nil)
	nodes[1].withKey(key).post("/api/links", object{"url": target}).expectProblem(429, "2/h").expectRetryAfter()

	// The owner has one link left. Their limit refuses two, and so the other key's bucket stays full.
	other := decode[apiKey](ana.post("/api/keys", object{"rateLimit": "2/h"}).expect(201)).Key
	two := []object{{"url": target}, {"url": target}}
	nodes[0].withKey(other).post("/api/links/batch", object{"links": two}).expectProblem(429, "3/h")
	nodes[1].withKey(other).create(nil)
}
