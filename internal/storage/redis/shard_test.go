package redis

import (
	"fmt"
	"log/slog"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/servers"
)

func TestShardThatIsDownAffectsOnlyItsKeys(t *testing.T) {
	t.Parallel()
	cluster := servers.OwnRedisCluster(t)
	var log logBuffer
	c := startClient(t, Config{URL: cluster.URL + "&cluster=true", Log: slog.New(slog.NewTextHandler(&log, nil))})
	victim := cluster.Nodes[0]
	for _, node := range cluster.Nodes {
		send(t, node, "CONFIG SET cluster-require-full-coverage no", forbidScripts)
	}
	expectSharedBucket(t, c)

	var keys []link.Key
	var lost []link.VersionedRoute
	isOnVictim := map[link.Key]bool{}
	for i := range 40 {
		value := newValue(fmt.Sprint("code", i))
		putAndWait(t, c, value)
		key := value.Route.Key()
		keys = append(keys, key)
		s, err := c.shards.find(t.Context(), c.cacheKey(testEpoch, key))
		must(t, err)
		if s.addr == victim.Addr {
			isOnVictim[key] = true
			lost = append(lost, value)
		}
	}

	must(t, victim.Kill())
	lookUpAll := func() {
		for i, got := range c.Get(testEpoch, keys...) {
			if isMiss := got.Route == nil; isMiss != isOnVictim[keys[i]] {
				t.Fatalf("%s: miss = %v, although its shard is down = %v", keys[i].Code, isMiss, !isMiss)
			}
		}
	}
	for range 3 {
		lookUpAll()
		c.probe(t.Context())
	}
	lookUpAll()
	if down, total := c.shards.countDown(); down != 1 || total != 3 || c.limitsAreShared() {
		t.Errorf("%d of %d shards are down, and limits are shared = %v", down, total, c.limitsAreShared())
	}
	if log.count(outOfReachMessage) != 1 || log.contains("Redis is back") {
		t.Errorf("the log is: %s", log.text.String())
	}
	d, err := Diagnose(t.Context(), c.config)
	if err != nil || d.Shards != 3 || d.ShardsReached != 2 || d.ShardErr == nil {
		t.Errorf("Diagnose = %+v, %v", d, err)
	}

	must(t, cluster.Start(t.Context()))
	for _, value := range lost {
		putAndWait(t, c, value)
	}
	eventually(t, "limits are shared again", c.limitsAreShared)
}
