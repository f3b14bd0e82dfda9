package click

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"atajo/internal/link"
	"atajo/internal/pace"
)

// Sealer collects clicks, and sums them into encoded batches. It reuses its
// memory from one round to the next, so it serves one goroutine.
type Sealer struct {
	installation string

	names  nameTable
	clicks []chained
	heaps  []heap
	heapAt map[heapKey]int

	summer summer
	batch  []byte
}

// heap is the clicks of one link in one hour.
type heap struct {
	heapKey
	owner  int64
	route  *link.Route
	clicks int64
	last   int32 // the start of a chain through Sealer.clicks
}

type heapKey struct{ hour, link int64 }

// chained is a Click in little room.
type chained struct {
	before  int32 // the previous click of its heap, or -1
	visitor Mark
	names   [Links]nameID
	quarter uint8 // of the hour
	bot     bool
}

// NewSealer returns a Sealer whose batches belong to the given installation.
func NewSealer(installation string) *Sealer {
	s := &Sealer{installation: installation, heapAt: map[heapKey]int{}}
	s.names.reset()
	return s
}

// Add takes a click, and keeps no reference to its strings.
func (s *Sealer) Add(c Click) {
	key := heapKey{hour: Floor(c.At, HourSeconds), link: c.Route.ID}
	i, ok := s.heapAt[key]
	if !ok {
		i, s.heapAt[key] = len(s.heaps), len(s.heaps)
		s.heaps = append(s.heaps, heap{heapKey: key, owner: c.Route.Owner, route: c.Route, last: -1})
	}
	h := &s.heaps[i]

	kept := chained{before: h.last, visitor: c.Visitor, quarter: uint8((c.At - key.hour) / QuarterSeconds), bot: c.Bot != ""}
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
	h.last = int32(len(s.clicks))
	h.clicks++
	s.clicks = append(s.clicks, kept)
}

// Seal returns the clicks since the last call, as batches of at most
// MaxBatchBytes. They count every click three times over: for its link, for the
// link's owner, and for Everything.
func (s *Sealer) Seal(now time.Time) [][]byte {
	defer s.reset()
	pacer := pace.New()
	// This makes the heaps of each subject in each hour adjacent.
	slices.SortFunc(s.heaps, func(a, b heap) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.owner, b.owner), cmp.Compare(a.link, b.link))
	})

	var batches [][]byte
	emit := func(subject Subject, heaps []heap) {
		pacer.Step()
		tally := s.summer.sum(s, subject, heaps)
		if len(s.batch)+protowire.SizeTag(batchTally)+protowire.SizeBytes(len(tally)) > MaxBatchBytes {
			batches, s.batch = append(batches, slices.Clone(s.batch)), s.batch[:0]
		}
		if len(s.batch) == 0 {
			s.batch = appendBatchHeader(s.batch, s.installation, now)
		}
		s.batch = appendBytes(s.batch, batchTally, tally)
	}
	for inHour := range runs(s.heaps, func(h *heap) int64 { return h.hour }) {
		emit(Everything, inHour)
		for ofOwner := range runs(inHour, func(h *heap) int64 { return h.owner }) {
			if owner := ofOwner[0].owner; owner != 0 {
				emit(OfOwner(owner), ofOwner)
			}
			for i := range ofOwner {
				emit(OfLink(ofOwner[i].link), ofOwner[i:i+1])
			}
		}
	}
	if len(s.batch) > 0 {
		batches = append(batches, slices.Clone(s.batch))
	}
	return batches
}

func (s *Sealer) reset() {
	clear(s.heaps)
	clear(s.heapAt)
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
