package e2e

import (
	"testing"

	"atajo/internal/testutil/servers"
)

func TestNodesShareRateLimitsThroughARestrictedRedis(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	configure := func(command ...any) {
		_, err := redis.Do(t.Context(), command...)
		must(t, err)
	}
	nodes := newCluster(t, servers.Postgres(t), redisFlags(redis.URL)...).startNodes(2, "--rate-limit", "2/h")
	awaitRedis(true, nodes...)
	expectShared := func(user string) {
		t.Helper()
		key := nodes[0].newMember(user).key
		for _, n := range nodes {
			n.withKey(key).create(nil)
		}
		for _, n := range nodes {
			n.withKey(key).post("/api/links", object{"url": target}).expectProblem(429, "2/h")
		}
	}

	configure("CONFIG", "SET", "maxmemory", "1")
	expectShared("while-full")

	configure("CONFIG", "SET", "maxmemory", "0")
	configure("ACL", "SETUSER", "default", "-@scripting")
	expectShared("without-scripts")
	equal(t, "whether limits are shared", nodes[0].metric("atajo_rate_limits_shared"), 1)

	configure("ACL", "SETUSER", "default", "-@write")
	eventually(t, "the node says that limits are not shared", func() bool {
		return nodes[0].metric("atajo_rate_limits_shared") == 0
	})
	equal(t, "whether Redis is in use", nodes[0].metric("atajo_redis_up"), 1)
}

func TestNodeUsesAHostedRedisClusterWithAClientCertificate(t *testing.T) {
	t.Parallel()
	redis := servers.OwnTLSRedisCluster(t)
	flags := append(redisFlags(redis.URL), "--redis-ca", redis.CertificateFile, "--redis-cert", redis.CertificateFile)
	n := startNode(t, flags...)
	awaitRedis(true, n)
	links := n.admin.createMany(3)
	n.visitAll(links)
	awaitInRedis(t, links, redis.Master)
}
