package ratelimit_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"time"

	"atajo/internal/lib/ratelimit"
)

// otherNodes stands for buckets that all nodes share.
type otherNodes struct {
	buckets *ratelimit.Buckets
	down    bool
}

func (o *otherNodes) Take(_ context.Context, key string, _ ratelimit.Rate, n int) (ratelimit.Result, error) {
	if o.down {
		return ratelimit.Result{}, errors.New("unreachable")
	}
	return o.buckets.TakeResult(key, n, time.Now()), nil
}

func (o *otherNodes) Refund(_ context.Context, key string, _ ratelimit.Rate, n int) {
	o.buckets.Refund(key, n, time.Now())
}

func TestSharedBucketsHoldOverNodesAndLocalOnesWhenTheyAreDown(t *testing.T) {
	rate := ratelimit.Rate{N: 1, Per: time.Hour}
	for name, take := range map[string]func(ratelimit.Bucket, context.Context, int) time.Duration{
		"Take":               ratelimit.Bucket.Take,
		"TakeLocalAndShared": ratelimit.Bucket.TakeLocalAndShared,
	} {
		shared := &otherNodes{buckets: ratelimit.NewBuckets(rate, 100)}
		allowed := func(node *ratelimit.Limiter, key string) bool { return take(node.Bucket(key), t.Context(), 1) == 0 }
		first := ratelimit.NewLimiter(rate, shared)
		second := ratelimit.NewLimiter(rate, shared)

		if !allowed(first, "ana") || allowed(second, "ana") {
			t.Errorf("%s: two nodes together did not allow exactly one request", name)
		}
		shared.down = true
		if !allowed(first, "ben") || allowed(first, "ben") {
			t.Errorf("%s: a node on its own did not allow exactly one request", name)
		}
	}
}

func TestForgedAddressesBehindOneProxyGainTenTimesTheRate(t *testing.T) {
	limiter := ratelimit.NewAddressLimiter(ratelimit.Rate{N: 1, Per: time.Hour}, nil)
	proxy := netip.MustParseAddr("10.0.0.1")
	client := netip.MustParseAddr("203.0.113.0")
	allowed := 0
	for range 30 {
		client = client.Next()
		buckets := limiter.Buckets("create", client, proxy)
		if buckets[0].Take(t.Context(), 1) == 0 && buckets[1].Take(t.Context(), 1) == 0 {
			allowed++
		}
	}
	if allowed != 10 {
		t.Errorf("%d requests were allowed; want 10", allowed)
	}
	if buckets := limiter.Buckets("create", client, netip.Addr{}); len(buckets) != 1 || buckets[0].PeekLocal() == 0 {
		t.Errorf("without a proxy the client has %d buckets, or its own is not used up", len(buckets))
	}
}
