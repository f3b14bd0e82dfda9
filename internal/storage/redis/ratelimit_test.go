package redis

import (
	"crypto/rand"
	"errors"
	"sync"
	"testing"
	"time"

	"atajo/internal/lib/ratelimit"
)

var tenADay = ratelimit.Rate{N: 10, Per: 24 * time.Hour}

// withFullBucket calls use with the key of a full bucket. If use returns an error, it
// starts again with a new key, because a Take that timed out may still have taken
// its tokens.
func withFullBucket(t *testing.T, use func(key string) error) {
	t.Helper()
	eventually(t, "Redis answers every Take", func() bool {
		err := use(rand.Text())
		if err != nil {
			t.Log(err)
		}
		return err == nil
	})
}

func TestNodesShareOneBucket(t *testing.T) {
	first := startClient(t, Config{})
	nodes := []*Client{first, startClient(t, Config{Instance: first.config.Instance})}
	withFullBucket(t, func(key string) error {
		const calls = 24
		results := make([]ratelimit.Result, calls)
		errs := make([]error, calls)
		var takers sync.WaitGroup
		for i := range results {
			takers.Go(func() { results[i], errs[i] = nodes[i%2].Take(t.Context(), key, tenADay, 1) })
		}
		takers.Wait()
		if err := errors.Join(errs...); err != nil {
			return err
		}
		granted := 0
		for _, result := range results {
			if result.Wait == 0 {
				granted++
			}
		}
		if granted != tenADay.N {
			t.Errorf("%d tokens were granted; want %d", granted, tenADay.N)
		}
		return nil
	})
}

func TestTakeIsAllOrNothingAndReturnsTheWait(t *testing.T) {
	c := startClient(t, Config{})
	otherInstance := startClient(t, Config{})
	perToken := tenADay.Per / time.Duration(tenADay.N)
	withFullBucket(t, func(key string) error {
		start := time.Now()
		for i, step := range []struct {
			client *Client
			key    string
			n      int
			wait   time.Duration
		}{
			{c, key, 7, 0},
			{c, key, 5, 2 * perToken},
			{c, key, 3, 0},
			{c, key, 1, perToken},
			{c, key + "-other", 10, 0},
			{otherInstance, key, 10, 0},
		} {
			result, err := step.client.Take(t.Context(), step.key, tenADay, step.n)
			if err != nil {
				return err
			}
			if wait := result.Wait; wait > step.wait || wait < step.wait-time.Since(start)-time.Second {
				t.Errorf("step %d: the wait for %d tokens is %v; want %v", i, step.n, wait, step.wait)
			}
		}
		return nil
	})
}

func TestBucketRefillsAndThenLeavesNoKey(t *testing.T) {
	c := startClient(t, Config{})
	rate := ratelimit.Rate{N: 1, Per: 200 * time.Millisecond}
	for range 2 {
		eventually(t, "there is a token", func() bool {
			result, err := c.Take(t.Context(), "ana", rate, 1)
			return result.Wait == 0 && err == nil
		})
	}
	eventually(t, "the key is gone", func() bool {
		keys, err := c.redis.Keys(t.Context(), c.keyPrefix+"*").Result()
		return len(keys) == 0 && err == nil
	})
}

func TestRefundRestoresTokensButNeverOverfills(t *testing.T) {
	for _, noScripts := range []bool{false, true} {
		c := startClient(t, Config{})
		c.buckets.noScripts.Store(noScripts)
		withFullBucket(t, func(key string) error {
			for i, step := range []struct {
				n       int // negative for a refund
				allowed bool
			}{{-5, true}, {10, true}, {1, false}, {-4, true}, {5, false}, {4, true}} {
				// Refund is this call, but does not say whether Redis has answered.
				result, err := c.Take(t.Context(), key, tenADay, step.n)
				if err != nil {
					return err
				}
				if (result.Wait == 0) != step.allowed {
					t.Errorf("without scripts %t, step %d: the wait is %v", noScripts, i, result.Wait)
				}
			}
			return nil
		})
	}
}

func TestEveryNodeLearnsHowMuchOfABucketIsLeft(t *testing.T) {
	for _, noScripts := range []bool{false, true} {
		first := startClient(t, Config{})
		nodes := []*Client{first, startClient(t, Config{Instance: first.config.Instance})}
		withFullBucket(t, func(key string) error {
			for i, step := range []struct{ n, missing int }{{0, 0}, {1, 1}, {6, 7}, {5, 7}, {0, 7}, {3, 10}} {
				node := nodes[i%2]
				node.buckets.noScripts.Store(noScripts)
				result, err := node.Take(t.Context(), key, tenADay, step.n)
				if err != nil {
					return err
				}
				want := tenADay.Per / time.Duration(tenADay.N) * time.Duration(step.missing)
				if result.UntilFull.Round(time.Hour/5) != want {
					t.Errorf("without scripts %t, step %d: %+v; want it full in %v", noScripts, i, result, want)
				}
			}
			return nil
		})
	}
}
