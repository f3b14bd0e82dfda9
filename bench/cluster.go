//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

const (
	// cachedLinkBytes is roughly what a link weighs in a node's cache. The
	// reports show the share of look-ups that a cache really answered.
	cachedLinkBytes = 450
	// minCacheKiB is the smallest cache that a node accepts.
	minCacheKiB = 64
	// clusterDraws is the length of a load of visits to a cluster.
	clusterDraws = 1_000_000
)

// A cluster is one installation on the services, with its links all in Redis.
type cluster struct {
	*services
	links []link
	warm  *node // has Redis, and every link in its local cache
}

// sharedCluster returns the lab's cluster, and sets it up for the first caller.
func (l *lab) sharedCluster(ctx context.Context) (*cluster, error) {
	s, err := l.sharedServices(ctx)
	if err != nil || l.cluster != nil {
		return l.cluster, err
	}
	c := &cluster{services: s}
	if c.warm, err = l.join(ctx, c, "warm", s.redis.URL); err != nil {
		return nil, err
	}
	began := time.Now()
	if c.links, err = c.warm.createLinks(ctx, drafts(l.random(), l.links)); err != nil {
		return nil, err
	}
	l.out.printf("  Created %d links in %.1f s.", len(c.links), time.Since(began).Seconds())

	if err := c.warm.verify(ctx, c.warm.host, c.links); err != nil {
		return nil, err
	}
	l.cluster = c
	return c, l.settle(ctx, c.warm)
}

// join starts a node of the cluster; redisURL may be empty. The node has a Kafka
// topic of its own name, so that it records all its own clicks and no others.
func (l *lab) join(ctx context.Context, c *cluster, name, redisURL string, extra ...string) (*node, error) {
	kafka := []string{"--kafka", c.kafka.Addr, "--kafka-topic", name, "--kafka-group", name}
	return l.startNode(ctx, name, c.postgres.URL, redisURL, append(kafka, extra...)...)
}

// cacheFor returns a --cache-size that holds about that percentage of the links.
func cacheFor(links, percent int) string {
	return fmt.Sprintf("%dKiB", max(minCacheKiB, links*cachedLinkBytes*percent/100/1024))
}

// clusterVisits returns a keep-alive load of visits to the cluster's links, in that
// order, all by one visitor.
func (l *lab) clusterVisits(c *cluster, order []int) (load, error) {
	return l.newLoad(column{visitRequests(clusterHost, c.links, "Connection: keep-alive", browserHeaders, oneVisitor), order})
}
