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
	soakLength = flag.Duration("soak.length", 10*time.Minute, "how long the faults go on")
	soakSeed   = flag.Uint64("soak.seed", 1, "chooses the faults and the traffic")
)

func TestSoakLosesNoLinkAndCountsNoClickTwice(t *testing.T) {
	primary, redis, broker := servers.OwnPostgres(t), servers.OwnRedis(t, servers.RedisOptions{}), servers.OwnKafka(t)
	standby, topic := servers.OwnStandby(t, primary, 0), newClickTopic(t, broker.Addr)
	// The cache is small, so that Redis and the replica stay in use.
	c := newCluster(t, primary.URL, append(topic.flags(), "--replica", standby.URL, "--redis", redis.URL, "--cache-size", "1MiB")...)
	load := &soakLoad{t: t}
	parts := []part{
		serverPart("the primary", primary.Server), serverPart("the replica", standby.Server),
		serverPart("Redis", redis.Server), serverPart("Kafka", broker),
	}
	var nodes []*node
	for i := range 3 {
		port, err := servers.ReservePort()
		must(t, err)
		t.Cleanup(port.Release)
		nodes = append(nodes, c.start("--listen", port.Addr()))
		parts = append(parts, nodePart(i, nodes[i], load))
	}
	survivor := nodes[0]
	parts[len(parts)-len(nodes)].kill = nil

	ctx, stopLoad := context.WithCancel(t.Context())
	load.start(ctx, *soakSeed, nodes)
	var usage []map[string]float64
	random, faults := rand.New(rand.NewPCG(*soakSeed, 0)), map[string]int{}
	for end := time.Now().Add(*soakLength); time.Now().Before(end) && !t.Failed(); {
		breakAndMend(t, random, parts, faults)
		usage = append(usage, survivor.usage())
	}
	stopLoad()
	load.workers.Wait()
	t.Logf("seed %d, faults: %v", *soakSeed, faults)
	t.Logf("answers (%d is none): %v", noAnswer, load.answers)

	expectFlat(t, usage)
	for _, n := range nodes {
		n.awaitDatabase()
	}
	load.expectLinks(survivor.admin.list("limit=1000"), nodes)
	for _, n := range nodes {
		equal(t, "the dropped clicks", n.metric("atajo_clicks_dropped_total"), 0)
		n.restart() // which seals its last clicks
	}
	awaitEmptySpools(nodes...)
	topic.awaitConsumed()
	load.expectClicks(survivor.admin.list("limit=1000"), survivor.admin.allClicks())
}

// part is something that can fail.
type part struct {
	name         string
	kill, start  func() error // kill is nil for a part that must live throughout
	hang, resume func() error
}

func serverPart(name string, s *servers.Server) part {
	return part{name, s.Kill, func() error { return s.Start(context.Background()) }, s.Hang, s.Resume}
}

func nodePart(i int, n *node, load *soakLoad) part {
	return part{
		name:   fmt.Sprint("node ", i),
		kill:   func() error { n.kill(); load.noteKill(i); return nil },
		start:  func() error { n.start(); return nil },
		hang:   func() error { return n.cmd.Process.Signal(syscall.SIGSTOP) },
		resume: func() error { return n.cmd.Process.Signal(syscall.SIGCONT) },
	}
}

// breakAndMend makes up to three parts fail together. It mends them in their
// order, since a node starts only with the primary.
func breakAndMend(t *testing.T, random *rand.Rand, parts []part, faults map[string]int) {
	chosen := random.Perm(len(parts))[:1+random.IntN(3)]
	slices.Sort(chosen)
	var mends []func() error
	for _, i := range chosen {
		p := parts[i]
		fault, fail, mend := p.name+" hung", p.hang, p.resume
		if random.IntN(2) == 0 && p.kill != nil {
			fault, fail, mend = p.name+" killed", p.kill, p.start
		}
		t.Log(time.Now().Format(time.TimeOnly), fault)
		must(t, fail())
		faults[fault]++
		mends = append(mends, mend)
	}
	// The longest outlast the deadline of an API call.
	time.Sleep(time.Duration(500+random.IntN(12_000)) * time.Millisecond)
	for _, mend := range mends {
		must(t, mend())
	}
	time.Sleep(killLoses + time.Duration(random.IntN(3000))*time.Millisecond)
}

// usage returns the metrics just after a garbage collection.
func (n *node) usage() map[string]float64 {
	_, err := n.send("GET", "http://"+n.opsAddress+"/debug/pprof/heap?gc=1", nil, nil)
	must(n.t, err)
	return n.metrics()
}

// expectFlat compares the medians of the second quarter of the samples, when
// pools have filled, and of the last.
func expectFlat(t *testing.T, samples []map[string]float64) {
	quarter := len(samples) / 4
	if quarter == 0 {
		t.Errorf("%d rounds of faults are too few to show growth", len(samples))
		return
	}
	for name, slack := range map[string]float64{
		"go_goroutines": 10, "process_open_fds": 10, "go_memstats_heap_alloc_bytes": 2 << 20, "process_resident_memory_bytes": 16 << 20,
	} {
		median := func(samples []map[string]float64) float64 {
			values := make([]float64, len(samples))
			for i, sample := range samples {
				values[i] = sample[name]
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		early, late := median(samples[quarter:2*quarter]), median(samples[len(samples)-quarter:])
		t.Logf("%s: %.0f early, %.0f late", name, early, late)
		if late > 1.1*early+slack {
			t.Errorf("%s grows", name)
		}
	}
}
