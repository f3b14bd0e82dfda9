package click

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Sealer sums clicks into encoded batches. It reuses its memory from call to
// call, so it serves one goroutine.
type Sealer struct {
	installation string

	order []ranked
	tally []byte
	batch []byte
}

// ranked places a click in the order of summing. It repeats the click's keys
// so that sorting follows no pointers.
type ranked struct {
	hour, owner, link int64
	*Click
}

// NewSealer returns a Sealer whose batches belong to the given installation.
func NewSealer(installation string) *Sealer {
	return &Sealer{installation: installation}
}

// Seal returns batches of at most MaxBatchBytes that count every click three
// times over: for its link, for the link's owner, and for Everything.
func (s *Sealer) Seal(clicks []Click, now time.Time) [][]byte {
	s.rank(clicks)
	defer clear(s.order)

	var batches [][]byte
	emit := func(subject Subject, clicks []ranked) {
		s.sum(subject, clicks)
		size := protowire.SizeTag(batchTally) + protowire.SizeBytes(len(s.tally))
		if len(s.batch)+size > MaxBatchBytes {
			batches = append(batches, s.finishBatch())
		}
		if len(s.batch) == 0 {
			s.batch = appendBatchHeader(s.batch, s.installation, now)
		}
		s.batch = appendBytes(s.batch, batchTally, s.tally)
	}
	for inHour := range runs(s.order, func(r *ranked) int64 { return r.hour }) {
		emit(Everything, inHour)
		for ofOwner := range runs(inHour, func(r *ranked) int64 { return r.owner }) {
			if owner := ofOwner[0].owner; owner != 0 {
				emit(OfOwner(owner), ofOwner)
			}
			for ofLink := range runs(ofOwner, func(r *ranked) int64 { return r.link }) {
				emit(OfLink(ofLink[0].link), ofLink)
			}
		}
	}
	if len(s.batch) > 0 {
		batches = append(batches, s.finishBatch())
	}
	return batches
}

func (s *Sealer) finishBatch() []byte {
	batch := slices.Clone(s.batch)
	s.batch = s.batch[:0]
	return batch
}

// rank sorts the clicks so that those of each subject in each hour are adjacent.
func (s *Sealer) rank(clicks []Click) {
	s.order = s.order[:0]
	for i := range clicks {
		c := &clicks[i]
		s.order = append(s.order, ranked{Floor(c.At, HourSeconds), c.Route.Owner, c.Route.ID, c})
	}
	slices.SortFunc(s.order, func(a, b ranked) int {
		switch {
		case a.hour != b.hour:
			return cmp.Compare(a.hour, b.hour)
		case a.owner != b.owner:
			return cmp.Compare(a.owner, b.owner)
		default:
			return cmp.Compare(a.link, b.link)
		}
	})
}

// sum encodes the tally of some clicks of one hour into s.tally.
func (s *Sealer) sum(subject Subject, clicks []ranked) {
	b := appendInt(s.tally[:0], tallySubject, int64(protowire.EncodeZigZag(int64(subject))))
	if _, isLink := subject.Link(); isLink {
		route := clicks[0].Route
		b = appendString(b, tallyCode, route.Code)
		b = appendInt(b, tallyDomain, route.Domain)
		b = appendInt(b, tallyOwner, route.Owner)
	}

	var quarters [HourSeconds / QuarterSeconds]Quarter
	for _, c := range clicks {
		quarters[(c.At-c.hour)/QuarterSeconds].Clicks++
	}
	for i, q := range quarters {
		if q.Clicks > 0 {
			q.Start = clicks[0].hour + int64(i)*QuarterSeconds
			b = q.append(b)
		}
	}
	s.tally = b
}

// runs yields each stretch of adjacent clicks that have the same key.
func runs(clicks []ranked, key func(*ranked) int64) iter.Seq[[]ranked] {
	return func(yield func([]ranked) bool) {
		for len(clicks) > 0 {
			n := 1
			for n < len(clicks) && key(&clicks[n]) == key(&clicks[0]) {
				n++
			}
			if !yield(clicks[:n]) {
				return
			}
			clicks = clicks[n:]
		}
	}
}
