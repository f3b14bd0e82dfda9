package ratelimit

import (
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// at returns a fixed time plus the offset.
func at(offset time.Duration) time.Time {
	return time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC).Add(offset)
}

func (b *Buckets) storedKeys() int {
	keys := 0
	for i := range b.shards {
		keys += len(b.shards[i].fullAt)
	}
	return keys
}

func TestBucketsMatchAModelThatCountsTokens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// One token is refilled each second, so the model can count whole tokens.
		burst := rapid.IntRange(1, 10).Draw(t, "burst")
		b := NewBuckets(Rate{N: burst, Per: time.Duration(burst) * time.Second}, 100)
		tokens := map[string]int{"a": burst, "b": burst}
		now := at(0)
		modelWait := func(key string, n int) time.Duration {
			missing := max(n-tokens[key], 0)
			return time.Duration(missing) * time.Second
		}
		t.Repeat(map[string]func(*rapid.T){
			"advance the clock": func(t *rapid.T) {
				seconds := rapid.IntRange(1, 12).Draw(t, "seconds")
				now = now.Add(time.Duration(seconds) * time.Second)
				for key := range tokens {
					tokens[key] = min(tokens[key]+seconds, burst)
				}
			},
			"take": func(t *rapid.T) {
				key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
				n := rapid.IntRange(0, burst).Draw(t, "n")
				want := modelWait(key, n)
				if got := b.Take(key, n, now); got != want {
					t.Fatalf("Take = %v, want %v", got, want)
				}
				if want == 0 {
					tokens[key] -= n
				}
			},
			// rapid runs the action with the empty name after every other action.
			"": func(t *rapid.T) {
				want := modelWait("a", 1)
				if got := b.Wait("a", now); got != want {
					t.Fatalf("Wait = %v, want %v", got, want)
				}
			},
		})
	})
}

func TestBurstAndWaitAreExact(t *testing.T) {
	rates := []Rate{
		{N: 1, Per: day},
		{N: 7, Per: time.Second},
		{N: 3000, Per: time.Minute},
		{N: math.MaxInt32, Per: day},
		{N: math.MaxInt32, Per: time.Second},
		{N: math.MaxInt, Per: day},
	}
	for _, rate := range rates {
		b := NewBuckets(rate, 10)
		if wait := b.Take("k", rate.N, at(0)); wait != 0 {
			t.Errorf("%v: the burst must wait %v", rate, wait)
		}
		wait := b.Take("k", 1, at(0))
		waitJustBefore := b.Take("k", 1, at(wait-time.Nanosecond))
		waitOnTime := b.Take("k", 1, at(wait))
		if wait <= 0 || waitJustBefore != time.Nanosecond || waitOnTime != 0 {
			t.Errorf("%v: the next token does not come after exactly %v", rate, wait)
		}
	}
}

func TestOffRateGrantsEverything(t *testing.T) {
	b := NewBuckets(Rate{}, 10)
	if b.Take("k", math.MaxInt, at(0)) != 0 || b.Take("k", 1, at(0)) != 0 || b.Wait("k", at(0)) != 0 {
		t.Error("a rate that is off made a caller wait")
	}
}

func TestWaitStoresNothing(t *testing.T) {
	b := NewBuckets(Rate{N: 1, Per: time.Minute}, 10)
	if wait := b.Wait("k", at(0)); wait != 0 || b.storedKeys() != 0 {
		t.Errorf("got a wait of %v and %d keys", wait, b.storedKeys())
	}
}

func TestFloodOfKeysIsBoundedAndDoesNotRefillAnEmptyBucket(t *testing.T) {
	for _, maxKeys := range []int{2, 100, 5000} {
		b := NewBuckets(Rate{N: 10, Per: time.Minute}, maxKeys)
		b.Take("empty", 10, at(0))
		for i := range 4 * maxKeys {
			if b.Take(strconv.Itoa(i), 1, at(0)) != 0 || b.storedKeys() > maxKeys {
				t.Fatalf("new key %d was rejected, or %d keys exceed %d", i, b.storedKeys(), maxKeys)
			}
		}
		if b.Wait("empty", at(0)) == 0 {
			t.Errorf("with %d keys, the flood refilled the empty bucket", maxKeys)
		}
	}
}

func TestFullBucketsAreEvictedFirst(t *testing.T) {
	b := NewBuckets(Rate{N: 1, Per: time.Minute}, 3)
	b.Take("refilled 1", 1, at(0))
	b.Take("refilled 2", 1, at(0))
	b.Take("refilling", 1, at(time.Second))
	b.Take("new", 1, at(time.Minute))
	if wait := b.Wait("refilling", at(time.Minute)); wait != time.Second || b.storedKeys() != 2 {
		t.Errorf("got a wait of %v and %d keys, want 1s and 2", wait, b.storedKeys())
	}
}

func TestConcurrentCallersGetExactlyTheBurst(t *testing.T) {
	const burst = 500
	b := NewBuckets(Rate{N: burst, Per: day}, 1000)
	var granted atomic.Int64
	var wg sync.WaitGroup
	for caller := range 8 {
		wg.Go(func() {
			for range 100 {
				if b.Take("k", 1, at(time.Duration(caller))) == 0 {
					granted.Add(1)
				}
			}
		})
	}
	wg.Wait()
	if granted.Load() != burst {
		t.Errorf("granted %d, want %d", granted.Load(), burst)
	}
}

func TestCallerWithAnOlderClockReadingGetsTheLastToken(t *testing.T) {
	b := NewBuckets(Rate{N: 2, Per: time.Minute}, 10)
	b.Take("k", 1, at(time.Millisecond))
	if wait := b.Take("k", 1, at(0)); wait != 0 {
		t.Errorf("got a wait of %v", wait)
	}
}
