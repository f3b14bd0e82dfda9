package ratelimit

import (
	"context"
	"net/netip"
	"time"
)

// maxLimiterKeys is how many users or addresses a Limiter remembers on one node.
const maxLimiterKeys = 100_000

// SharedBuckets are token buckets that all nodes of a cluster draw from.
type SharedBuckets interface {
	// Take works like Buckets.TakeResult. It returns an error quickly if the buckets cannot be reached.
	Take(ctx context.Context, key string, rate Rate, n int) (Result, error)
	// Refund works like Buckets.Refund. If the buckets cannot be reached, the tokens stay taken.
	Refund(ctx context.Context, key string, rate Rate, n int)
}

// Limiter applies one rate to each key. It keeps buckets on this node, and may also use shared ones.
type Limiter struct {
	rate   Rate
	local  *Buckets
	shared SharedBuckets // may be nil
}

// NewLimiter returns a Limiter. If shared is nil, each node counts on its own.
func NewLimiter(rate Rate, shared SharedBuckets) *Limiter {
	return &Limiter{rate: rate, local: NewBuckets(rate, maxLimiterKeys), shared: shared}
}

// Bucket returns the bucket of one key. Limiters that share buckets must not use the same key.
func (l *Limiter) Bucket(key string) Bucket { return Bucket{limiter: l, key: key} }

// VariableLimiter is a Limiter in which each key has a rate of its own.
type VariableLimiter struct {
	local  *Buckets
	shared SharedBuckets // may be nil
}

// NewVariableLimiter returns a VariableLimiter. If shared is nil, each node counts on its own.
func NewVariableLimiter(shared SharedBuckets) *VariableLimiter {
	return &VariableLimiter{local: newBucketsWithoutRate(maxLimiterKeys), shared: shared}
}

// Bucket returns the bucket of one key, which must always be given the same rate.
func (l *VariableLimiter) Bucket(key string, rate Rate) Bucket {
	limiter := &Limiter{rate: rate, local: l.local.withRate(rate), shared: l.shared}
	return limiter.Bucket(key)
}

// Bucket is the token bucket of one key in a Limiter. Its methods return 0 if the request is allowed, and otherwise
// how long to wait.
type Bucket struct {
	limiter *Limiter
	key     string
}

// Rate returns the rate at which the bucket fills.
func (b Bucket) Rate() Rate { return b.limiter.rate }

// Take takes n tokens from the shared bucket. If there is none, or it cannot be reached, it uses this node's.
func (b Bucket) Take(ctx context.Context, n int) time.Duration {
	result, _ := b.take(ctx, n)
	return result.Wait
}

// take is Take, and also reports which bucket it has used.
func (b Bucket) take(ctx context.Context, n int) (result Result, isShared bool) {
	if result, ok := b.takeShared(ctx, n); ok {
		return result, true
	}
	return b.limiter.local.TakeResult(b.key, n, time.Now()), false
}

// TakeLocalAndShared takes n tokens from this node's bucket, and then from the shared one if that can be reached.
// It keeps this node's bucket current, so that PeekLocal is of use.
func (b Bucket) TakeLocalAndShared(ctx context.Context, n int) time.Duration {
	if wait := b.limiter.local.Take(b.key, n, time.Now()); wait > 0 {
		return wait
	}
	result, _ := b.takeShared(ctx, n)
	return result.Wait
}

// PeekLocal checks whether this node's bucket has a token, without taking it.
func (b Bucket) PeekLocal() time.Duration {
	return b.limiter.local.Wait(b.key, time.Now())
}

// ChargeLocal takes a token from this node's bucket, which goes into debt if it has none.
func (b Bucket) ChargeLocal() {
	b.limiter.local.Charge(b.key, time.Now())
}

func (b Bucket) takeShared(ctx context.Context, n int) (result Result, ok bool) {
	if b.limiter.shared == nil {
		return Result{}, false
	}
	result, err := b.limiter.shared.Take(ctx, b.key, b.limiter.rate, n)
	return result, err == nil
}

// ProxyFactor is how many times one client's limit all the clients behind a proxy get together.
const ProxyFactor = 10

// AddressLimiter applies a rate to each client address, and a multiple of it to the wider IPv6 networks that hold the
// address. A client address that was reported by a proxy which the operator has not named could be forged, so each such
// proxy has a wider limit of its own.
type AddressLimiter struct {
	networks []*Limiter // one for each of AddressKeys
	proxies  *Limiter
}

// NewAddressLimiter returns an AddressLimiter with the given rate for each client. shared may be nil.
func NewAddressLimiter(rate Rate, shared SharedBuckets) *AddressLimiter {
	l := &AddressLimiter{proxies: NewLimiter(rate.times(ProxyFactor), shared)}
	for _, level := range ipv6Levels() {
		l.networks = append(l.networks, NewLimiter(rate.times(level.rateFactor), shared))
	}
	return l
}

// Buckets returns the buckets that must all allow a request for the given resource. untrustedProxy may be the zero
// address. The narrowest bucket comes first, so that a client who is over its limit uses up none of the wider ones.
func (l *AddressLimiter) Buckets(resource string, client, untrustedProxy netip.Addr) []Bucket {
	var buckets []Bucket
	for i, key := range AddressKeys(client) {
		buckets = append(buckets, l.networks[i].Bucket("address:"+key+":"+resource))
	}
	if untrustedProxy.IsValid() {
		buckets = append(buckets, l.proxies.Bucket("proxy:"+AddressKeys(untrustedProxy)[0]+":"+resource))
	}
	return buckets
}

// RoundUpToSeconds rounds a wait up to whole seconds, for a message that tells somebody when to try again.
func RoundUpToSeconds(wait time.Duration) time.Duration {
	return (wait + time.Second - 1).Truncate(time.Second)
}
