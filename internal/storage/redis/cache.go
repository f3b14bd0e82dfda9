package redis

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/core/link"
)

const (
	// valueFormat is part of each key. It must change whenever the fields of
	// link.VersionedRoute do, so that nodes of different releases never read each
	// other's values.
	valueFormat = "3"

	maxTTL = 24 * time.Hour
	// maxTTLJitter is the most by which a TTL is shortened at random, so that links
	// which were stored together do not expire together.
	maxTTLJitter = maxTTL / 10
)

// cacheKey returns "atajo:INSTANCE:EPOCH:FORMAT:DOMAIN:CODE". The value under that
// key is a link.VersionedRoute in JSON.
func (c *Client) cacheKey(epoch string, key link.Key) string {
	return c.keyPrefix + epoch + ":" + valueFormat + ":" + strconv.FormatInt(key.Domain, 10) + ":" + key.Code
}

// getRequest is a call of Get that is waiting for readBatch.
type getRequest struct {
	keys []string
	// reply receives the JSON for each key, with "" for a miss, or no elements at
	// all if Redis is down. It is buffered, because Get may have stopped waiting.
	reply chan []string
}

// Get returns one value for each key. A value's Route is nil if Redis does not have
// the key, or does not answer within Config.Timeout.
func (c *Client) Get(epoch string, keys ...link.Key) []link.VersionedRoute {
	values := make([]link.VersionedRoute, len(keys))
	if c.down.Load() {
		return values
	}
	request := &getRequest{reply: make(chan []string, 1)}
	for _, key := range keys {
		request.keys = append(request.keys, c.cacheKey(epoch, key))
	}
	if !trySend(c.getQueue, request) {
		return values
	}

	timer := time.NewTimer(c.config.Timeout)
	defer timer.Stop()
	select {
	case reply := <-request.reply:
		for i, encoded := range reply {
			if encoded == "" {
				continue
			}
			if err := json.Unmarshal([]byte(encoded), &values[i]); err != nil {
				values[i] = link.VersionedRoute{} // a damaged value counts as a miss
			}
		}
	case <-timer.C:
		c.getTimeouts.Inc()
	}
	return values
}

// readBatch reads the keys of all requests in one pipeline, and replies to each.
func (c *Client) readBatch(ctx context.Context, requests []*getRequest) {
	results := c.runPipeline(ctx, func(pipe goredis.Pipeliner) {
		for _, request := range requests {
			for _, key := range request.keys {
				pipe.Get(ctx, key)
			}
		}
	})
	for _, request := range requests {
		count := min(len(request.keys), len(results)) // there are no results while Redis is down
		var reply []string
		for _, result := range results[:count] {
			reply = append(reply, result.(*goredis.StringCmd).Val())
		}
		results = results[count:]
		request.reply <- reply
	}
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
			encoded, err := json.Marshal(value)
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
		if err := command.Err(); isFailure(err) && !goredis.IsOOMError(err) {
			c.openBreaker(ctx, err)
			break
		}
	}
	return commands
}
