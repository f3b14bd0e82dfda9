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

// withBucket calls use with a full bucket. A Take that timed out may have taken
// its tokens all the same, so after an error it begins again with another.
func withBucket(t *testing.T, use func(key string) error) {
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
	first := run(t, Config{})
	nodes := []*Client{first, run(t, Config{Instance: first.config.Instance})}
	withBucket(t, func(key string) error {
		waits, errs := make([]time.Duration, 24), make([]error, 24)
		var takers sync.WaitGroup
		for i := range waits {
			takers.Go(func() { waits[i], errs[i] = nodes[i%2].Take(t.Context(), key, tenADay, 1) })
		}
		takers.Wait()
		if err := errors.Join(errs...); err != nil {
			return err
		}
		granted := 0
		for _, wait := range waits {
			if wait == 0 {
				granted++
			}
		}
		if granted != tenADay.N {
			t.Errorf("%d tokens were granted; want %d", granted, tenADay.N)
		}
		return nil
	})
}

func TestTakeIsAllOrNothingAndTellsTheWait(t *testing.T) {
	c, stranger := run(t, Config{}), run(t, Config{})
	token := tenADay.Per / time.Duration(tenADay.N)
	withBucket(t, func(key string) error {
		begun := time.Now()
		for i, step := range []struct {
			client *Client
			key    string
			n      int
			wait   time.Duration
		}{
			{c, key, 7, 0},
			{c, key, 5, 2 * token},
			{c, key, 3, 0},
			{c, key, 1, token},
			{c, key + "-other", 10, 0},
			{stranger, key, 10, 0},
		} {
			wait, err := step.client.Take(t.Context(), step.key, tenADay, step.n)
			if err != nil {
				return err
			}
			if wait > step.wait || wait < step.wait-time.Since(begun)-time.Second {
				t.Errorf("step %d: the wait for %d tokens is %v; want %v", i, step.n, wait, step.wait)
			}
		}
		return nil
	})
}

func TestBucketRefillsAndThenLeavesNoKey(t *testing.T) {
	c, rate := run(t, Config{}), ratelimit.Rate{N: 1, Per: 200 * time.Millisecond}
	for range 2 {
		eventually(t, "there is a token", func() bool {
			wait, err := c.Take(t.Context(), "ana", rate, 1)
			return wait == 0 && err == nil
		})
	}
	eventually(t, "the key is gone", func() bool {
		keys, err := c.redis.Keys(t.Context(), c.prefix+"*").Result()
		return len(keys) == 0 && err == nil
	})
}
