package redis

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"atajo/internal/lib/ratelimit"
)

const limitsProbeInterval = 2 * time.Second

var errDown = errors.New("no connection to Redis")

// sharingState says whether the shared buckets work. It is safe for concurrent use.
type sharingState struct {
	// failed is the last request that failed, or nil once its bucket works again. In
	// a cluster, the fault may be in that bucket's shard alone.
	failed atomic.Pointer[takeRequest]
	// warned is true from the warning about a failure to the news of its end.
	warned atomic.Bool
	log    logLimit
}

// Take takes n tokens from the bucket that all nodes share under key, or none if the
// bucket has too few. It returns an error if the bucket cannot be used, and reports
// that in the log and in a metric.
func (c *Client) Take(ctx context.Context, key string, rate ratelimit.Rate, n int) (ratelimit.Result, error) {
	cost := time.Duration(float64(rate.Per) * float64(n) / float64(rate.N))
	return c.take(ctx, takeRequest{key: c.keyPrefix + "rate:" + key, cost: cost, size: rate.Per})
}

// Refund puts back n tokens that Take has taken. It reports a failure as Take does.
func (c *Client) Refund(ctx context.Context, key string, rate ratelimit.Rate, n int) {
	_, _ = c.Take(ctx, key, rate, -n)
}

func (c *Client) take(ctx context.Context, request takeRequest) (ratelimit.Result, error) {
	if c.down.Load() {
		return ratelimit.Result{}, errDown
	}
	takeCtx, cancel := c.withTimeout(ctx, commandTimeout)
	defer cancel()
	s, err := c.shards.find(takeCtx, request.key)
	if err != nil || s.down.Load() {
		return ratelimit.Result{}, errDown
	}

	debt, err := c.buckets.take(takeCtx, request)
	if err != nil && ctx.Err() == nil {
		c.reportUnshared(request, err)
	}
	return request.result(debt), err
}

func (c *Client) reportUnshared(request takeRequest, cause error) {
	c.sharing.failed.Store(&request)
	if c.sharing.log.allow() {
		c.sharing.warned.Store(true)
		c.config.Log.Warn("rate limits cannot be shared through Redis, so each node applies them on its own",
			"error", c.shards.explain(cause))
	}
}

// probeLimits tests the shared buckets by taking no tokens from one, so that a fault
// and its end are noticed even without requests.
func (c *Client) probeLimits(ctx context.Context) {
	request := takeRequest{key: c.keyPrefix + "rate:probe", size: time.Second}
	failed := c.sharing.failed.Load()
	if failed != nil {
		request = takeRequest{key: failed.key, size: failed.size}
	}
	if _, err := c.take(ctx, request); err != nil {
		return
	}
	if c.sharing.failed.CompareAndSwap(failed, nil) && c.sharing.warned.Swap(false) {
		c.config.Log.Info("rate limits are shared again")
	}
}

func (c *Client) limitsAreShared() bool {
	shardsDown, _ := c.shards.countDown()
	return !c.down.Load() && shardsDown == 0 && c.sharing.failed.Load() == nil
}
