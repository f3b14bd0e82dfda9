// Package percpu spreads a value that every request updates over several shards, so that requests on different cores
// seldom touch the same memory.
package percpu

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	maxShards = 64
	// paddingBytes is two cache lines, because processors fetch them in pairs.
	paddingBytes = 128
)

// Shards holds several values of T. Each core mostly gets one of its own, but any two goroutines may get the same,
// so T must be safe for concurrent use.
type Shards[T any] struct {
	shards []padded[T]
	// Go does not say which core a goroutine is on. But a sync.Pool keeps one item for each, so a pool of pointers to
	// the shards returns the same shard on the same core.
	assigned sync.Pool
}

type padded[T any] struct {
	value T
	_     [paddingBytes]byte
}

// New returns Shards that each hold the zero T.
func New[T any]() *Shards[T] {
	count := 1
	if cores := runtime.GOMAXPROCS(0); cores > 1 {
		// The pool forgets the shard of a core that has been idle. Spare shards make it unlikely that the core then
		// gets one which is in use.
		count = min(4*cores, maxShards)
	}
	s := &Shards[T]{shards: make([]padded[T], count)}
	var next atomic.Uint32
	s.assigned.New = func() any { return &s.shards[next.Add(1)%uint32(count)].value }
	return s
}

// Local returns the shard for the current core.
func (s *Shards[T]) Local() *T {
	if len(s.shards) == 1 {
		return &s.shards[0].value
	}
	shard := s.assigned.Get().(*T)
	s.assigned.Put(shard)
	return shard
}

// Len returns the number of shards.
func (s *Shards[T]) Len() int { return len(s.shards) }

// All returns every shard.
func (s *Shards[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range s.shards {
			if !yield(&s.shards[i].value) {
				return
			}
		}
	}
}

// Counter is a number that is cheap to increase from many cores at once.
type Counter struct {
	shards *Shards[atomic.Uint64]
}

// NewCounter returns a Counter at 0.
func NewCounter() Counter { return Counter{shards: New[atomic.Uint64]()} }

// Inc adds 1.
func (c Counter) Inc() { c.shards.Local().Add(1) }

// Value returns the sum of all shards.
func (c Counter) Value() uint64 {
	var sum uint64
	for shard := range c.shards.All() {
		sum += shard.Load()
	}
	return sum
}
