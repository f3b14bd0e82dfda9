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
	// maxBufferBytes is enough for several seconds of the highest load that one core can serve.
	maxBufferBytes = 64 << 20
	// drainThresholdBytes is the size at which a shard is drained ahead of the next flush. That much is worth the
	// cost of a drain, and is still small enough to be in the CPU's cache.
	drainThresholdBytes = 128 << 10
	// maxCountryBytes is one more than the length of a country code, so that a longer value is still seen to be
	// invalid after it is truncated.
	maxCountryBytes = 3
)

// buffer is a bounded queue of visits that many goroutines add to and one goroutine drains. It has a shard for
// each core, so it does not keep visits in order.
type buffer struct {
	shards        *percpu.Shards[shard]
	maxShardBytes int
	// overThreshold receives a signal when a shard grows to drainThresholdBytes.
	overThreshold chan struct{}
}

// shard is double-buffered: drain swaps the two pages, and reads the full one without holding the lock.
type shard struct {
	mu     sync.Mutex
	active page // guarded by mu
	spare  page // used only by the draining goroutine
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

const packedVisitBytes = int(unsafe.Sizeof(packedVisit{}))

// size returns the bytes that the page's visits take.
func (p *page) size() int { return len(p.visits)*packedVisitBytes + len(p.headers) }

func newBuffer(maxBytes int) *buffer {
	shards := percpu.New[shard]()
	return &buffer{
		shards:        shards,
		maxShardBytes: maxBytes / shards.Len(),
		overThreshold: make(chan struct{}, 1),
	}
}

// add copies a visit into the buffer, and reports whether there was room. It uses another core's shard only if this
// core's is full.
func (b *buffer) add(v *Visit) bool {
	if b.addTo(b.shards.Local(), v) {
		return true
	}
	for s := range b.shards.All() {
		if b.addTo(s, v) {
			return true
		}
	}
	return false
}

// addTo copies a visit into a shard, unless that is full. It truncates long headers. Pages are reused, so addTo
// allocates only while the load is growing.
func (b *buffer) addTo(s *shard, v *Visit) bool {
	agent := truncate(v.UserAgent, visitor.MaxAgentBytes)
	referrer := truncate(v.Referrer, visitor.MaxReferrerBytes)
	country := truncate(v.Country, maxCountryBytes)

	s.mu.Lock()
	defer s.mu.Unlock()

	p := &s.active
	sizeBefore := p.size()
	if sizeBefore >= b.maxShardBytes {
		return false
	}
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

	if sizeBefore < drainThresholdBytes && p.size() >= drainThresholdBytes {
		notify(b.overThreshold)
	}
	return true
}

// drain empties the buffer, and calls fn for each visit. The visit and its headers are valid only during that
// call, because their memory is reused.
func (b *buffer) drain(fn func(*Visit)) {
	var v Visit
	for s := range b.shards.All() {
		s.mu.Lock()
		full := s.active
		s.active = s.spare
		s.mu.Unlock()

		headers := unsafe.String(unsafe.SliceData(full.headers), len(full.headers))
		for _, packed := range full.visits {
			v.Route = packed.route
			v.Target = packed.target
			v.At = packed.at
			v.Client = packed.client
			v.UserAgent, headers = cutAt(headers, packed.agentLen)
			v.Referrer, headers = cutAt(headers, packed.referrerLen)
			v.Country, headers = cutAt(headers, packed.countryLen)
			fn(&v)
		}
		s.spare = b.recycle(full)
	}
}

// recycle returns an empty page that reuses the memory of a drained one. If that page is large and was mostly
// unused, it grew during a burst that has ended, and its memory is released instead.
func (b *buffer) recycle(drained page) page {
	clear(drained.visits) // Stale pointers would keep routes from being garbage collected.

	isLarge := cap(drained.headers) > b.maxShardBytes/8
	isMostlyUnused := len(drained.headers) < cap(drained.headers)/8
	if isLarge && isMostlyUnused {
		return page{}
	}
	return page{visits: drained.visits[:0], headers: drained.headers[:0]}
}

func truncate(s string, maxBytes int) string { return s[:min(len(s), maxBytes)] }

func cutAt(s string, n uint16) (head, rest string) { return s[:n], s[n:] }

// notify sends a signal on a channel with a capacity of one, unless a signal is already pending.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
