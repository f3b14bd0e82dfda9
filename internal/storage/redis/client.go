// Package redis is the cache that nodes share, their way to wake each other,
// and their common rate limits. It works on Redis and Valkey. Nothing depends
// on it: while it is down or hung, every method returns at once.
package redis

import (
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/core/link"
)

const (
	// commandPatience is how long Redis may take before it counts as down. A
	// visit gives up much sooner, but a busy node must not blame Redis.
	commandPatience = 250 * time.Millisecond
	probeInterval   = 250 * time.Millisecond
	// probePatience also covers finding the master, and TLS.
	probePatience = time.Second
)

// Config is what a Client needs.
type Config struct {
	URL     string
	RootCAs *x509.CertPool // nil for the system's
	// Timeout is how long a visit waits for the cache.
	Timeout time.Duration
	// Instance keeps apart the databases that share one Redis.
	Instance string
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Client is safe for concurrent use. It does its work in Run.
type Client struct {
	config Config
	redis  goredis.UniversalClient
	prefix string
	// down is the breaker. Any failure sets it, and only a probe clears it, so
	// no visit pays for finding out that Redis is still away.
	down atomic.Bool
	late prometheus.Counter

	gets          chan *get
	puts          chan link.VersionedRoute
	announce      chan struct{}
	announcements chan struct{}
}

// Open fails only for a bad Config: a node starts without Redis.
func Open(ctx context.Context, config Config) (*Client, error) {
	client, err := connect(config.URL, config.RootCAs)
	if err != nil {
		return nil, err
	}
	c := &Client{
		config: config, redis: client, prefix: "atajo:" + config.Instance + ":",
		gets: make(chan *get, maxQueued), puts: make(chan link.VersionedRoute, maxQueued),
		announce: make(chan struct{}, 1), announcements: make(chan struct{}, 1),
	}
	factory := promauto.With(config.Metrics)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_redis_up", Help: "1 while this node uses Redis, and 0 while it does without.",
	}, func() float64 {
		if c.down.Load() {
			return 0
		}
		return 1
	})
	c.late = factory.NewCounter(prometheus.CounterOpts{
		Name: "atajo_redis_late_total", Help: "Look-ups that stopped waiting for Redis.",
	})
	c.probe(ctx)
	return c, nil
}

// Run works until ctx ends, and then closes the connections.
func (c *Client) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	for range readers {
		workers.Go(func() { inBatches(ctx, c.gets, c.read) })
	}
	workers.Go(func() { inBatches(ctx, c.puts, c.write) })
	workers.Go(func() { inBatches(ctx, c.announce, c.publish) })
	workers.Go(func() { c.listen(ctx) })

	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			c.probe(ctx)
		case <-ctx.Done():
		}
	}
	_ = c.redis.Close() // ends the calls that workers are waiting in
	workers.Wait()
	return nil
}

// patience returns the usual deadline, unless even a visit may wait longer.
func (c *Client) patience(usual time.Duration) time.Duration { return max(usual, c.config.Timeout) }

// probe reads a key rather than pinging, so that it meets what look-ups meet:
// a missing password, a cluster's redirection, a server that is still loading.
func (c *Client) probe(ctx context.Context) {
	probing, cancel := context.WithTimeout(ctx, c.patience(probePatience))
	defer cancel()
	if c.check(ctx, c.redis.Get(probing, c.prefix+"probe").Err()) && c.down.Swap(false) {
		c.config.Log.Info("Redis is back")
	}
}

// check opens the breaker if err is a failure that the end of ctx did not
// cause, and reports whether all is well.
func (c *Client) check(ctx context.Context, err error) bool {
	if err == nil || errors.Is(err, goredis.Nil) {
		return true
	}
	if ctx.Err() == nil && !c.down.Swap(true) {
		if goredis.HasErrorPrefix(err, "MOVED") {
			err = errors.New("the server is part of a cluster; add ?cluster=true to --redis")
		}
		c.config.Log.Warn("Redis is out of reach; going on without it", "error", err)
	}
	return false
}
