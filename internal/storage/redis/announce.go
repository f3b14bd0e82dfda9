package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"
)

// Announce tells all nodes, through Pub/Sub, that the change feed has new rows. It
// does not block. The message may be lost, which is harmless because nodes also
// poll the feed.
func (c *Client) Announce() { trySend(c.announceQueue, struct{}{}) }

// Announcements returns a channel that signals after any node, this one included,
// has called Announce. Several calls may result in one signal.
func (c *Client) Announcements() <-chan struct{} { return c.announcements }

func (c *Client) pubSubChannel() string { return c.keyPrefix + "changes" }

// publish sends one message for a batch of announcements. A failure does not open
// the circuit breaker, because a Redis that forbids Pub/Sub still works as a cache.
func (c *Client) publish(ctx context.Context, _ []struct{}) {
	if c.down.Load() {
		return
	}
	ctx, cancel := c.withTimeout(ctx, commandTimeout)
	defer cancel()
	c.redis.Publish(ctx, c.pubSubChannel(), "")
}

// subscribe passes on the announcements from Redis until ctx ends. After a failure,
// go-redis reconnects and subscribes again by itself.
func (c *Client) subscribe(ctx context.Context) {
	subscription := c.redis.Subscribe(ctx, c.pubSubChannel())
	defer subscription.Close()
	messages := subscription.Channel(goredis.WithChannelHealthCheckInterval(subscriptionIdleTimeout))
	for {
		select {
		case _, open := <-messages:
			if !open {
				return
			}
			trySend(c.announcements, struct{}{})
		case <-ctx.Done():
			return
		}
	}
}
