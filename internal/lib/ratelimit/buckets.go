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
	maxShards    = 256
	minShardKeys = 256

	// maxBurst leaves room to add a bucket's refill time to the clock.
	maxBurst = math.MaxInt64 / 4
)

// Buckets holds a token bucket for each key. A bucket starts full, with the
// rate's N tokens, and refills evenly. Buckets is safe for concurrent use.
//
// A bucket is stored as the time at which it will be full again (the generic
// cell rate algorithm), under a seeded 64-bit hash of its key. So a key costs
// the same whatever its length, and the caller's string is never kept.
type Buckets struct {
	burst    int64
	interval time.Duration // the time in which one token comes back
	origin   time.Time     // times are offsets from this, on the monotonic clock
	seed     maphash.Seed
	shards   []shard // none if the rate is off
}

type shard struct {
	mu      sync.Mutex
	fullAt  map[uint64]time.Duration
	maxKeys int

	// latest keeps time from running backwards when callers reach the lock in
	// another order than they read the clock.
	latest time.Duration
}

// NewBuckets returns buckets that remember at most maxKeys keys, and at least
// one. Beyond that the fullest are forgotten, so a flood of new keys does not
// refill a drained bucket.
func NewBuckets(rate Rate, maxKeys int) *Buckets {
	if rate.Off() {
		return &Buckets{}
	}
	burst := min(int64(rate.N), maxBurst)
	shards := make([]shard, min(max(maxKeys/minShardKeys, 1), maxShards))
	for i := range shards {
		shards[i] = shard{
			fullAt:  make(map[uint64]time.Duration),
			maxKeys: max(maxKeys/len(shards), 1),
			latest:  math.MinInt64,
		}
	}
	return &Buckets{
		burst:    burst,
		interval: max(rate.Per/time.Duration(burst), 1),
		origin:   time.Now(),
		seed:     maphash.MakeSeed(),
		shards:   shards,
	}
}

// Take spends n of key's tokens and returns 0, or spends none and returns how
// long it will be until n are there. n must not exceed the rate's N.
func (b *Buckets) Take(key string, n int, now time.Time) (wait time.Duration) {
	if len(b.shards) == 0 || n <= 0 {
		return 0
	}
	s, hash := b.locate(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	s.latest = max(s.latest, now.Sub(b.origin))
	refill := s.refillTime(hash, s.latest) + b.cost(int64(n))
	if wait = refill - b.cost(b.burst); wait > 0 {
		return wait
	}
	if _, known := s.fullAt[hash]; !known && len(s.fullAt) >= s.maxKeys {
		s.makeRoom()
	}
	s.fullAt[hash] = s.latest + refill
	return 0
}

// Wait returns how long it will be until key has a token, or 0 if it has one.
// It spends nothing and stores nothing.
func (b *Buckets) Wait(key string, now time.Time) time.Duration {
	if len(b.shards) == 0 {
		return 0
	}
	s, hash := b.locate(key)
	s.mu.Lock()
	defer s.mu.Unlock()

	refill := s.refillTime(hash, max(s.latest, now.Sub(b.origin)))
	return max(refill+b.cost(1)-b.cost(b.burst), 0)
}

func (b *Buckets) locate(key string) (*shard, uint64) {
	hash := maphash.String(b.seed, key)
	return &b.shards[hash%uint64(len(b.shards))], hash
}

// cost returns the time in which n tokens come back.
func (b *Buckets) cost(n int64) time.Duration {
	return time.Duration(min(n, maxBurst)) * b.interval
}

// refillTime returns how long after now a bucket will be full.
func (s *shard) refillTime(hash uint64, now time.Duration) time.Duration {
	if fullAt, known := s.fullAt[hash]; known && fullAt > now {
		return fullAt - now
	}
	return 0
}

// makeRoom forgets every full bucket, and then the fullest of the others until
// an eighth of the shard is free, which spreads its cost over many new keys.
func (s *shard) makeRoom() {
	maps.DeleteFunc(s.fullAt, func(_ uint64, fullAt time.Duration) bool { return fullAt <= s.latest })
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
