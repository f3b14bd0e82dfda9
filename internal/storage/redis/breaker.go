package redis

// The circuit breaker is the flag Client.down. One failed cache command or probe
// opens it, and only a successful probe closes it. Probes run in the background,
// so no visit ever waits to find out that Redis is still down.
//
// It is not github.com/sony/gobreaker, which tests a server by letting real calls
// through after a timeout, and takes a mutex to read its state. Here that would
// make visits wait for a hung Redis, and add a lock to each of their look-ups.

import (
	"context"
	"errors"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const probeInterval = 250 * time.Millisecond

func (c *Client) probeUntilDone(ctx context.Context) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			c.probe(ctx)
		case <-ctx.Done():
		}
	}
}

// probe opens or closes the breaker according to whether Redis works. It reads a
// key instead of sending PING, so that it fails whenever a look-up would: without
// a password, on a cluster's redirection, or while the server is still loading.
func (c *Client) probe(ctx context.Context) {
	probeCtx, cancel := c.withTimeout(ctx, probeTimeout)
	defer cancel()
	if err := c.redis.Get(probeCtx, c.keyPrefix+"probe").Err(); isFailure(err) {
		c.openBreaker(ctx, err)
		return
	}
	if wasDown := c.down.Swap(false); wasDown {
		c.config.Log.Info("Redis is back")
	}
}

// isFailure reports whether a command has failed. A missing key is not a failure.
func isFailure(err error) bool {
	return err != nil && !errors.Is(err, goredis.Nil)
}

// openBreaker stops the use of Redis because of cause, and logs that once. It does
// nothing if ctx has ended, since the failure is then due to the shutdown.
func (c *Client) openBreaker(ctx context.Context, cause error) {
	if ctx.Err() != nil {
		return
	}
	if wasDown := c.down.Swap(true); wasDown {
		return
	}
	if goredis.HasErrorPrefix(cause, "MOVED") {
		cause = errors.New("the server is part of a cluster; add ?cluster=true to --redis")
	}
	c.config.Log.Warn("Redis is out of reach; going on without it", "error", cause)
}
