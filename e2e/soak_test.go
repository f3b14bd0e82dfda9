//go:build soak

package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

var (
	soakLength     = flag.Duration("soak.length", 10*time.Minute, "how long the faults go on")
	soakSeed       = flag.Uint64("soak.seed", 1, "chooses the faults and the traffic")
	soakClickHouse = flag.Bool("soak.clickhouse", false, "keep the click log in ClickHouse, which fails too")
)

func TestSoakLosesNoLinkAndCountsNoClickTwice(t *testing.T) {
	primary := servers.OwnPostgres(t)
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	broker := servers.OwnKafka(t)
	standby := servers.OwnStandby(t, primary, 0)
	pooler := servers.OwnPooler(t, primary.URL, "default_pool_size=10", "server_login_retry=1")
	topic := newClickTopic(t, broker.Addr)
	// The cache is small, so that Redis and the replica stay in use.
	flags := append(topic.flags(), "--replica", standby.URL, "--redis", redis.URL, "--cache-size", "1MiB")
	flags = append(flags, "--webhook-allow", "127.0.0.1/32")
	load := &soakLoad{t: t}
	components := []component{
		serverComponent("the primary", primary.Server), serverComponent("the replica", standby.Server),
		serverComponent("the pooler", pooler.Server),
		serverComponent("Redis", redis.Server), serverComponent("Kafka", broker),
	}
	const poolerIndex = 2
	// However short the soak is, the pooler is killed once, and ClickHouse is both killed and hung.
	certainFaults := []fault{components[poolerIndex].killed()}
	if *soakClickHouse {
		server := servers.OwnClickHouse(t)
		flags = append(flags, "--clickhouse", server.URL)
		clickHouse := serverComponent("ClickHouse", server.Server)
		components = append(components, clickHouse)
		certainFaults = append(certainFaults, clickHouse.killed(), clickHouse.hung())
	}
	c := newCluster(t, primary.URL, flags...)
	survivorIndex := len(components)
	var nodes []*node
	for i, database := range []string{pooler.URL, pooler.URL, primary.URL} {
		port, err := servers.ReservePort()
		must(t, err)
		t.Cleanup(port.Release)
		c.database = database
		nodes = append(nodes, c.start("--listen", port.Addr()))
		components = append(components, nodeComponent(i, nodes[i], load))
	}
	// The first node is never killed, so that its use of resources can be compared over time.
	survivor := nodes[0]
	components[survivorIndex].kill = nil

	followers := startSoakFollowers(t, *soakSeed, nodes)
	ctx, stopLoad := context.WithCancel(t.Context())
	load.start(ctx, *soakSeed, nodes)
	var usage []map[string]float64
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	faults := map[string]int{}
	for _, f := range certainFaults {
		injectFaults(t, random, []fault{f}, faults)
	}
	for end := time.Now().Add(*soakLength); time.Now().Before(end) && !t.Failed(); {
		injectFaults(t, random, chooseFaults(random, components), faults)
		usage = append(usage, survivor.metricsAfterGC())
	}
	stopLoad()
	load.workers.Wait()
	t.Logf("seed %d, faults: %v", *soakSeed, faults)
	t.Logf("answers (%d is none): %v", noResponse, load.responses)

	expectNoGrowth(t, usage)
	for _, n := range nodes {
		n.awaitDatabase()
	}
	load.expectLinks(survivor.admin.listLinks("limit=1000"), nodes)
	for _, n := range nodes {
		equal(t, "the dropped clicks", n.metric("atajo_clicks_dropped_total"), 0)
		n.restart() // A clean stop closes the last batch of clicks.
	}
	awaitEmptySpools(nodes...)
	topic.awaitConsumed()
	load.expectClicks(survivor.admin.listLinks("limit=1000"), survivor.admin.allClicks())
	// With ClickHouse, queries get 503 until the clicks that waited for it have been shipped.
	eventually(t, "the click log answers", func() bool { return survivor.admin.get("/api/clicks").status == 200 })
	survivor.admin.expectLogEqualsTotals()
	followers.expect(survivor.admin.exportClicks(""))
}

