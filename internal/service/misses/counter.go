package misses

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// A scan asks for millions of codes once or twice each, and a person's name comes back again and again. So a node
// remembers how often it has seen each recent code, by a short hash, and puts codes in tiers by that: seen once, 2 to
// 3 times, 4 to 7 times, and more. Each tier has its own allowance of codes that may be written, so a scan uses up only
// that of the lowest. The visits to a code that finds no allowance are held back until it rises to a tier that has.
const (
	// The table of sightings has 262,144 slots, and takes 2 MiB.
	bucketCount    = 1 << 16
	slotsPerBucket = 4

	tierCount = 4
	// maxAllowance is how many different codes of a tier are written at once after a quiet time, and
	// allowancePerInterval how many are in each flushInterval of a long scan.
	maxAllowance         = 1000
	allowancePerInterval = 200

	// sightingLifetime is how often the table is emptied, so that old favourites do not take it over.
	sightingLifetime = 24 * time.Hour
)

// sighting is what a node remembers of one code. The counts stop at their largest value.
type sighting struct {
	tag  uint32 // the part of the code's hash that has not chosen the bucket
	seen uint16 // all visits; 0 in an empty slot
	held uint16 // the visits that are neither written nor pending
}

// counter counts misses in bounded memory. It is safe for concurrent use.
type counter struct {
	seed maphash.Seed

	mu        sync.Mutex
	buckets   [][slotsPerBucket]sighting // nil until the first miss
	createdAt time.Time                  // of buckets
	allowance [tierCount]int
	pending   map[link.Key]*sqldb.MissIncrement // Each entry has taken one from an allowance.
}

func newCounter() *counter {
	c := &counter{seed: maphash.MakeSeed(), pending: map[link.Key]*sqldb.MissIncrement{}}
	for tier := range c.allowance {
		c.allowance[tier] = maxAllowance
	}
	return c
}

// add counts one visit.
func (c *counter) add(m link.Miss) {
	key := m.Key()
	hash := maphash.Comparable(c.seed, key)

	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sightingOf(hash)
	s.seen = min(s.seen, math.MaxUint16-1) + 1
	s.held = min(s.held, math.MaxUint16-1) + 1

	increment := c.pending[key]
	if increment == nil {
		tier := min(bits.Len16(s.seen), tierCount) - 1
		if c.allowance[tier] == 0 {
			return
		}
		c.allowance[tier]--
		increment = &sqldb.MissIncrement{Key: key, Code: m.Code}
		c.pending[key] = increment
	}
	increment.Added += int64(s.held)
	increment.Seen = max(increment.Added, int64(s.seen))
	s.held = 0
}

// sightingOf returns the slot of a hash. A new hash takes the place of one of the least seen in its bucket.
func (c *counter) sightingOf(hash uint64) *sighting {
	if c.buckets == nil {
		c.buckets = make([][slotsPerBucket]sighting, bucketCount)
		c.createdAt = time.Now()
	}
	bucket := &c.buckets[hash%bucketCount]
	tag := uint32(hash >> 32)
	first := rand.IntN(slotsPerBucket) // Otherwise a scan would always replace its bucket's newest code.
	victim := &bucket[first]
	for i := range slotsPerBucket {
		s := &bucket[(first+i)%slotsPerBucket]
		if s.tag == tag && s.seen > 0 {
			return s
		}
		if s.seen < victim.seen {
			victim = s
		}
	}
	*victim = sighting{tag: tag}
	return victim
}

// pendingIncrements returns a copy of what is to be written.
func (c *counter) pendingIncrements() []sqldb.MissIncrement {
	c.mu.Lock()
	defer c.mu.Unlock()
	increments := make([]sqldb.MissIncrement, 0, len(c.pending))
	for _, increment := range c.pending {
		increments = append(increments, *increment)
	}
	return increments
}

// endInterval subtracts the increments that have been written, and raises the allowances. While writes fail it is not
// called, so the allowances then bound what is pending.
func (c *counter) endInterval(written []sqldb.MissIncrement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range written {
		increment := c.pending[w.Key]
		increment.Added -= w.Added
		if increment.Added == 0 {
			delete(c.pending, w.Key)
		}
	}
	// What is still pending was visited during the write. It counts against the next interval, or codes that are
	// visited without pause could pile up.
	refill := max(0, allowancePerInterval-len(c.pending)/tierCount)
	for tier := range c.allowance {
		c.allowance[tier] = min(c.allowance[tier]+refill, maxAllowance)
	}
	if time.Since(c.createdAt) > sightingLifetime {
		c.buckets = nil
	}
}

// forget drops what the counter remembers of the visits that have been written.
func (c *counter) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buckets = nil
	for _, increment := range c.pending {
		increment.Seen = increment.Added
	}
}
