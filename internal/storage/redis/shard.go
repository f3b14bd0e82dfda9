package redis

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	goredis "github.com/redis/go-redis/v9"
)

// discoveryKeys is how many keys are looked up in a cluster's map of slots, to find
// its shards before there is traffic. A shard that has none of them is found at its
// first use.
const discoveryKeys = 128

// shard is a part of Redis that can fail on its own: one master of a cluster, or
// the whole of any other setup.
type shard struct {
	addr     string // empty outside a cluster
	probeKey string // any key that the shard serves

	// down is true while the shard's circuit breaker is open.
	down atomic.Bool
	// rejectsWrites is true from a rejected write to the next probe.
	rejectsWrites atomic.Bool
}

func (s *shard) logArgs() []any {
	if s.addr == "" {
		return nil
	}
	return []any{"shard", s.addr}
}

// shardSet finds the shard of a key. It is safe for concurrent use.
type shardSet struct {
	only *shard // nil in a cluster

	cluster   *goredis.ClusterClient
	keyPrefix string
	byAddr    sync.Map // the *shard of each master's address
}

func newShardSet(client goredis.UniversalClient, keyPrefix string) *shardSet {
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		return &shardSet{cluster: cluster, keyPrefix: keyPrefix}
	}
	return &shardSet{only: &shard{probeKey: keyPrefix + "probe"}}
}

// find returns the shard of a key. It waits only if a cluster's map of slots has
// never been loaded.
func (set *shardSet) find(ctx context.Context, key string) (*shard, error) {
	if set.only != nil {
		return set.only, nil
	}
	master, err := set.cluster.MasterForKey(ctx, key)
	if err != nil {
		return nil, err
	}
	addr := master.Options().Addr
	s, known := set.byAddr.Load(addr)
	if !known {
		s, _ = set.byAddr.LoadOrStore(addr, &shard{addr: addr, probeKey: key})
	}
	return s.(*shard), nil
}

func (set *shardSet) all() []*shard {
	if set.only != nil {
		return []*shard{set.only}
	}
	var shards []*shard
	for _, s := range set.byAddr.Range {
		shards = append(shards, s.(*shard))
	}
	return shards
}

func (set *shardSet) countDown() (down, total int) {
	for _, s := range set.all() {
		if s.down.Load() {
			down++
		}
		total++
	}
	return down, total
}

// refresh follows the failovers and resharding of a cluster. It returns an error if
// it finds no shard at all.
func (set *shardSet) refresh(ctx context.Context) error {
	if set.only != nil {
		return nil
	}
	for _, s := range set.all() {
		if s.down.Load() {
			set.cluster.ReloadState(ctx) // this does not wait; a replica may have taken over
		}
		if current, _ := set.find(ctx, s.probeKey); current != s {
			set.byAddr.Delete(s.addr)
		}
	}
	for i := range discoveryKeys {
		_, err := set.find(ctx, set.keyPrefix+"probe:"+strconv.Itoa(i))
		if err != nil && len(set.all()) == 0 {
			return err
		}
	}
	return nil
}

// explain replaces an error that is due to a known mistake in the URL.
func (set *shardSet) explain(err error) error {
	if set.only != nil && err != nil && goredis.HasErrorPrefix(err, "MOVED") {
		return errors.New("the server is part of a cluster; add ?cluster=true to --redis")
	}
	return err
}

// forEachShard calls do, concurrently, for each shard that is up and serves some of
// n keys. It passes the indexes of those keys.
func (set *shardSet) forEachShard(ctx context.Context, n int, key func(i int) string, do func(*shard, []int)) {
	indexes := map[*shard][]int{}
	for i := range n {
		s, err := set.find(ctx, key(i))
		if err == nil && !s.down.Load() {
			indexes[s] = append(indexes[s], i)
		}
	}
	var calls sync.WaitGroup
	left := len(indexes)
	for s, ofShard := range indexes {
		left--
		if left == 0 {
			do(s, ofShard) // the last call needs no goroutine
		} else {
			calls.Go(func() { do(s, ofShard) })
		}
	}
	calls.Wait()
}

// serverFor returns a client for the server that has a key, for commands that name no
// key themselves.
func serverFor(ctx context.Context, client goredis.UniversalClient, key string) (goredis.Cmdable, error) {
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, key)
	}
	return client, nil
}
