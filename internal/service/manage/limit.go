package manage

import (
	"context"
	"math"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

// limitKeys bounds the users or addresses whose buckets a node remembers.
const limitKeys = 100_000

// SharedBuckets are token buckets that all nodes draw from.
type SharedBuckets interface {
	// Take is ratelimit.Buckets.Take. It fails soon if it cannot tell.
	Take(ctx context.Context, key string, rate ratelimit.Rate, n int) (wait time.Duration, err error)
}

// limit is one rate, with a bucket for each user or address.
type limit struct {
	rate    ratelimit.Rate
	buckets *ratelimit.Buckets
}

func newLimit(rate ratelimit.Rate) *limit {
	return &limit{rate: rate, buckets: ratelimit.NewBuckets(rate, limitKeys)}
}

// unnamedProxyShare is how many addresses' worth of a limit all clients behind
// one unnamed proxy have together. That bounds what a forged X-Forwarded-For gains.
const unnamedProxyShare = 10

// addressLimit is a limit for each client's address, and a wider one for each
// unnamed proxy.
type addressLimit struct{ client, proxy *limit }

func newAddressLimit(rate ratelimit.Rate) addressLimit {
	wider := rate
	wider.N = min(rate.N, math.MaxInt/unnamedProxyShare) * unnamedProxyShare
	return addressLimit{client: newLimit(rate), proxy: newLimit(wider)}
}

// bucket is one key of a limit.
type bucket struct {
	*limit
	key string
}

// bucketsOf returns the buckets that must all have room for a request. The
// client's comes first, so that a client who is over it costs the others nothing.
func (l addressLimit) bucketsOf(subject string, from visitor.Origin) []bucket {
	buckets := []bucket{{l.client, "address:" + ratelimit.AddressKey(from.Client) + ":" + subject}}
	if from.UnnamedProxy.IsValid() {
		buckets = append(buckets, bucket{l.proxy, "proxy:" + ratelimit.AddressKey(from.UnnamedProxy) + ":" + subject})
	}
	return buckets
}

// spend charges the caller for n new links, or for none.
func (m *Manager) spend(ctx context.Context, c auth.Principal, n int) error {
	buckets := []bucket{{m.userLimit, "user:" + strconv.FormatInt(c.User.ID, 10)}}
	if c.Anonymous() {
		buckets = m.anonymousLimit.bucketsOf("create", c.Origin)
	}
	rate := buckets[0].rate
	if rate.Off() || n == 0 {
		return nil
	}
	if n > rate.N {
		return errs.RateLimited(rate.Per, "%d links are more than the limit of %s allows at once; send at most %d", n, rate, rate.N)
	}
	for _, b := range buckets {
		if wait := m.take(ctx, b, n); wait > 0 {
			return errs.RateLimited(wait, "the limit on new links, %s, is reached; try again in %s", b.rate, wholeSeconds(wait))
		}
	}
	return nil
}

// take falls back on this node's own buckets.
func (m *Manager) take(ctx context.Context, b bucket, n int) time.Duration {
	if shared := m.config.Buckets; shared != nil {
		if wait, err := shared.Take(ctx, b.key, b.rate, n); err == nil {
			return wait
		}
	}
	return b.buckets.Take(b.key, n, time.Now())
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
