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

// writeBatch stores values, in one pipeline for each shard.
func (c *Client) writeBatch(ctx context.Context, values []link.VersionedRoute) {
	if c.down.Load() {
		return
	}
	keys := make([]string, len(values))
	for i, value := range values {
		keys[i] = c.cacheKey(value.Epoch, value.Route.Key())
	}
	keyAt := func(i int) string { return keys[i] }
	c.shards.forEachShard(ctx, len(keys), keyAt, func(s *shard, indexes []int) {
		if s.rejectsWrites.Load() {
			return
		}
		pipe := c.redis.Pipeline()
		for _, i := range indexes {
			addSet(ctx, pipe, keys[i], values[i])
		}
		c.checkWrite(ctx, s, c.exec(ctx, pipe))
	})
}

// addSet queues the command that stores a value, if the value can be stored.
func addSet(ctx context.Context, pipe goredis.Pipeliner, key string, value link.VersionedRoute) {
	ttl := ttlFor(value.Route)
	if ttl < time.Millisecond {
		return // the link has expired, and go-redis takes a TTL of 0 or less for "never"
	}
	encoded, err := encodeValue(value)
	if err != nil {
		return
	}
	pipe.Set(ctx, key, encoded, ttl)
}

// checkWrite acts on the result of a write. A shard that rejects writes, because it
// is full or read-only, still serves what it has, so its breaker stays closed.
func (c *Client) checkWrite(ctx context.Context, s *shard, err error) {
	switch {
	case isRejection(err):
		s.rejectsWrites.Store(true)
		if c.writeLog.allow() {
			args := append(s.logArgs(), "error", c.shards.explain(err))
			c.config.Log.Warn("Redis rejects writes, so it caches no further links", args...)
		}
	case err != nil:
		c.openBreaker(ctx, s, err)
	}
}

// ttlFor returns how long to keep a link: about maxTTL, but not beyond its expiry.
func ttlFor(route *link.Route) time.Duration {
	ttl := maxTTL - rand.N(maxTTLJitter)
	if route.ExpiresAt.IsZero() {
		return ttl
	}
	return min(ttl, time.Until(route.ExpiresAt))
}

// exec sends a pipeline, and returns the first failure among its commands.
func (c *Client) exec(ctx context.Context, pipe goredis.Pipeliner) error {
	ctx, cancel := c.withTimeout(ctx, commandTimeout)
	defer cancel()
	commands, _ := pipe.Exec(ctx) // each command has its own error
	for _, command := range commands {
		if err := command.Err(); isFailure(err) {
			return err
		}
	}
	return nil
}
