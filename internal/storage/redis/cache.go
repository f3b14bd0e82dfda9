package redis

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/core/link"
)

const (
	maxTTL = 24 * time.Hour
	// maxTTLJitter is the most by which a TTL is shortened at random, so that links
	// which were stored together do not expire together.
	maxTTLJitter = maxTTL / 10
)

// cacheKey returns "atajo:INSTANCE:EPOCH:FORMAT:DOMAIN:CODE". The value under that
// key is the result of encodeValue.
func (c *Client) cacheKey(epoch string, key link.Key) string {
	return c.keyPrefix + epoch + ":" + valueFormat + ":" + strconv.FormatInt(key.Domain, 10) + ":" + key.Code
}

// Put stores a value in the background, unless Redis is down or the queue is full.
// It may overwrite a newer value. Readers can tell that from the version.
func (c *Client) Put(value link.VersionedRoute) {
	if !c.down.Load() {
		trySend(c.putQueue, value)
	}
}

// writeBatch stores values in one pipeline.
func (c *Client) writeBatch(ctx context.Context, values []link.VersionedRoute) {
	c.runPipeline(ctx, func(pipe goredis.Pipeliner) {
		for _, value := range values {
			ttl := ttlFor(value.Route)
			if ttl < time.Millisecond {
				continue // the link has expired, and go-redis takes a TTL of 0 or less for "never"
			}
			encoded, err := encodeValue(value)
			if err != nil {
				continue
			}
			pipe.Set(ctx, c.cacheKey(value.Epoch, value.Route.Key()), encoded, ttl)
		}
	})
}

// ttlFor returns how long to keep a link: about maxTTL, but not beyond its expiry.
func ttlFor(route *link.Route) time.Duration {
	ttl := maxTTL - rand.N(maxTTLJitter)
	if route.ExpiresAt.IsZero() {
		return ttl
	}
	return min(ttl, time.Until(route.ExpiresAt))
}

// runPipeline sends the commands that addCommands adds, and returns them with their
// results. A failure opens the circuit breaker. While that is open, runPipeline
// sends nothing and returns nil.
func (c *Client) runPipeline(ctx context.Context, addCommands func(goredis.Pipeliner)) []goredis.Cmder {
	if c.down.Load() {
		return nil
	}
	pipe := c.redis.Pipeline()
	addCommands(pipe)

	execCtx, cancel := c.withTimeout(ctx, commandTimeout)
	defer cancel()
	commands, _ := pipe.Exec(execCtx) // each command has its own error
	for _, command := range commands {
		// A Redis that is out of memory rejects writes, but still serves what it has.
		// One that rejects an MGET across hash slots still serves single keys.
		if err := command.Err(); isFailure(err) && !goredis.IsOOMError(err) && !isCrossSlot(err) {
			c.openBreaker(ctx, err)
			break
		}
	}
	return commands
}
