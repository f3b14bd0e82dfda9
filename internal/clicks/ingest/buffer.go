package ingest

import (
	"sync"

	"atajo/internal/lib/percpu"
)

// maxFullPages is 64 MiB, which is enough for several seconds of the highest load that one core can serve.
const maxFullPages = 512

// buffer is a bounded queue of visits that many goroutines add to and one goroutine drains. Each core fills a page of
// its own, so it does not keep visits in order.
type buffer struct {
	shards *percpu.Shards[shard]
	// full holds the pages that wait to be drained.
	full chan *page
	// empty holds drained pages for reuse. The garbage collector frees those that only a burst has needed.
	empty sync.Pool
}

type shard struct {
	mu   sync.Mutex
	page *page // is being filled; nil until the shard's next visit
}

func newBuffer(maxFullPages int) *buffer {
	return &buffer{
		shards: percpu.New[shard](),
		full:   make(chan *page, maxFullPages),
		empty:  sync.Pool{New: newPage},
	}
}

// add copies a visit into the buffer, and reports whether there was room.
func (b *buffer) add(v *Visit) bool {
	s := b.shards.Local()
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.page != nil && s.page.isFull() {
		select {
		case b.full <- s.page:
			s.page = nil
		default:
			return false
		}
	}
	if s.page == nil {
		s.page = b.empty.Get().(*page)
	}
	s.page.add(v)
	return true
}

// drain calls drainPage for every page that holds a visit which was added before the call, full or not.
func (b *buffer) drain(fn func(*Visit)) {
	// The shards come first. Otherwise a page could move from its shard to the queue between the two loops.
	for s := range b.shards.All() {
		s.mu.Lock()
		p := s.page
		s.page = nil
		s.mu.Unlock()
		if p != nil {
			b.drainPage(p, fn)
		}
	}
	for range len(b.full) {
		b.drainPage(<-b.full, fn)
	}
}

// drainPage calls fn for each visit of a page that was taken from the buffer. The visit and its headers are valid only
// during that call, because their memory is reused.
func (b *buffer) drainPage(p *page, fn func(*Visit)) {
	p.drain(fn)
	b.empty.Put(p)
}
