package track

import (
	"math/rand/v2"
	"runtime"
	"sync"

	"atajo/internal/click"
)

// bufferClicks is several seconds of the highest load that one node serves.
const bufferClicks = 1 << 19

// buffer collects clicks from many goroutines for one that drains them.
type buffer struct {
	shards []shard
	limit  int // of each shard
}

type shard struct {
	mu     sync.Mutex
	clicks []click.Click
	spare  []click.Click // belongs to the goroutine that drains
	_      [64]byte      // keeps shards off each other's cache lines
}

func newBuffer(capacity int) *buffer {
	n := min(runtime.GOMAXPROCS(0), 16)
	return &buffer{shards: make([]shard, n), limit: capacity / n}
}

// add reports whether there was room. It allocates only while the load grows.
func (b *buffer) add(c click.Click) bool {
	s := &b.shards[rand.IntN(len(b.shards))]
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clicks) >= b.limit {
		return false
	}
	s.clicks = append(s.clicks, c)
	return true
}

// drain moves all clicks to the end of into.
func (b *buffer) drain(into []click.Click) []click.Click {
	for i := range b.shards {
		s := &b.shards[i]
		s.mu.Lock()
		full := s.clicks
		s.clicks = s.spare
		s.mu.Unlock()

		into = append(into, full...)
		clear(full)
		s.spare = full[:0]
	}
	return into
}
