package e2e

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// redisFlags returns the flags for a node that uses Redis with a long timeout, so
// that a busy machine does not make it fall back to the database.
func redisFlags(url string) []string {
	return []string{"--redis", url, "--redis-patience", "3s"}
}

// awaitRedis waits until each node reports that Redis is up, or that it is down.
func awaitRedis(up bool, nodes ...*node) {
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, fmt.Sprint("the node's view that Redis is up is ", up), func() bool {
			isUp := n.metric("atajo_redis_up") == 1
			return isUp == up
		})
	}
}

// redisKeys returns the keys that match a glob pattern on any of the servers.
func redisKeys(t *testing.T, pattern string, redis ...*servers.RedisServer) []string {
	t.Helper()
	var keys []string
	for _, server := range redis {
		found, err := server.Do(t.Context(), "KEYS", pattern)
		must(t, err)
		for _, key := range found.([]any) {
			keys = append(keys, key.(string))
		}
	}
	return keys
}

// awaitInRedis waits until each link is cached on at least one of the servers.
// The codes must be ASCII, because this only imitates the case folding of aliases.
func awaitInRedis(t *testing.T, links []link, redis ...*servers.RedisServer) {
	t.Helper()
	eventually(t, "Redis holds the links", func() bool {
		cached := map[string]bool{}
		for _, key := range redisKeys(t, "*", redis...) {
			code := key[strings.LastIndexByte(key, ':')+1:]
			cached[code] = true
		}
		for _, l := range links {
			if !cached[l.Code] && !cached[strings.ToLower(l.Code)] {
				return false
			}
		}
		return true
	})
}

// expectFromRedis visits links and expects Redis to answer every lookup. The node
// must not have the links in its local cache, and must have no other traffic.
func expectFromRedis(n *node, links []link) {
	n.t.Helper()
	awaitRedis(true, n)
	redisBefore := n.lookups("redis")
	databaseBefore := n.lookups("database")
	n.visitAll(links)
	equal(n.t, "lookups that Redis answered", n.lookups("redis")-redisBefore, len(links))
	equal(n.t, "lookups that the database answered", n.lookups("database")-databaseBefore, 0)
}
