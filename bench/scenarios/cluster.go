//go:build linux

package scenarios

import (
	"context"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// clusterVisitCount is the length of the sequence that clusterScript returns.
const clusterVisitCount = 1_000_000

// cluster is a fixture with one installation on the shared services. All its links are in Redis as well as PostgreSQL.
type cluster struct {
	*harness.Services
	links []dataset.Link
	// warmNode uses Redis, and has every link in its local cache.
	warmNode *harness.Node
}

// sharedCluster returns the run's cluster, and sets it up on the first call.
func (r *Runner) sharedCluster(ctx context.Context) (*cluster, error) {
	// This comes first so that the report of every cluster scenario says where the services run.
	services, err := r.SharedServices(ctx)
	if err != nil {
		return nil, err
	}
	if r.cluster != nil {
		return r.cluster, nil
	}

	c := &cluster{Services: services}
	c.warmNode, err = r.addNode(ctx, c, "warm", c.Redis.URL)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	c.links, err = c.warmNode.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), r.config.Links))
	if err != nil {
		return nil, err
	}
	r.Report.Printf("  Created %d links in %.1f s.", len(c.links), time.Since(start).Seconds())

	if err := c.warmNode.VerifyRedirects(ctx, c.warmNode.Host, c.links); err != nil {
		return nil, err
	}
	r.cluster = c
	return c, r.Settle(ctx, c.warmNode)
}

// addNode starts a node of the cluster. redisURL may be empty. The node has a Kafka topic and a consumer group that are
// named after it, so that it records all of its own clicks and none of another node's.
func (r *Runner) addNode(
	ctx context.Context, c *cluster, name, redisURL string, flags ...string,
) (*harness.Node, error) {
	nodeFlags := []string{
		harness.TrustLoopbackFlag,
		"--kafka", c.Kafka.Addr,
		"--kafka-topic", name,
		"--kafka-group", name,
	}
	return r.StartNode(ctx, name, c.Postgres.URL, redisURL, append(nodeFlags, flags...)...)
}

// clusterScript returns a wrk script of keep-alive visits to the cluster's links, all by one visitor.
func (r *Runner) clusterScript(c *cluster, popularity load.Distribution) (load.WrkScript, error) {
	order := popularity(r.NewRand(), len(c.links), clusterVisitCount)
	return r.NewWrkScript(load.SingleVisitorVisits(harness.SharedHost, c.links, order))
}

// nodeSide returns a side that replays the script to a node while all services are healthy.
func (r *Runner) nodeSide(
	ctx context.Context, name string, node *harness.Node, script load.WrkScript,
) harness.Side {
	run := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunNode(ctx, node, script, turn, harness.Hooks{})
	}
	return harness.Side{Name: name, Run: run}
}
