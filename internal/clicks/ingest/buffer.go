package ingest

import (
	"net/netip"
	"sync"
	"unsafe"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/percpu"
)

const (
	// A page holds enough visits to be worth waking the flushing goroutine for, and is small enough to be in the CPU's
	// cache when that reads it. It takes about 128 KiB.
	pageVisits      = 512
	pageHeaderBytes = 96 << 10
	// maxFullPages is 64 MiB, which is enough for several seconds of the highest load that one core can serve.
	maxFullPages = 512

	// maxCountryBytes is one more than the length of a country code, so that a longer value is still seen to be
	// invalid after it is truncated.
	maxCountryBytes = 3
)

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

// page stores visits without an allocation for each.
type page struct {
	visits []packedVisit
	// headers holds the user agent, the referrer and the country of each visit, concatenated in that order.
	headers []byte
}

// packedVisit is a Visit with its headers replaced by their lengths in page.headers.
type packedVisit struct {
	route       *link.Route
	target      string
	at          int64
	client      netip.Addr
	agentLen    uint16
	referrerLen uint16
	countryLen  uint16
}

func newPage() any {
	return &page{visits: make([]packedVisit, 0, pageVisits), headers: make([]byte, 0, pageHeaderBytes)}
}

// isFull reports whether the page may lack room for one more visit.
func (p *page) isFull() bool {
	const maxHeaderBytes = visitor.MaxAgentBytes + visitor.MaxReferrerBytes + maxCountryBytes
	return len(p.visits) == pageVisits || len(p.headers) > pageHeaderBytes-maxHeaderBytes
}

// add copies a visit into a page that is not full. It truncates long headers.
func (p *page) add(v *Visit) {
	agent := truncate(v.UserAgent, visitor.MaxAgentBytes)
	referrer := truncate(v.Referrer, visitor.MaxReferrerBytes)
	country := truncate(v.Country, maxCountryBytes)
	p.visits = append(p.visits, packedVisit{
		route:       v.Route,
		target:      v.Target,
		at:          v.At,
		client:      v.Client,
		agentLen:    uint16(len(agent)),
		referrerLen: uint16(len(referrer)),
		countryLen:  uint16(len(country)),
	})
	p.headers = append(p.headers, agent...)
	p.headers = append(p.headers, referrer...)
	p.headers = append(p.headers, country...)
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
	var v Visit
	headers := unsafe.String(unsafe.SliceData(p.headers), len(p.headers))
	for i := range p.visits {
		packed := &p.visits[i]
		v.Route = packed.route
		v.Target = packed.target
		v.At = packed.at
		v.Client = packed.client
		v.UserAgent, headers = cutAt(headers, packed.agentLen)
		v.Referrer, headers = cutAt(headers, packed.referrerLen)
		v.Country, headers = cutAt(headers, packed.countryLen)
		fn(&v)
	}

	clear(p.visits) // Stale pointers would keep routes from being garbage collected.
	p.visits = p.visits[:0]
	p.headers = p.headers[:0]
	b.empty.Put(p)
}

func truncate(s string, maxBytes int) string { return s[:min(len(s), maxBytes)] }

func cutAt(s string, n uint16) (head, rest string) { return s[:n], s[n:] }
