package ratelimit

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	maxShards       = 256
	minKeysPerShard = 256

	// maxBurst limits the size of a bucket, so that adding its refill time to the clock cannot overflow.
	maxBurst = math.MaxInt64 / 4
)

// Buckets holds a token bucket for each key. A bucket starts full, with the rate's N tokens, and refills at an even
// pace. Buckets is safe for concurrent use.
//
// It uses the generic cell rate algorithm (GCRA): the only state of a bucket is the time at which it will be full
// again. That time is stored under a seeded 64-bit hash of the key, so a key takes the same memory whatever its
// length, and the caller's string is never retained.
type Buckets struct {
	burst    int64         // the tokens in a full bucket
	interval time.Duration // the time that it takes to refill one token
	origin   time.Time     // shards store times as offsets from this one, on the monotonic clock
	seed     maphash.Seed
	shards   []shard // empty if the rate is off
}

// shard holds some of the buckets under a lock of its own. Its times are offsets from Buckets.origin.
type shard struct {
	mu sync.Mutex
	// fullAt maps the hash of a key to the time at which its bucket will be full. A missing bucket is full.
	fullAt  map[uint64]time.Duration
	maxKeys int
	// now is the latest time that Take has been given. It keeps time from running backwards when callers acquire
	// the lock in a different order than they read the clock.
	now time.Duration
}

// NewBuckets returns Buckets that store at most maxKeys keys, or one key if maxKeys is less than that. At the limit
// the fullest buckets are evicted, so a client cannot refill its empty bucket by sending a flood of new keys.
func NewBuckets(rate Rate, maxKeys int) *Buckets {
	if rate.Off() {
		return &Buckets{}
	}
	return newBucketsWithoutRate(maxKeys).withRate(rate)
}

// newBucketsWithoutRate returns Buckets that are of use only through withRate.
func newBucketsWithoutRate(maxKeys int) *Buckets {
	shardCount := min(max(maxKeys/minKeysPerShard, 1), maxShards)
	shards := make([]shard, shardCount)
	for i := range shards {
		shards[i] = shard{
			fullAt:  make(map[uint64]time.Duration),
			maxKeys: max(maxKeys/shardCount, 1),
			now:     math.MinInt64,
		}
	}
	return &Buckets{origin: time.Now(), seed: maphash.MakeSeed(), shards: shards}
}

// withRate returns Buckets that share their memory with b, and apply the given rate. One key must always be used with
// the same rate.
func (b *Buckets) withRate(rate Rate) *Buckets {
	if rate.Off() {
		return &Buckets{}
	}
	other := *b
	other.burst = min(int64(rate.N), maxBurst)
	other.interval = max(rate.Per/time.Duration(other.burst), time.Nanosecond)
	return &other
}

// Take removes n tokens from the key's bucket and returns 0. If the bucket has fewer, Take removes none and returns
// how long it will be until it has n. n must not exceed the rate's N.
func (b *Buckets) Take(key string, n int, now time.Time) (wait time.Duration) {
	if n <= 0 {
		return 0
	}
	return b.TakeResult(key, n, now).Wait
}

// TakeResult is Take, and also says how full the bucket is afterwards. With an n of 0 it only looks.
func (b *Buckets) TakeResult(key string, n int, now time.Time) Result {
	if len(b.shards) == 0 {
		return Result{}
	}
	s, hash := b.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	s.now = max(s.now, now.Sub(b.origin))
	// The tokens are available if, without them, the bucket would be full again no later than an empty one would.
	before := s.timeUntilFull(hash, s.now)
	after := before + b.timeToRefill(int64(n))
	if wait := after - b.timeToRefill(b.burst); wait > 0 {
		return Result{Wait: wait, UntilFull: before}
	}
	s.store(hash, after)
	return Result{UntilFull: after}
}

// Refund puts back n tokens that Take has removed.
func (b *Buckets) Refund(key string, n int, now time.Time) {
	if len(b.shards) == 0 || n <= 0 {
		return
	}
	s, hash := b.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	s.now = max(s.now, now.Sub(b.origin))
	s.store(hash, max(s.timeUntilFull(hash, s.now)-b.timeToRefill(int64(n)), 0))
}

// Charge removes one token from the key's bucket, for something that has already happened. An empty bucket goes into
// debt, so that requests which all passed Wait at the same time are all paid for.
func (b *Buckets) Charge(key string, now time.Time) {
	if len(b.shards) == 0 {
		return
	}
	s, hash := b.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	s.now = max(s.now, now.Sub(b.origin))
	s.store(hash, s.timeUntilFull(hash, s.now)+b.timeToRefill(1))
}

// Wait returns how long it will be until the key's bucket has a token, or 0 if it has one. It does not block,
// takes no token and stores nothing.
func (b *Buckets) Wait(key string, now time.Time) time.Duration {
	if len(b.shards) == 0 {
		return 0
	}
	s, hash := b.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	latest := max(s.now, now.Sub(b.origin))
	untilFull := s.timeUntilFull(hash, latest) + b.timeToRefill(1)
	return max(untilFull-b.timeToRefill(b.burst), 0)
}

// shardOf returns the shard that holds a key's bucket, and the hash under which it does.
func (b *Buckets) shardOf(key string) (*shard, uint64) {
	hash := maphash.String(b.seed, key)
	return &b.shards[hash%uint64(len(b.shards))], hash
}

// timeToRefill returns the time that it takes to refill n tokens.
func (b *Buckets) timeToRefill(n int64) time.Duration {
	return time.Duration(min(n, maxBurst)) * b.interval
}

// timeUntilFull returns how long after now a bucket will be full, or 0 if it is full.
func (s *shard) timeUntilFull(hash uint64, now time.Duration) time.Duration {
	if fullAt, stored := s.fullAt[hash]; stored && fullAt > now {
		return fullAt - now
	}
	return 0
}

// store records how long it will be until a bucket is full.
func (s *shard) store(hash uint64, untilFull time.Duration) {
	if _, stored := s.fullAt[hash]; !stored && len(s.fullAt) >= s.maxKeys {
		s.evict()
	}
	s.fullAt[hash] = s.now + untilFull
}

// evict deletes every full bucket, and then the fullest of the others until an eighth of the shard is free. Freeing
// that much at once amortizes the cost of the sort over many new keys.
func (s *shard) evict() {
	maps.DeleteFunc(s.fullAt, func(_ uint64, fullAt time.Duration) bool { return fullAt <= s.now })
	keep := s.maxKeys - max(s.maxKeys/8, 1)
	if len(s.fullAt) <= keep {
		return
	}
	emptiestFirst := slices.SortedFunc(maps.Keys(s.fullAt), func(a, b uint64) int {
		return cmp.Compare(s.fullAt[b], s.fullAt[a])
	})
	for _, hash := range emptiestFirst[keep:] {
		delete(s.fullAt, hash)
	}
}
