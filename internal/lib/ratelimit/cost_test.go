package ratelimit_test

import (
	"testing"
	"time"

	"atajo/internal/lib/ratelimit"
)

func TestRefusedRequestUsesUpNoBucket(t *testing.T) {
	rate := ratelimit.Rate{N: 3, Per: time.Hour}
	for name, shared := range map[string]ratelimit.SharedBuckets{
		"local":       nil,
		"shared":      &otherNodes{buckets: ratelimit.NewBuckets(rate, 100)},
		"unreachable": &otherNodes{down: true},
	} {
		limiter := ratelimit.NewVariableLimiter(shared)
		take := func(tokens int, keys ...string) (refused string) {
			var costs []ratelimit.Cost
			for _, key := range keys {
				costs = append(costs, ratelimit.Cost{Bucket: limiter.Bucket(key, rate), Tokens: tokens})
			}
			if i, wait := ratelimit.TakeAll(t.Context(), costs); wait > 0 {
				return keys[i]
			}
			return ""
		}
		got := [...]string{take(2, "c"), take(1, "a"), take(2, "a", "b", "c"), take(2, "a", "b"), take(1, "a")}
		if want := [...]string{"", "", "c", "", "a"}; got != want {
			t.Errorf("%s: the refusing buckets are %q; want %q", name, got, want)
		}
	}
}

func TestRateExceedsAnotherOnlyInBothBurstAndPace(t *testing.T) {
	for _, test := range []struct {
		rate, other string
		want        bool
	}{
		{"61/m", "60/m", true},
		{"60/s", "60/m", true},
		{"3600/h", "60/m", true},
		{"off", "60/m", true},
		{"60/m", "60/m", false},
		{"59/s", "60/m", false},
		{"3599/h", "60/m", false},
		{"60/m", "off", false},
		{"off", "off", false},
	} {
		rate, _ := ratelimit.ParseRate(test.rate)
		other, _ := ratelimit.ParseRate(test.other)
		if got := rate.Exceeds(other); got != test.want {
			t.Errorf("%s exceeds %s: %t", test.rate, test.other, got)
		}
	}
}
