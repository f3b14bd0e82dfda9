package resolve

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's fake clock, so their sleeps take no time.

const callTimeout = time.Second

var errCallFailed = errors.New("the call failed")

// newOpenBreaker returns a breaker that has just opened. One more call, which it
// allowed before it opened, is still running.
func newOpenBreaker(t *testing.T) *breaker {
	t.Helper()
	b := &breaker{log: slog.New(slog.DiscardHandler)}
	wantAllowed(t, b, true, "at first")
	for range breakerThreshold {
		wantAllowed(t, b, true, "below the threshold")
		b.record(errCallFailed)
	}
	wantAllowed(t, b, false, "at the threshold")
	return b
}

func wantAllowed(t *testing.T, b *breaker, want bool, when string) {
	t.Helper()
	if got := b.allow(callTimeout); got != want {
		t.Fatalf("%s, allow = %t; want %t", when, got, want)
	}
}

func TestOpenBreakerAllowsOneTrialAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newOpenBreaker(t)
		time.Sleep(breakerOpenTimeout)
		wantAllowed(t, b, true, "after the open timeout")
		wantAllowed(t, b, false, "during a trial")

		b.record(errCallFailed)
		wantAllowed(t, b, false, "right after a failed trial")
		time.Sleep(breakerOpenTimeout)
		wantAllowed(t, b, true, "some time after a failed trial")

		time.Sleep(callTimeout + breakerOpenTimeout)
		wantAllowed(t, b, true, "when a trial is overdue")
	})
}

func TestSuccessOfAnEarlierCallClosesTheBreakerAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newOpenBreaker(t)
		b.record(nil)
		for range 2 {
			wantAllowed(t, b, true, "after a success")
		}
	})
}
