package manage

import (
	"strconv"
	"time"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/ratelimit"
)

// limitKeys bounds the users or addresses whose buckets a node remembers.
const limitKeys = 100_000

// limit is one rate of new links, with a bucket for each user or address.
type limit struct {
	rate    ratelimit.Rate
	buckets *ratelimit.Buckets
}

func newLimit(rate ratelimit.Rate) *limit {
	return &limit{rate: rate, buckets: ratelimit.NewBuckets(rate, limitKeys)}
}

// spend charges the caller for n new links, or for none.
func (m *Manager) spend(c auth.Caller, n int) error {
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
	if wait := l.buckets.Take(key, n, time.Now()); wait > 0 {
		return link.Limited(wait, "the limit on new links, %s, is reached; try again in %s", l.rate, (wait + time.Second - 1).Truncate(time.Second))
	}
	return nil
}
