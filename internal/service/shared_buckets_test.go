package service

import (
	"context"
	"strings"
	"testing"

	"atajo/internal/lib/ratelimit"
)

// keyRecorder keeps the keys that it is asked for.
type keyRecorder []string

func (r *keyRecorder) Take(_ context.Context, key string, _ ratelimit.Rate, _ int) (ratelimit.Result, error) {
	*r = append(*r, key)
	return ratelimit.Result{}, nil
}

func (r *keyRecorder) Refund(_ context.Context, key string, _ ratelimit.Rate, _ int) {
	*r = append(*r, key)
}

func TestSharedBucketsHideAddressesAlikeOnAllNodesOfAnInstallation(t *testing.T) {
	const key = "address:203.0.113.7:report"
	var keys keyRecorder
	_, _ = withHashedKeys(&keys, []byte("one")).Take(t.Context(), key, ratelimit.Rate{}, 1)
	withHashedKeys(&keys, []byte("one")).Refund(t.Context(), key, ratelimit.Rate{}, 1)
	withHashedKeys(&keys, []byte("two")).Refund(t.Context(), key, ratelimit.Rate{}, 1)
	withHashedKeys(&keys, []byte("one")).Refund(t.Context(), "address:203.0.113.8:report", ratelimit.Rate{}, 1)
	if strings.Contains(keys[0], "203.0") || keys[0] != keys[1] || keys[0] == keys[2] || keys[0] == keys[3] {
		t.Errorf("got the keys %q; want no address, and only the first two the same", keys)
	}
}
