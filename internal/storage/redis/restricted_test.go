package redis

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"atajo/internal/testutil/servers"
)

func (l *logBuffer) count(part string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), part)
}

// send sends commands, whose arguments are separated by spaces.
func send(t *testing.T, server *servers.RedisServer, commands ...string) {
	t.Helper()
	for _, command := range commands {
		var args []any
		for arg := range strings.FieldsSeq(command) {
			args = append(args, arg)
		}
		_, err := server.Do(t.Context(), args...)
		must(t, err)
	}
}

// expectSharedBucket takes tokens concurrently through all the nodes, and expects only one bucket's to be granted.
func expectSharedBucket(t *testing.T, nodes ...*Client) {
	t.Helper()
	withFullBucket(t, func(key string) error {
		errs := make([]error, 4*tenADay.N)
		var granted atomic.Int64
		var takers sync.WaitGroup
		for i := range errs {
			takers.Go(func() {
				result, err := nodes[i%len(nodes)].Take(t.Context(), key, tenADay, 1)
				errs[i] = err
				if result.Wait == 0 {
					granted.Add(1)
				}
			})
		}
		takers.Wait()
		err := errors.Join(errs...)
		if err == nil && granted.Load() != int64(tenADay.N) {
			t.Errorf("%d tokens were granted; want %d", granted.Load(), tenADay.N)
		}
		return err
	})
}

const (
	makeFull       = "CONFIG SET maxmemory 1"
	forbidScripts  = "ACL SETUSER default -@scripting"
	forbidWrites   = "ACL SETUSER default -@write"
	removeLimit    = "CONFIG SET maxmemory 0"
	allowAnything  = "ACL SETUSER default +@all"
	unsharedNotice = "rate limits cannot be shared"
)

func TestLimitsStaySharedOnARestrictedRedis(t *testing.T) {
	t.Parallel()
	for name, restriction := range map[string]string{"full": makeFull, "no scripts": forbidScripts} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := servers.OwnRedis(t, servers.RedisOptions{})
			send(t, server, restriction)
			first := startClient(t, Config{URL: server.URL})
			second := startClient(t, Config{URL: server.URL, Instance: first.config.Instance})
			expectSharedBucket(t, first, second)
			if !first.limitsAreShared() {
				t.Error("the metric says that limits are not shared")
			}
			d, err := Diagnose(t.Context(), Config{URL: server.URL})
			if err != nil || d.RateLimitErr != nil || (d.WriteErr != nil) != (restriction == makeFull) {
				t.Errorf("Diagnose = %+v, %v", d, err)
			}
		})
	}
}

func TestScriptAndTransactionShareABucket(t *testing.T) {
	first := startClient(t, Config{})
	second := startClient(t, Config{Instance: first.config.Instance})
	second.buckets.noScripts.Store(true)
	expectSharedBucket(t, first, second)
}

func TestUnsharedLimitsAreReportedAndTheCacheStaysInUse(t *testing.T) {
	t.Parallel()
	master := servers.OwnRedis(t, servers.RedisOptions{})
	must(t, master.Kill()) // so that a replica of it keeps its own data
	for name, test := range map[string]struct{ restrict, lift []string }{
		"read-only": {
			restrict: []string{"REPLICAOF " + strings.Replace(master.Addr, ":", " ", 1)},
			lift:     []string{"REPLICAOF NO ONE"},
		},
		"no writes":           {restrict: []string{forbidWrites}, lift: []string{allowAnything}},
		"full and no scripts": {restrict: []string{makeFull, forbidScripts}, lift: []string{removeLimit}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := servers.OwnRedis(t, servers.RedisOptions{})
			var log logBuffer
			c := startClient(t, Config{URL: server.URL, Log: slog.New(slog.NewTextHandler(&log, nil))})
			cached := newValue("cached")
			putAndWait(t, c, cached)

			send(t, server, test.restrict...)
			eventually(t, "the fault is noticed without requests", func() bool { return !c.limitsAreShared() })
			eventually(t, "a write is rejected", func() bool {
				c.Put(newValue("another"))
				return log.contains("Redis rejects writes")
			})
			for range 20 {
				if _, err := c.Take(t.Context(), "ana", tenADay, 1); err == nil {
					t.Fatal("Take gives no error, so the node's own limit would not apply")
				}
				if c.Get(testEpoch, cached.Route.Key())[0].Route == nil {
					t.Fatal("the cache is not used")
				}
			}
			if log.count(unsharedNotice) != 1 || log.contains(outOfReachMessage) {
				t.Errorf("the log is: %s", log.text.String())
			}
			if d, err := Diagnose(t.Context(), Config{URL: server.URL}); err != nil || d.RateLimitErr == nil {
				t.Errorf("Diagnose = %+v, %v", d, err)
			}

			send(t, server, test.lift...)
			eventually(t, "limits are shared again", c.limitsAreShared)
			putAndWait(t, c, newValue("later"))
		})
	}
}

func TestDiagnoseNeedsNoConfigCommand(t *testing.T) {
	t.Parallel()
	server := servers.OwnRedis(t, servers.RedisOptions{
		Args: []string{"--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lfu"},
	})
	send(t, server, "ACL SETUSER default -config")
	want := Diagnosis{
		Mode: "standalone", Shards: 1, ShardsReached: 1, MaxMemory: 64 << 20, EvictionPolicy: "allkeys-lfu",
	}
	if got, err := Diagnose(t.Context(), Config{URL: server.URL}); got != want || err != nil {
		t.Errorf("Diagnose = %+v, %v; want %+v", got, err, want)
	}
	send(t, server, "ACL SETUSER default -@pubsub")
	if got, _ := Diagnose(t.Context(), Config{URL: server.URL}); got.PubSubErr == nil {
		t.Error("Pub/Sub is said to work")
	}
}
