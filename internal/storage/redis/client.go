// Package redis gives the nodes of a cluster three things through Redis or Valkey:
// a shared cache of links (cache.go, read.go), announcements of new changes
// (announce.go), and shared rate limits (ratelimit.go).
//
// All three are optional. While Redis is down or hung, a circuit breaker
// (breaker.go) makes every method return at once, and the node carries on without.
// In a cluster, each shard (shard.go) has a breaker of its own.
//
// Reads, writes and announcements go through queues, so that concurrent
// commands share a round trip. All timeouts are in timeouts.go.
package redis

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/core/link"
)

// readWorkers is how many batches of reads may be in flight.
const readWorkers = 2

// Config holds the dependencies and settings of a Client.
type Config struct {
	// URL names one server, a Sentinel setup or a cluster. See newRedisClient.
	URL string
	// RootCAs verifies the server's certificate. If it is nil, the system's do.
	RootCAs *x509.CertPool
	// Certificates are offered to a server that asks for a client certificate.
	Certificates []tls.Certificate
	// Timeout is how long Get, and so a visit, waits for Redis.
	Timeout time.Duration
	// Instance is part of every key, so that several databases can share one Redis.
	Instance string
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Client is a node's connection to Redis. It is safe for concurrent use. Its
// queues are worked off only while Run is running.
type Client struct {
	config    Config
	redis     goredis.UniversalClient
	keyPrefix string

	shards *shardSet
	// down is true while the breakers of all shards are open. See breaker.go.
	down        atomic.Bool
	downMu      sync.Mutex // orders the updates of down
	getTimeouts prometheus.Counter
	writeLog    logLimit // for rejected writes

	buckets *buckets
	sharing sharingState

	// isCluster is true if the keys of one command must be in the same hash slot.
	isCluster atomic.Bool

	readMu   sync.Mutex
	openRead *readBatch // the batch that calls of Get join, or nil; guarded by readMu

	readQueue     chan *readBatch
	putQueue      chan link.VersionedRoute
	announceQueue chan struct{} // announcements to send
	announcements chan struct{} // announcements received
}

// Open returns a Client, and probes Redis once. It fails only if config is
// invalid, because a node must be able to start while Redis is down.
func Open(ctx context.Context, config Config) (*Client, error) {
	client, err := newRedisClient(config)
	if err != nil {
		return nil, err
	}
	keyPrefix := "atajo:" + config.Instance + ":"
	c := &Client{
		config:        config,
		redis:         client,
		keyPrefix:     keyPrefix,
		shards:        newShardSet(client, keyPrefix),
		buckets:       newBuckets(client),
		readQueue:     make(chan *readBatch, queueSize/maxBatchSize),
		putQueue:      make(chan link.VersionedRoute, queueSize),
		announceQueue: make(chan struct{}, 1),
		announcements: make(chan struct{}, 1),
	}
	_, isCluster := client.(*goredis.ClusterClient)
	c.isCluster.Store(isCluster)
	c.registerMetrics()
	c.probe(ctx)
	return c, nil
}

func (c *Client) registerMetrics() {
	factory := promauto.With(c.config.Metrics)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_redis_up",
		Help: "1 while this node uses Redis, and 0 while it does without.",
	}, func() float64 {
		if c.down.Load() {
			return 0
		}
		return 1
	})
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_redis_shards_down",
		Help: "Shards of Redis that this node does without. Any setup but a cluster is one shard.",
	}, func() float64 {
		down, _ := c.shards.countDown()
		return float64(down)
	})
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_rate_limits_shared",
		Help: "1 while this node shares its rate limits through Redis, and 0 while it applies any on its own.",
	}, func() float64 {
		if c.limitsAreShared() {
			return 1
		}
		return 0
	})
	c.getTimeouts = factory.NewCounter(prometheus.CounterOpts{
		Name: "atajo_redis_late_total",
		Help: "Look-ups that stopped waiting for Redis.",
	})
}

// Run sends the queued commands, receives announcements and probes Redis until ctx
// ends. It then closes the connections.
func (c *Client) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	for range readWorkers {
		workers.Go(func() { c.serveReads(ctx) })
	}
	workers.Go(func() { consumeInBatches(ctx, c.putQueue, c.writeBatch) })
	workers.Go(func() { consumeInBatches(ctx, c.announceQueue, c.publish) })
	workers.Go(func() { c.subscribe(ctx) })
	workers.Go(func() {
		c.probeLimits(ctx)
		repeat(ctx, limitsProbeInterval, c.probeLimits)
	})

	repeat(ctx, probeInterval, c.probe)
	_ = c.redis.Close() // this also ends any call in which a worker is blocked
	workers.Wait()
	return nil
}
