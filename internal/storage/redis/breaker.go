package redis

// Each shard has a circuit breaker, the flag shard.down. One failed cache command
// or probe opens it, and only a successful probe closes it. Probes run in the
// background, so no visit ever waits to find out that a shard is still down.
//
// It is not github.com/sony/gobreaker, which tests a server by letting real calls
// through after a timeout, and takes a mutex to read its state. Here that would
// make visits wait for a hung Redis, and add a lock to each of their look-ups.

import (
	"context"
	"errors"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const probeInterval = 250 * time.Millisecond

// repeat calls task at every interval until ctx ends.
func repeat(ctx context.Context, interval time.Duration, task func(context.Context)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			task(ctx)
		case <-ctx.Done():
		}
	}
}

// probe opens or closes the breaker of each shard, according to whether it works.
func (c *Client) probe(ctx context.Context) {
	refreshCtx, cancel := c.withTimeout(ctx, probeTimeout)
	defer cancel()
	if err := c.shards.refresh(refreshCtx); err != nil {
		if wasDown := c.down.Swap(true); !wasDown && ctx.Err() == nil {
			c.config.Log.Warn(outOfReachMessage, "error", err)
		}
		return
	}

	var probes sync.WaitGroup
	for _, s := range c.shards.all() {
		probes.Go(func() { c.probeShard(ctx, s) })
	}
	probes.Wait()
	c.updateDown()
}

// probeShard reads a key instead of sending PING, so that it fails whenever a
// look-up would: without a password, on a cluster's redirection, or while the server
// is still loading.
func (c *Client) probeShard(ctx context.Context, s *shard) {
	probeCtx, cancel := c.withTimeout(ctx, probeTimeout)
	defer cancel()
	if err := c.redis.Get(probeCtx, s.probeKey).Err(); isFailure(err) {
		c.openBreaker(ctx, s, err)
		return
	}
	s.rejectsWrites.Store(false)
	if wasDown := s.down.Swap(false); wasDown {
		c.updateDown()
		c.config.Log.Info("Redis is back", s.logArgs()...)
	}
}

// isFailure reports whether a command has failed. A missing key is not a failure.
func isFailure(err error) bool {
	return err != nil && !errors.Is(err, goredis.Nil)
}

// isRejection reports whether Redis has answered a command with an error, as
// opposed to not answering.
func isRejection(err error) bool {
	_, isReply := errors.AsType[goredis.Error](err)
	return isReply && isFailure(err)
}

const outOfReachMessage = "Redis is out of reach; going on without it, and with rate limits for this node alone"

// openBreaker stops the use of a shard because of cause, and logs that once. It does
// nothing if ctx has ended, since the failure is then due to the shutdown.
func (c *Client) openBreaker(ctx context.Context, s *shard, cause error) {
	if ctx.Err() != nil {
		return
	}
	if wasDown := s.down.Swap(true); wasDown {
		return
	}
	c.updateDown()
	c.config.Log.Warn(outOfReachMessage, append(s.logArgs(), "error", c.shards.explain(cause))...)
}

// updateDown sets Client.down from the breakers of the shards.
func (c *Client) updateDown() {
	c.downMu.Lock()
	defer c.downMu.Unlock()
	down, total := c.shards.countDown()
	c.down.Store(down == total)
}