// component is a server or a node that the test can kill or hang.
type component struct {
	name   string
	kill   func() error // It is nil for a component that must never be killed.
	start  func() error
	hang   func() error
	resume func() error
}

func serverComponent(name string, s *servers.Server) component {
	return component{
		name:   name,
		kill:   s.Kill,
		start:  func() error { return s.Start(context.Background()) },
		hang:   s.Hang,
		resume: s.Resume,
	}
}

func nodeComponent(i int, n *node, load *soakLoad) component {
	return component{
		name: fmt.Sprint("node ", i),
		kill: func() error {
			n.kill()
			load.recordKill(i)
			return nil
		},
		start: func() error {
			// A pooler refuses clients for a moment after the primary is back.
			db := n.storage.openDB()
			eventually(n.t, "the database answers", func() bool { return db.Ping() == nil })
			n.start()
			return db.Close()
		},
		hang:   func() error { return n.cmd.Process.Signal(syscall.SIGSTOP) },
		resume: func() error { return n.cmd.Process.Signal(syscall.SIGCONT) },
	}
}

// fault is one way for a component to fail.
type fault struct {
	name         string
	fail, repair func() error
}

func (c component) killed() fault {
	return fault{name: c.name + " killed", fail: c.kill, repair: c.start}
}
func (c component) hung() fault { return fault{name: c.name + " hung", fail: c.hang, repair: c.resume} }

// chooseFaults returns a fault for each of up to three components. They are in the order
// of the list, because a node cannot start while the primary or the pooler is down.
func chooseFaults(random *rand.Rand, components []component) []fault {
	chosen := random.Perm(len(components))[:1+random.IntN(3)]
	slices.Sort(chosen)
	var faults []fault
	for _, i := range chosen {
		if c := components[i]; random.IntN(2) == 0 && c.kill != nil {
			faults = append(faults, c.killed())
		} else {
			faults = append(faults, c.hung())
		}
	}
	return faults
}

// injectFaults causes the faults at once, and repairs them in order after a random time.
// It counts each of them in counts.
func injectFaults(t *testing.T, random *rand.Rand, faults []fault, counts map[string]int) {
	for _, f := range faults {
		t.Log(time.Now().Format(time.TimeOnly), f.name)
		must(t, f.fail())
		counts[f.name]++
	}
	// The longest faults outlast the timeout of an API call.
	time.Sleep(time.Duration(500+random.IntN(12_000)) * time.Millisecond)
	for _, f := range faults {
		must(t, f.repair())
	}
	time.Sleep(killLossWindow + time.Duration(random.IntN(3000))*time.Millisecond)
}

// metricsAfterGC runs the node's garbage collector, and returns its metrics.
func (n *node) metricsAfterGC() map[string]float64 {
	_, err := n.send("GET", "http://"+n.opsAddress+"/debug/pprof/heap?gc=1", nil, nil)
	must(n.t, err)
	return n.metrics()
}

// expectNoGrowth looks for leaks. It compares the median of the last quarter of the
// samples with that of the second quarter, by which time the pools have filled.
func expectNoGrowth(t *testing.T, samples []map[string]float64) {
	quarter := len(samples) / 4
	if quarter == 0 {
		t.Errorf("%d rounds of faults are too few to show growth", len(samples))
		return
	}
	for name, slack := range map[string]float64{
		"go_goroutines":                 10,
		"process_open_fds":              10,
		"go_memstats_heap_alloc_bytes":  2 << 20,
		"process_resident_memory_bytes": 16 << 20,
	} {
		median := func(samples []map[string]float64) float64 {
			values := make([]float64, len(samples))
			for i, sample := range samples {
				values[i] = sample[name]
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		early := median(samples[quarter : 2*quarter])
		late := median(samples[len(samples)-quarter:])
		t.Logf("%s: %.0f early, %.0f late", name, early, late)
		if late > 1.1*early+slack {
			t.Errorf("%s grows", name)
		}
	}
}
