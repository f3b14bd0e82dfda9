package redis

import (
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/servers"
)

func TestClusterOfOneShardWorksAsASingleServer(t *testing.T) {
	t.Parallel()
	server := servers.OwnRedis(t, servers.RedisOptions{Args: []string{"--cluster-enabled", "yes"}})
	c := startClient(t, Config{URL: server.URL})
	must(t, c.redis.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	first := newValue("first")
	second := newValue("second")
	putAndWait(t, c, first)
	putAndWait(t, c, second)

	got := c.Get(testEpoch, first.Route.Key(), link.Key{Code: "absent"}, second.Route.Key())
	if got[0].Route == nil || got[1].Route != nil || got[2].Route == nil {
		t.Errorf("Get = %+v; want a link, a miss and a link", got)
	}
}
