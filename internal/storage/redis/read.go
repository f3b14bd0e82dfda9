package redis

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/core/link"
)

// readBatch holds the keys of the calls of Get that share one round trip, and one
// timeout.
type readBatch struct {
	keys  []any       // strings; guarded by Client.readMu while the batch is open
	timer *time.Timer // ends the batch Config.Timeout after its first call

	endOnce sync.Once
	done    chan struct{} // closed once the fields below are set
	values  []string      // one for each key, with "" for a miss; nil if Redis did not answer
	isLate  bool
}

// end wakes the batch's callers, unless an earlier call has done so.
func (b *readBatch) end(values []string, isLate bool) {
	b.endOnce.Do(func() {
		b.values = values
		b.isLate = isLate
		close(b.done)
	})
}

// Get returns one value for each key. A value's Route is nil if Redis does not have
// the key, or does not answer within Config.Timeout.
func (c *Client) Get(epoch string, keys ...link.Key) []link.VersionedRoute {
	values := make([]link.VersionedRoute, len(keys))
	if c.down.Load() {
		return values
	}
	batch, offset := c.joinRead(epoch, keys)
	if batch == nil {
		return values
	}

	<-batch.done
	if batch.isLate {
		c.getTimeouts.Inc()
	}
	if batch.values != nil {
		for i := range values {
			values[i] = decodeValue(epoch, batch.values[offset+i])
		}
	}
	return values
}

// joinRead adds keys to the open batch or to a new one, and returns the position of
// the first of them. The batch is nil if the queue is full.
func (c *Client) joinRead(epoch string, keys []link.Key) (batch *readBatch, offset int) {
	c.readMu.Lock()
	defer c.readMu.Unlock()
	if c.openRead == nil || len(c.openRead.keys) >= maxBatchSize {
		c.openRead = c.queueRead()
	}
	batch = c.openRead
	if batch == nil {
		return nil, 0
	}
	offset = len(batch.keys)
	for _, key := range keys {
		batch.keys = append(batch.keys, c.cacheKey(epoch, key))
	}
	return batch, offset
}

// queueRead returns a new batch that is waiting for a worker, or nil if the queue
// is full.
func (c *Client) queueRead() *readBatch {
	batch := &readBatch{done: make(chan struct{})}
	batch.timer = time.AfterFunc(c.config.Timeout, func() {
		c.closeRead(batch)
		batch.end(nil, true)
	})
	if !trySend(c.readQueue, batch) {
		batch.timer.Stop()
		return nil
	}
	return batch
}

// closeRead stops further calls from joining a batch.
func (c *Client) closeRead(batch *readBatch) {
	c.readMu.Lock()
	defer c.readMu.Unlock()
	if c.openRead == batch {
		c.openRead = nil
	}
}

// serveReads answers queued batches until ctx ends. A batch grows only until a
// worker is free, so a lone call is not delayed.
func (c *Client) serveReads(ctx context.Context) {
	for {
		select {
		case batch := <-c.readQueue:
			runtime.Gosched() // lets requests that are already runnable join the batch
			c.closeRead(batch)
			batch.end(c.readValues(ctx, batch.keys), false)
			batch.timer.Stop()
		case <-ctx.Done():
			return
		}
	}
}

// readValues returns the value of each key, with "" for a miss, or nil if Redis
// does not answer.
func (c *Client) readValues(ctx context.Context, keys []any) []string {
	if c.down.Load() {
		return nil
	}
	if c.isCluster.Load() {
		return c.readValuesSeparately(ctx, keys)
	}
	command := goredis.NewStringSliceCmd(ctx, slices.Concat([]any{"mget"}, keys)...)
	pipe := c.redis.Pipeline()
	_ = pipe.Process(ctx, command) // this only queues the command
	err := c.exec(ctx, pipe)
	if isCrossSlot(err) {
		// A cluster that has one shard works without cluster=true in its URL.
		c.isCluster.Store(true)
		return c.readValuesSeparately(ctx, keys)
	}
	if err != nil {
		c.openBreaker(ctx, c.shards.only, err)
		return nil
	}
	if len(command.Val()) != len(keys) {
		return nil
	}
	return command.Val()
}

// readValuesSeparately is readValues with a command for each key. A cluster needs
// that, because it rejects an MGET whose keys are in different hash slots.
//
// Each shard gets a pipeline of its own. When one pipeline for several shards times
// out, go-redis fails all of its commands, so the shard at fault is not known.
func (c *Client) readValuesSeparately(ctx context.Context, keys []any) []string {
	values := make([]string, len(keys))
	keyAt := func(i int) string { return keys[i].(string) }
	c.shards.forEachShard(ctx, len(keys), keyAt, func(s *shard, indexes []int) {
		pipe := c.redis.Pipeline()
		commands := make([]*goredis.StringCmd, len(indexes))
		for n, i := range indexes {
			commands[n] = pipe.Get(ctx, keyAt(i))
		}
		if err := c.exec(ctx, pipe); err != nil {
			c.openBreaker(ctx, s, err)
		}
		for n, i := range indexes {
			values[i] = commands[n].Val()
		}
	})
	return values
}

func isCrossSlot(err error) bool {
	return err != nil && goredis.HasErrorPrefix(err, "CROSSSLOT")
}
