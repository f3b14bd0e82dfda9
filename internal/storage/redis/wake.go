package redis

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Announce tells all nodes that the change feed has news. It does not wait, and
// the message may be lost: nodes also poll.
func (c *Client) Announce() { offer(c.announce, struct{}{}) }

// Announcements signals after any node has called Announce.
func (c *Client) Announcements() <-chan struct{} { return c.announcements }

func (c *Client) channel() string { return c.prefix + "changes" }

// publish leaves the breaker alone: a Redis that forbids Pub/Sub is still a cache.
func (c *Client) publish(ctx context.Context, _ []struct{}) {
	if !c.down.Load() {
		ctx, cancel := context.WithTimeout(ctx, c.patience(commandPatience))
		defer cancel()
		c.redis.Publish(ctx, c.channel(), "")
	}
}

// listen relies on the library to subscribe again after a failure.
func (c *Client) listen(ctx context.Context) {
	subscription := c.redis.Subscribe(ctx, c.channel())
	defer subscription.Close()
	messages := subscription.Channel(goredis.WithChannelHealthCheckInterval(2 * time.Second))
	for {
		select {
		case _, open := <-messages:
			if !open {
				return
			}
			offer(c.announcements, struct{}{})
		case <-ctx.Done():
			return
		}
	}
}
