//go:build linux

package main

import "context"

// tinyCache is the percentage of the links that a node caches when another tier
// is to answer.
const tinyCache = 1

// tiers plays the same uniform visits to three nodes, each set up so that a
// different tier answers. The rates have no target.
func tiers(ctx context.Context, l *lab) error {
	c, err := l.sharedCluster(ctx)
	if err != nil {
		return err
	}
	size := cacheFor(len(c.links), tinyCache)
	onRedis, err := l.join(ctx, c, "redis-tier", c.redis.URL, "--cache-size", size)
	if err != nil {
		return err
	}
	defer onRedis.kill()
	onPostgres, err := l.join(ctx, c, "postgres-tier", "", "--cache-size", size)
	if err != nil {
		return err
	}
	defer onPostgres.kill()
	visits, err := l.clusterVisits(c, uniform(l.random(), len(c.links), clusterDraws))
	if err != nil {
		return err
	}
	length := l.turnOver(5)
	l.out.printf("  Uniform visits, in turns of %v. Beyond the local tier, --cache-size is %s.", length, size)

	results, err := l.alternate(length,
		l.healthy(ctx, "local", c.warm, visits),
		l.healthy(ctx, "Redis", onRedis, visits),
		l.healthy(ctx, "PostgreSQL", onPostgres, visits),
	)
	if err != nil {
		return err
	}

	local := results[0]
	l.out.columns("local", "Redis", "PostgreSQL")
	l.out.nodeRows(results...)
	l.out.medians("rate against the local tier's", "%.2f",
		func(s sample) float64 { return s.rate() / local.median(sample.rate) }, results...)
	l.out.printf("")

	l.out.faultless("the nodes'", results...)
	return nil
}
