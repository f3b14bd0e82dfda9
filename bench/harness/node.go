//go:build linux

package harness

import (
	"context"
	"fmt"
	"time"

	"atajo/bench/load"
)

// SettleTimeout is how long a node may take to settle. It is long enough for a Kafka consumer to rejoin its group.
const SettleTimeout = 30 * time.Second

const (
	settlePollInterval = 100 * time.Millisecond
	// maxFeedAgeSeconds is the greatest age of the change feed at which a node counts as following it.
	maxFeedAgeSeconds = 0.5
)

// Node is an Atajo server that keeps running between its turns, and settles after each instead of being frozen. Every
// server of a cluster is one.
type Node struct {
	*Atajo
	hasRedis bool
}

// StartNode starts a server on a PostgreSQL database, and waits until it is ready. redisURL may be empty.
func (h *Harness) StartNode(ctx context.Context, name, databaseURL, redisURL string, flags ...string) (*Node, error) {
	nodeFlags := []string{"--base-url", "http://" + SharedHost, "--database", databaseURL}
	if redisURL != "" {
		nodeFlags = append(nodeFlags, "--redis", redisURL)
	}
	a, err := h.StartAtajo(ctx, append(nodeFlags, flags...)...)
	if err != nil {
		return nil, err
	}
	a.Name = "the " + name + " node"
	a.Host = SharedHost
	return &Node{Atajo: a, hasRedis: redisURL != ""}, nil
}

// RunNode gives a node one turn under wrk, and then waits for it to settle. The sample includes the turn's lookups, and
// the CPU time that the node spent on the turn's clicks afterwards.
func (h *Harness) RunNode(ctx context.Context, n *Node, script load.WrkScript, turn Turn, hooks Hooks) (Sample, error) {
	lookupsBefore, err := n.ReadLookups(ctx)
	if err != nil {
		return Sample{}, err
	}
	sample, err := h.RunWrkWithHooks(ctx, &n.Server, script, turn, hooks)
	if err != nil {
		return Sample{}, err
	}

	cpuAtEnd, err := n.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	if err := h.Settle(ctx, n); err != nil {
		return Sample{}, err
	}
	cpuWhenSettled, err := n.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	sample.DeferredCPU = cpuWhenSettled - cpuAtEnd

	lookupsAfter, err := n.ReadLookups(ctx)
	if err != nil {
		return Sample{}, err
	}
	sample.Lookups = lookupsAfter.minus(lookupsBefore)
	return sample, nil
}

// Settle waits until a node is connected to its services and has recorded all its clicks, so that one turn leaves no
// work for the next. A timeout is reported as a missed target, and is not an error.
func (h *Harness) Settle(ctx context.Context, n *Node) error {
	deadline := time.Now().Add(SettleTimeout)
	for {
		reason, err := n.whyUnsettled(ctx)
		if err != nil {
			return err
		}
		if reason == "" {
			return nil
		}
		if time.Now().After(deadline) {
			h.Report.Check(n.Name+" after a turn", reason, fmt.Sprint("settled in ", SettleTimeout), false)
			return nil
		}
		time.Sleep(settlePollInterval)
	}
}

// whyUnsettled says what the node is still waiting for, or returns "" if it has settled.
func (n *Node) whyUnsettled(ctx context.Context) (string, error) {
	names := []string{MetricRedirects, MetricClicksDropped, MetricClicksRecorded, MetricFeedAge}
	if n.hasRedis {
		names = append(names, MetricRedisUp)
	}
	metrics, err := n.ReadMetrics(ctx, names...)
	if err != nil {
		return "", err
	}

	unrecorded := metrics[MetricRedirects] - metrics[MetricClicksRecorded] - metrics[MetricClicksDropped]
	switch {
	case n.hasRedis && metrics[MetricRedisUp] == 0:
		return "without Redis", nil
	case metrics[MetricFeedAge] > maxFeedAgeSeconds:
		return "without the change feed", nil
	case unrecorded > 0:
		return fmt.Sprintf("%.0f clicks behind", unrecorded), nil
	default:
		return "", nil
	}
}
