package ratelimit

import (
	"context"
	"time"
)

// Cost is a number of tokens that a request needs from one bucket.
type Cost struct {
	Bucket Bucket
	Tokens int
}

// TakeAll takes every cost from its bucket, as Bucket.Take does, and returns a wait of 0. If one bucket has too few
// tokens, TakeAll refunds the others, and returns the index of that cost and how long to wait for it.
//
// Tokens are missing from a bucket until they are refunded, so the buckets that the fewest clients share belong first.
//
// If ctx has a Quota, TakeAll notes in it the bucket that has refused, or else the one with the fewest tokens left.
func TakeAll(ctx context.Context, costs []Cost) (refused int, wait time.Duration) {
	if len(costs) == 0 {
		noteChecked(ctx)
		return 0, 0
	}
	first := costs[0]
	result, isShared := first.Bucket.take(ctx, first.Tokens)
	if result.Wait > 0 {
		noteQuota(ctx, first.Bucket.Rate(), result)
		return 0, result.Wait
	}
	refused, wait = TakeAll(ctx, costs[1:])
	if wait == 0 {
		noteQuota(ctx, first.Bucket.Rate(), result)
		return 0, 0
	}
	first.refund(ctx, isShared)
	return refused + 1, wait
}

func (c Cost) refund(ctx context.Context, isShared bool) {
	limiter := c.Bucket.limiter
	if isShared {
		limiter.shared.Refund(context.WithoutCancel(ctx), c.Bucket.key, limiter.rate, c.Tokens)
		return
	}
	limiter.local.Refund(c.Bucket.key, c.Tokens, time.Now())
}

// RefundAll gives back what TakeAll has taken. It refunds both the shared bucket and this node's, since either may have
// been used. The other one is then full, or cannot be reached.
func RefundAll(ctx context.Context, costs []Cost) {
	for _, c := range costs {
		c.refund(ctx, false)
		if c.Bucket.limiter.shared != nil {
			c.refund(ctx, true)
		}
	}
}
