//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// tinyCachePercent is the percentage of the links that a node caches when a lower tier is meant to answer its lookups.
const tinyCachePercent = 1

// runTiers sends the same uniform visits to three nodes, which are set up so that the local cache, Redis and PostgreSQL
// respectively answer nearly all lookups.
func runTiers(ctx context.Context, r *Runner) error {
	c, err := r.sharedCluster(ctx)
	if err != nil {
		return err
	}
	cacheSize := cacheSizeFor(len(c.links), tinyCachePercent)
	redisNode, err := r.addNode(ctx, c, "redis-tier", c.Redis.URL, "--cache-size", cacheSize)
	if err != nil {
		return err
	}
	defer redisNode.Kill()
	postgresNode, err := r.addNode(ctx, c, "postgres-tier", "", "--cache-size", cacheSize)
	if err != nil {
		return err
	}
	defer postgresNode.Kill()
	visits, err := r.clusterScript(c, load.Uniform)
	if err != nil {
		return err
	}

	report := r.Report
	turnLength := r.shortTurn(5)
	report.Printf("  Uniform visits, in turns of %v. Beyond the local tier, --cache-size is %s.", turnLength, cacheSize)
	results, err := r.Compare(turnLength,
		r.nodeSide(ctx, "local", c.warmNode, visits),
		r.nodeSide(ctx, "Redis", redisNode, visits),
		r.nodeSide(ctx, "PostgreSQL", postgresNode, visits),
	)
	if err != nil {
		return err
	}

	redisRatio := medianRatio(harness.Sample.Rate, results[1], results[0])
	postgresRatio := medianRatio(harness.Sample.Rate, results[2], results[0])
	report.Header("local", "Redis", "PostgreSQL")
	printNodeRows(report, results...)
	report.BlankLine()
	report.CheckAtLeast("Redis's rate against the local tier's", redisRatio, minRedisTierRatio)
	report.CheckAtLeast("PostgreSQL's rate against it", postgresRatio, minPostgresTierRatio)
	report.CheckNoFailures("the nodes'", results...)
	return nil
}
