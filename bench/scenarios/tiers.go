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
// respectively answer nearly all lookups. The rates have no target.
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

	localRate := results[0].Median(harness.Sample.Rate)
	relativeRate := func(s harness.Sample) float64 { return s.Rate() / localRate }
	report.Header("local", "Redis", "PostgreSQL")
	printNodeRows(report, results...)
	report.Medians("rate against the local tier's", "%.2f", relativeRate, results...)
	report.BlankLine()
	report.CheckNoFailures("the nodes'", results...)
	return nil
}
