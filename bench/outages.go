//go:build linux

package main

import (
	"context"

	"atajo/internal/testutil/servers"
)

// maxHungP99Ratio is the target for p99 during a hang, against the healthy p99.
const maxHungP99Ratio = 2

// partCache is the percentage of the links that the node for Redis's hang caches.
// About a quarter of Zipf visits to 100,000 links miss such a cache.
const partCache = 10

// outages hangs each service under Zipf visits. Kafka and PostgreSQL hang under
// a node that has every link cached, and Redis under one that needs it.
func outages(ctx context.Context, l *lab) error {
	c, err := l.sharedCluster(ctx)
	if err != nil {
		return err
	}
	size := cacheFor(len(c.links), partCache)
	partial, err := l.join(ctx, c, "part-cached", c.redis.URL, "--cache-size", size)
	if err != nil {
		return err
	}
	defer partial.kill()
	visits, err := l.clusterVisits(c, zipf(l.random(), len(c.links), clusterDraws))
	if err != nil {
		return err
	}
	earlier, err := countClicks(ctx, c.warm.atajo, partial.atajo)
	if err != nil {
		return err
	}
	length := l.turnOver(3)
	l.out.printf("  Zipf visits, in turns of %v. A hang begins with its turn, so it includes detection.", length)

	results, err := l.alternate(length,
		l.healthy(ctx, "healthy, with misses", partial, visits),
		l.hung(ctx, "Redis hung", partial, visits, c.redis.Server),
		l.healthy(ctx, "healthy, all cached", c.warm, visits),
		l.hung(ctx, "Kafka hung", c.warm, visits, c.kafka),
		l.hung(ctx, "PostgreSQL hung", c.warm, visits, c.postgres.Server),
	)
	if err != nil {
		return err
	}
	clicks, err := auditClicks(ctx, earlier, c.warm.atajo, partial.atajo)
	if err != nil {
		return err
	}

	missing, redis, cached, kafka, postgres := results[0], results[1], results[2], results[3], results[4]
	l.out.printf("\n  With cache misses (--cache-size %s), by what hangs:", size)
	l.out.row("", "%s", "nothing", "Redis")
	l.out.nodeRows(missing, redis)
	l.out.printf("\n  With every link cached, by what hangs:")
	l.out.row("", "%s", "nothing", "Kafka", "PostgreSQL")
	l.out.nodeRows(cached, kafka, postgres)
	l.out.printf("")

	p99 := func(s series) float64 { return s.median(sample.p99Millis) }
	l.out.atMost("p99 against healthy, Redis hung", p99(redis)/p99(missing), maxHungP99Ratio)
	l.out.atMost("p99 against healthy, Kafka hung", p99(kafka)/p99(cached), maxHungP99Ratio)
	l.out.atMost("p99 against healthy, PostgreSQL hung", p99(postgres)/p99(cached), maxHungP99Ratio)
	l.out.faultless("the nodes'", results...)
	clicks.report(l.out)
	return nil
}

// hung returns a side in whose turns a service hangs, from just before the first
// request to the last. It sits out the warm-up, which the node's healthy side plays.
func (l *lab) hung(ctx context.Context, name string, n *node, ld load, service *servers.Server) side {
	return side{name, func(t turn) (sample, error) {
		if t.warmUp {
			return sample{}, nil
		}
		return l.driveNode(ctx, n, ld, t, service.Hang, service.Resume)
	}}
}
