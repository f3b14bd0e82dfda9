//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/testutil/servers"
)

// partialCachePercent is the percentage of the links that the node caches when Redis hangs. About a quarter of Zipf
// visits to 100,000 links miss a cache of this size.
const partialCachePercent = 10

// runOutages hangs each service in turn under Zipf visits, and compares the p99 with that of a healthy cluster. Kafka
// and PostgreSQL hang under a node that has every link cached. Redis hangs under a node that depends on it for misses.
func runOutages(ctx context.Context, r *Runner) error {
	c, err := r.sharedCluster(ctx)
	if err != nil {
		return err
	}
	cacheSize := cacheSizeFor(len(c.links), partialCachePercent)
	partialNode, err := r.addNode(ctx, c, "part-cached", c.Redis.URL, "--cache-size", cacheSize)
	if err != nil {
		return err
	}
	defer partialNode.Kill()
	visits, err := r.clusterScript(c, load.Zipf)
	if err != nil {
		return err
	}
	clicksBefore, err := harness.CountClicks(ctx, c.warmNode.Atajo, partialNode.Atajo)
	if err != nil {
		return err
	}

	report := r.Report
	turnLength := r.shortTurn(3)
	report.Printf("  Zipf visits, in turns of %v. A hang begins with its turn, so it includes detection.", turnLength)
	results, err := r.Compare(turnLength,
		r.nodeSide(ctx, "healthy, with misses", partialNode, visits),
		r.outageSide(ctx, "Redis hung", partialNode, visits, c.Redis.Server),
		r.nodeSide(ctx, "healthy, all cached", c.warmNode, visits),
		r.outageSide(ctx, "Kafka hung", c.warmNode, visits, c.Kafka),
		r.outageSide(ctx, "PostgreSQL hung", c.warmNode, visits, c.Postgres.Server),
	)
	if err != nil {
		return err
	}
	healthyWithMisses := results[0]
	redisHung := results[1]
	healthyAllCached := results[2]
	kafkaHung := results[3]
	postgresHung := results[4]

	clicks, err := harness.AuditClicks(ctx, clicksBefore, c.warmNode.Atajo, partialNode.Atajo)
	if err != nil {
		return err
	}

	report.Printf("\n  With cache misses (--cache-size %s), by what hangs:", cacheSize)
	report.Row("", "%s", "nothing", "Redis")
	printNodeRows(report, healthyWithMisses, redisHung)
	report.Printf("\n  With every link cached, by what hangs:")
	report.Row("", "%s", "nothing", "Kafka", "PostgreSQL")
	printNodeRows(report, healthyAllCached, kafkaHung, postgresHung)
	report.BlankLine()

	checkP99 := func(label string, hung, healthy harness.Series) {
		report.CheckAtMost(label, medianRatio(harness.Sample.P99Millis, hung, healthy), maxHungP99Ratio)
	}
	checkP99("p99 against healthy, Redis hung", redisHung, healthyWithMisses)
	checkP99("p99 against healthy, Kafka hung", kafkaHung, healthyAllCached)
	checkP99("p99 against healthy, PostgreSQL hung", postgresHung, healthyAllCached)
	report.CheckNoFailures("the nodes'", results...)
	clicks.Check(report)
	return nil
}

// outageSide returns a side that replays the script to a node while a service hangs, from just before the first
// request of each turn until after the last. It skips the warm-up, which the node gets from its healthy side.
func (r *Runner) outageSide(
	ctx context.Context, name string, node *harness.Node, script load.WrkScript, service *servers.Server,
) harness.Side {
	run := func(turn harness.Turn) (harness.Sample, error) {
		if turn.WarmUp {
			return harness.Sample{}, nil
		}
		return r.RunNode(ctx, node, script, turn, harness.Hooks{Start: service.Hang, Stop: service.Resume})
	}
	return harness.Side{Name: name, Run: run}
}
