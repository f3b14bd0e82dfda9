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
	// valueFormat is part of each key. It must change whenever link.Stamped does,
	// so that nodes of different versions never read each other's values.
	valueFormat = "3"

	maxLife = 24 * time.Hour
	// lifeJitter keeps links that were stored together from expiring together.
	lifeJitter = maxLife / 10

	readers = 2
)

func (c *Client) cacheKey(epoch string, key link.Key) string {
	return c.prefix + epoch + ":" + valueFormat + ":" + strconv.FormatInt(key.Domain, 10) + ":" + key.Code
}

// get is a look-up on its way to a reader.
type get struct {
	keys   []string
	answer chan []string // has room for its one answer; empty for a miss
}

// Get returns a value for each key. Its Route is nil if the cache has none, or
// does not answer within Config.Patience.
func (c *Client) Get(epoch string, keys ...link.Key) []link.VersionedRoute {
	values := make([]link.VersionedRoute, len(keys))
	if c.down.Load() {
		return values
	}
	g := &get{answer: make(chan []string, 1)}
	for _, key := range keys {
		g.keys = append(g.keys, c.cacheKey(epoch, key))
	}
	if !offer(c.gets, g) {
		return values
	}

	timer := time.NewTimer(c.config.Timeout)
	defer timer.Stop()
	select {
	case answer := <-g.answer:
		for i, text := range answer {
			if text == "" || json.Unmarshal([]byte(text), &values[i]) != nil {
				values[i] = link.VersionedRoute{}
			}
		}
	case <-timer.C:
		c.late.Inc()
	}
	return values
}

func (c *Client) read(ctx context.Context, gets []*get) {
	results := c.pipelined(ctx, func(pipe goredis.Pipeliner) {
		for _, g := range gets {
			for _, key := range g.keys {
				pipe.Get(ctx, key)
			}
		}
	})
	for _, g := range gets {
		var answer []string
		for range min(len(g.keys), len(results)) {
			answer, results = append(answer, results[0].(*goredis.StringCmd).Val()), results[1:]
		}
		g.answer <- answer
	}
}

// Put stores a value soon, unless Redis is down or the queue is full. It may
// overwrite a newer value; its version tells readers so.
func (c *Client) Put(value link.VersionedRoute) {
	if !c.down.Load() {
		offer(c.puts, value)
	}
}

func (c *Client) write(ctx context.Context, values []link.VersionedRoute) {
	c.pipelined(ctx, func(pipe goredis.Pipeliner) {
		for _, value := range values {
			life := maxLife - rand.N(lifeJitter)
			if expiresAt := value.Route.ExpiresAt; !expiresAt.IsZero() {
				life = min(life, time.Until(expiresAt))
			}
			if text, err := json.Marshal(value); err == nil && life >= time.Millisecond {
				pipe.Set(ctx, c.cacheKey(value.Epoch, value.Route.Key()), text, life)
			}
		}
	})
}

// pipelined runs the commands that queue adds, and returns them. While Redis is
// down it returns none.
func (c *Client) pipelined(ctx context.Context, queue func(goredis.Pipeliner)) []goredis.Cmder {
	if c.down.Load() {
		return nil
	}
	pipe := c.redis.Pipeline()
	queue(pipe)
	running, cancel := context.WithTimeout(ctx, c.patience(commandPatience))
	defer cancel()
	commands, _ := pipe.Exec(running)
	for _, command := range commands {
		// A full Redis refuses writes, and still serves what it has.
		if err := command.Err(); !goredis.IsOOMError(err) && !c.check(ctx, err) {
			break
		}
	}
	return commands
}
