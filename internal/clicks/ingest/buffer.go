package ingest

import (
	"math/rand/v2"
	"net/netip"
	"runtime"
	"sync"
	"unsafe"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

const (
	// bufferBytes holds several seconds of the highest load that one core serves.
	bufferBytes = 64 << 20
	// ripeBytes in a shard are worth draining, and still lie in the processor's cache.
	ripeBytes = 128 << 10
)

// Visit is a redirected request, as it arrived.
type Visit struct {
	Route  *link.Route
	At     int64 // Unix seconds
	Client netip.Addr
	Target string // one of Route's, if it has a choice

	UserAgent, Referrer string
	Country             string // from a trusted proxy
}

// buffer collects visits from many goroutines for one that drains them.
type buffer struct {
	shards []shard
	limit  int           // of each shard, in bytes
	ripe   chan struct{} // signals that a shard has ripeBytes
}

type shard struct {
	mu    sync.Mutex
	page  page
	spare page     // belongs to the goroutine that drains
	_     [64]byte // keeps shards off each other's cache lines
}

// page holds visits, and their strings end to end.
type page struct {
	visits []packed
	text   []byte
}

func (p *page) bytes() int { return len(p.visits)*int(unsafe.Sizeof(packed{})) + len(p.text) }

type packed struct {
	route                    *link.Route
	target                   string
	at                       int64
	client                   netip.Addr
	agent, referrer, country uint16 // lengths
}

func newBuffer(bytes int) *buffer {
	n := min(runtime.GOMAXPROCS(0), 16)
	return &buffer{shards: make([]shard, n), limit: bytes / n, ripe: make(chan struct{}, 1)}
}

// add reports whether there was room. It allocates only while the load grows.
func (b *buffer) add(v *Visit) bool {
	const countryBytes = 3 // enough to tell a code from a longer value
	agent := v.UserAgent[:min(len(v.UserAgent), visitor.MaxAgentBytes)]
	referrer := v.Referrer[:min(len(v.Referrer), visitor.MaxReferrerBytes)]
	country := v.Country[:min(len(v.Country), countryBytes)]

	s := &b.shards[rand.IntN(len(b.shards))]
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.page
	before := p.bytes()
	if before >= b.limit {
		return false
	}
	p.visits = append(p.visits, packed{v.Route, v.Target, v.At, v.Client, uint16(len(agent)), uint16(len(referrer)), uint16(len(country))})
	p.text = append(append(append(p.text, agent...), referrer...), country...)
	if before < ripeBytes && p.bytes() >= ripeBytes {
		select {
		case b.ripe <- struct{}{}:
		default:
		}
	}
	return true
}

// drain empties the buffer. Each visit is valid only during its call of take.
func (b *buffer) drain(take func(*Visit)) {
	var v Visit
	for i := range b.shards {
		s := &b.shards[i]
		s.mu.Lock()
		full := s.page
		s.page = s.spare
		s.mu.Unlock()

		text := unsafe.String(unsafe.SliceData(full.text), len(full.text))
		for _, p := range full.visits {
			v.Route, v.Target, v.At, v.Client = p.route, p.target, p.at, p.client
			v.UserAgent, text = text[:p.agent], text[p.agent:]
			v.Referrer, text = text[:p.referrer], text[p.referrer:]
			v.Country, text = text[:p.country], text[p.country:]
			take(&v)
		}

		clear(full.visits)
		s.spare = page{visits: full.visits[:0], text: full.text[:0]}
		if cap(full.text) > b.limit/8 && len(full.text) < cap(full.text)/8 { // a past burst
			s.spare = page{}
		}
	}
}
