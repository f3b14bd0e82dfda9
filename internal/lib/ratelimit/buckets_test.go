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

func at(offset time.Duration) time.Time {
	return time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC).Add(offset)
}

func (b *Buckets) stored() (keys int) {
	for i := range b.shards {
		keys += len(b.shards[i].fullAt)
	}
	return keys
}

func TestBucketsBehaveLikeCountedTokens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// One token comes back each second, so the model can count whole ones.
		burst := rapid.IntRange(1, 10).Draw(t, "burst")
		b := NewBuckets(Rate{burst, time.Duration(burst) * time.Second}, 100)
		tokens := map[string]int{"a": burst, "b": burst}
		now := at(0)
		waitFor := func(key string, n int) time.Duration { return time.Duration(max(n-tokens[key], 0)) * time.Second }
		t.Repeat(map[string]func(*rapid.T){
			"pause": func(t *rapid.T) {
				seconds := rapid.IntRange(1, 12).Draw(t, "seconds")
				now = now.Add(time.Duration(seconds) * time.Second)
				for key := range tokens {
					tokens[key] = min(tokens[key]+seconds, burst)
				}
			},
			"take": func(t *rapid.T) {
				key, n := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key"), rapid.IntRange(0, burst).Draw(t, "n")
				want := waitFor(key, n)
				if got := b.Take(key, n, now); got != want {
					t.Fatalf("Take = %v, want %v", got, want)
				}
				if want == 0 {
					tokens[key] -= n
				}
			},
			"": func(t *rapid.T) {
				if got, want := b.Wait("a", now), waitFor("a", 1); got != want {
					t.Fatalf("Wait = %v, want %v", got, want)
				}
			},
		})
	})
}

func TestBurstIsExactAndTheWaitIsEnough(t *testing.T) {
	for _, rate := range []Rate{{1, day}, {7, time.Second}, {3000, time.Minute}, {math.MaxInt32, day}, {math.MaxInt32, time.Second}, {math.MaxInt, day}} {
		b := NewBuckets(rate, 10)
		if wait := b.Take("k", rate.N, at(0)); wait != 0 {
			t.Errorf("%v: the burst must wait %v", rate, wait)
		}
		wait := b.Take("k", 1, at(0))
		if wait <= 0 || b.Take("k", 1, at(wait-1)) != 1 || b.Take("k", 1, at(wait)) != 0 {
			t.Errorf("%v: the next token does not come after exactly %v", rate, wait)
		}
	}
}

func TestOffRateGrantsEverything(t *testing.T) {
	b := NewBuckets(Rate{}, 10)
	if b.Take("k", math.MaxInt, at(0)) != 0 || b.Take("k", 1, at(0)) != 0 || b.Wait("k", at(0)) != 0 {
		t.Error("got a wait")
	}
}

func TestWaitStoresNothing(t *testing.T) {
	b := NewBuckets(Rate{1, time.Minute}, 10)
	if wait := b.Wait("k", at(0)); wait != 0 || b.stored() != 0 {
		t.Errorf("got a wait of %v and %d keys", wait, b.stored())
	}
}

func TestFloodOfKeysIsBoundedAndFreesNoDrainedKey(t *testing.T) {
	for _, maxKeys := range []int{2, 100, 5000} {
		b := NewBuckets(Rate{10, time.Minute}, maxKeys)
		b.Take("drained", 10, at(0))
		for i := range 4 * maxKeys {
			if b.Take(strconv.Itoa(i), 1, at(0)) != 0 || b.stored() > maxKeys {
				t.Fatalf("new key %d was refused, or %d keys exceed %d", i, b.stored(), maxKeys)
			}
		}
		if b.Wait("drained", at(0)) == 0 {
			t.Errorf("with %d keys, the flood refilled the drained bucket", maxKeys)
		}
	}
}

func TestFullBucketsAreForgottenFirst(t *testing.T) {
	b := NewBuckets(Rate{1, time.Minute}, 3)
	b.Take("refilled 1", 1, at(0))
	b.Take("refilled 2", 1, at(0))
	b.Take("refilling", 1, at(time.Second))
	b.Take("new", 1, at(time.Minute))
	if wait := b.Wait("refilling", at(time.Minute)); wait != time.Second || b.stored() != 2 {
		t.Errorf("got a wait of %v and %d keys, want 1s and 2", wait, b.stored())
	}
}

func TestConcurrentCallersGetExactlyTheBurst(t *testing.T) {
	const burst = 500
	b := NewBuckets(Rate{burst, day}, 1000)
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
	b := NewBuckets(Rate{2, time.Minute}, 10)
	b.Take("k", 1, at(time.Millisecond))
	if wait := b.Take("k", 1, at(0)); wait != 0 {
		t.Errorf("got a wait of %v", wait)
	}
}
