package click

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"atajo/internal/core/link"
)

// Batcher collects clicks, and sums them into encoded batches. It reuses its
// memory from one round to the next, so it serves one goroutine.
type Batcher struct {
	installation string
	producer     int64

	names   nameTable
	clicks  []terse
	grouped []terse // the same, heap by heap
	heaps   []heap
	heapOf  map[*link.Route]int32 // the newest of each

	summer summer
	batch  []byte
}

// heap is clicks of one link in one hour. A link may have several, since each
// load of it makes another Route.
type heap struct {
	route  *link.Route
	hour   int64
	clicks int32
	number int32 // in order of making

	// These are set by group.
	link, owner int64
	first       int32 // in Sealer.grouped
}

// terse is a Click in little room.
type terse struct {
	heap    int32
	visitor VisitorHash
	names   [Dimensions]nameID
	quarter uint8 // of the hour
	bot     bool
}

// NewBatcher returns a Sealer whose batches belong to the given installation.
func NewBatcher(installation string) *Batcher {
	s := &Batcher{installation: installation, producer: 1 + rand.Int64N(math.MaxInt64), heapOf: map[*link.Route]int32{}}
	s.names.reset()
	return s
}

// Add takes a click, and keeps no reference to its strings. It does not read the
// route, which has left the processor's cache since the visit.
func (s *Batcher) Add(c Click) {
	hour := Floor(c.At, HourSeconds)
	i, ok := s.heapOf[c.Route]
	if !ok || s.heaps[i].hour != hour {
		i = int32(len(s.heaps))
		s.heapOf[c.Route], s.heaps = i, append(s.heaps, heap{route: c.Route, hour: hour, number: i})
	}
	s.heaps[i].clicks++

	kept := terse{heap: i, visitor: c.Visitor, quarter: uint8((c.At - hour) / QuarterSeconds), bot: c.Bot != ""}
	if kept.bot {
		kept.names[BotNames] = s.names.id(BotNames, c.Bot)
	} else {
		for d, name := range [...]string{c.Referrer, c.Country, c.Browser, c.System, c.Device} {
			kept.names[d] = s.names.id(Dimension(d), name)
		}
		if c.Target != "" {
			kept.names[Targets] = s.names.id(Targets, TargetName(c.Target))
		}
	}
	s.clicks = append(s.clicks, kept)
}

// Flush returns the clicks since the last call, as batches of at most
// MaxBatchBytes. They count every click three times over: for its link, for the
// link's owner, and for Everything.
func (s *Batcher) Flush(now time.Time, yield func()) [][]byte {
	defer s.reset()
	s.group(yield)

	var batches [][]byte
	emit := func(subject Subject, details []byte) {
		var room [1 + binary.MaxVarintLen64]byte
		head := appendInt(room[:0], tallySubject, int64(protowire.EncodeZigZag(int64(subject))))
		size := len(head) + len(details)
		if len(s.batch)+protowire.SizeTag(batchTally)+protowire.SizeBytes(size) > MaxBatchBytes {
			batches, s.batch = append(batches, slices.Clone(s.batch)), s.batch[:0]
		}
		if len(s.batch) == 0 {
			s.batch = appendBatchHeader(s.batch, s.installation, s.producer, now)
		}
		s.batch = protowire.AppendVarint(protowire.AppendTag(s.batch, batchTally, protowire.BytesType), uint64(size))
		s.batch = append(append(s.batch, head...), details...)
	}
	for inHour := range runs(s.heaps, func(h *heap) int64 { return h.hour }) {
		details := s.summer.sumLinks(s, inHour, yield)
		emit(Everything, details)
		for ofOwner := range runs(inHour, func(h *heap) int64 { return h.owner }) {
			if owner := ofOwner[0].owner; owner != 0 {
				if len(ofOwner) < len(inHour) {
					details = s.summer.sumLinks(s, ofOwner, yield)
				}
				emit(OfOwner(owner), details)
			}
			for i := range ofOwner {
				emit(OfLink(ofOwner[i].link), s.summer.sumLink(s, ofOwner[i:i+1], yield))
			}
		}
	}
	if len(s.batch) > 0 {
		batches = append(batches, slices.Clone(s.batch))
	}
	return batches
}

// group leaves one heap for each link and hour, in an order that makes the clicks
// of each subject in each hour one stretch of s.grouped.
func (s *Batcher) group(yield func()) {
	for i := range s.heaps {
		h := &s.heaps[i]
		h.link, h.owner = h.route.ID, h.route.Owner
	}
	yield()
	slices.SortFunc(s.heaps, compareHeaps)
	yield()

	next := make([]int32, len(s.heaps)) // the place of each heap's next click, by number
	merged, place := s.heaps[:0], int32(0)
	for _, h := range s.heaps {
		h.first, next[h.number], place = place, place, place+h.clicks
		if last := len(merged) - 1; last >= 0 && compareHeaps(merged[last], h) == 0 {
			merged[last].clicks += h.clicks
		} else {
			merged = append(merged, h)
		}
	}
	clear(s.heaps[len(merged):])
	s.heaps, s.grouped = merged, slices.Grow(s.grouped[:0], len(s.clicks))[:len(s.clicks)]
	for _, c := range s.clicks {
		s.grouped[next[c.heap]] = c
		next[c.heap]++
	}
}

func compareHeaps(a, b heap) int {
	switch {
	case a.hour != b.hour:
		return cmp.Compare(a.hour, b.hour)
	case a.owner != b.owner:
		return cmp.Compare(a.owner, b.owner)
	}
	return cmp.Compare(a.link, b.link)
}

func (s *Batcher) reset() {
	clear(s.heaps)
	clear(s.heapOf)
	s.heaps, s.clicks, s.batch = s.heaps[:0], s.clicks[:0], s.batch[:0]
	s.names.reset()
}

// runs yields each stretch of adjacent heaps that have the same key.
func runs(heaps []heap, key func(*heap) int64) iter.Seq[[]heap] {
	return func(yield func([]heap) bool) {
		for len(heaps) > 0 {
			n := 1
			for n < len(heaps) && key(&heaps[n]) == key(&heaps[0]) {
				n++
			}
			if !yield(heaps[:n]) {
				return
			}
			heaps = heaps[n:]
		}
	}
}
