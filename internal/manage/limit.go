package manage

import (
	"context"
	"strconv"
	"time"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/ratelimit"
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

// spend charges the caller for n new links, or for none.
func (m *Manager) spend(ctx context.Context, c auth.Caller, n int) error {
	l, key := m.userLimit, "user:"+strconv.FormatInt(c.User.ID, 10)
	if c.Anonymous() {
		l, key = m.anonymousLimit, "address:"+ratelimit.AddressKey(c.Address)
	}
	if l.rate.Off() || n == 0 {
		return nil
	}
	if n > l.rate.N {
		return link.Limited(l.rate.Per, "%d links are more than the limit of %s allows at once; send at most %d", n, l.rate, l.rate.N)
	}
	if wait := m.take(ctx, l, key, n); wait > 0 {
		return link.Limited(wait, "the limit on new links, %s, is reached; try again in %s", l.rate, wholeSeconds(wait))
	}
	return nil
}

// take falls back on this node's own buckets.
func (m *Manager) take(ctx context.Context, l *limit, key string, n int) time.Duration {
	if shared := m.config.Buckets; shared != nil {
		if wait, err := shared.Take(ctx, key, l.rate, n); err == nil {
			return wait
		}
	}
	return l.buckets.Take(key, n, time.Now())
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
