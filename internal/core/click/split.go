package click

// A batch that is too large for Kafka is split into two parts, which may be split
// again. The same batch can be split differently when it is sent again, or arrive
// both whole and in parts. It still counts once, because a batch always has the same
// two halves, and each part names the batches that it was split from.
//
// Both nodes that send a batch and nodes that record it may split it, and they may
// run different versions. So the result of Split must never change.

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxParents limits how often a batch is split. Real batches stay far below it.
const maxParents = 64

// Split returns two batches that together hold exactly the clicks of b. It returns
// false if b is a single click of a single subject.
func (b *Batch) Split() (halves [2]*Batch, ok bool) {
	if len(b.Parents) >= maxParents {
		return halves, false
	}
	entries, ok := splitEntries(b.Entries)
	if !ok {
		return halves, false
	}
	blocks := splitBlock(b.Block, entries[0])
	for i := range halves {
		half := *b
		half.ID = b.ID.half(i)
		half.Parents = slices.Concat(b.Parents, []BatchID{b.ID})
		half.Entries = entries[i]
		half.Block = blocks[i]
		halves[i] = &half
	}
	return halves, true
}

// half returns the ID of one half of a batch. It keeps the time, by which the ledger
// orders a producer's batches.
func (id BatchID) half(i int) BatchID {
	hash := sha256.Sum256(append(id[:], byte(i)))
	copy(id[batchIDTimeBytes:], hash[:])
	return id
}

// splitEntries divides entries into two lists of about the same size in bytes.
func splitEntries(entries []Entry) (halves [2][]Entry, ok bool) {
	if len(entries) == 0 {
		return halves, false
	}
	if len(entries) == 1 {
		parts, ok := entries[0].split()
		return [2][]Entry{{parts[0]}, {parts[1]}}, ok
	}

	total := 0
	for _, entry := range entries {
		total += entry.Size()
	}
	n := 1
	for size := entries[0].Size(); n < len(entries)-1 && size+entries[n].Size() <= total/2; n++ {
		size += entries[n].Size()
	}
	return [2][]Entry{entries[:n:n], entries[n:]}, true
}

// split divides a valid entry into two with half of the clicks each, whose sum is e.
// It returns false if e has only one click.
func (e Entry) split() (halves [2]Entry, ok bool) {
	if e.Clicks < 2 {
		return halves, false
	}
	var s entrySplitter
	r := fieldReader{data: e.Aggregate}
	for start := 0; r.next(); start = r.pos {
		s.addField(&r, e.Aggregate[start:r.pos])
	}
	for d := range s.blank.dimensions() {
		if people := e.Clicks - e.Bots; people > 0 {
			s.breakdowns[d] = append(s.breakdowns[d], Count{Clicks: people})
		}
	}
	s.writeBreakdowns()
	s.writeLinks(e.Aggregate)
	for i, half := range s.halves {
		halves[i], _ = decodeEntry(half.Aggregate) // This fills in the times. Both halves are valid.
	}
	return halves, true
}

// entrySplitter holds the state of one call of Entry.split.
type entrySplitter struct {
	halves     [2]Entry
	breakdowns [NumDimensions][]Count
	blank      blankSet
	// oddHalf is the half that gets the extra click of the next odd count.
	oddHalf int
}

// addField handles the field that r is at, whose whole encoding is raw.
func (s *entrySplitter) addField(r *fieldReader, raw []byte) {
	first := &s.halves[0]
	second := &s.halves[1]
	switch r.field {
	case fieldAggregateSubject, fieldAggregateCode, fieldAggregateDomain, fieldAggregateOwner,
		fieldAggregateFirstClick, fieldAggregateLastClick:
		first.Aggregate = append(first.Aggregate, raw...)
		second.Aggregate = append(second.Aggregate, raw...)
	case fieldAggregateQuarter:
		quarter, _ := decodeQuarter(r.bytes)
		s.addQuarter(quarter)
	case fieldAggregateVisitorHashes:
		middle := (len(r.bytes)/visitorHashBytes + 1) / 2 * visitorHashBytes
		first.appendBytes(r.field, r.bytes[:middle])
		second.appendBytes(r.field, r.bytes[middle:])
	case fieldAggregateBlank:
		s.blank = blankSet(r.value)
	case fieldAggregateLink, fieldAggregateUnlistedMax:
		// writeLinks reads these.
	default:
		if d, ok := dimensionOfField(r.field); ok {
			name, clicks, _ := decodeCount(r.bytes)
			s.breakdowns[d] = append(s.breakdowns[d], Count{Name: string(name), Clicks: clicks})
			return
		}
		// A sketch of visitors cannot be divided, and neither can a field of a later version.
		first.Aggregate = append(first.Aggregate, raw...)
	}
}

// appendBytes adds a field to the aggregate, unless its value is empty.
func (e *Entry) appendBytes(field protowire.Number, value []byte) {
	if len(value) > 0 {
		e.Aggregate = appendBytes(e.Aggregate, field, value)
	}
}

func (s *entrySplitter) addQuarter(quarter Quarter) {
	people := s.halve(quarter.Clicks - quarter.Bots)
	bots := s.halve(quarter.Bots)
	for i := range s.halves {
		half := &s.halves[i]
		part := Quarter{Start: quarter.Start, Clicks: people[i] + bots[i], Bots: bots[i]}
		if part.Clicks > 0 {
			half.Aggregate = part.appendTo(half.Aggregate)
			half.Clicks += part.Clicks
			half.Bots += part.Bots
		}
	}
}

// halve divides a count. The halves take turns at getting the extra click of an odd one.
func (s *entrySplitter) halve(count int64) [2]int64 {
	shares := [2]int64{count / 2, count / 2}
	if count%2 == 1 {
		shares[s.oddHalf]++
		s.oddHalf = 1 - s.oddHalf
	}
	return shares
}

func (s *entrySplitter) writeBreakdowns() {
	all := [2]int64{s.halves[0].Clicks, s.halves[1].Clicks}
	bots := [2]int64{s.halves[0].Bots, s.halves[1].Bots}
	people := [2]int64{all[0] - bots[0], all[1] - bots[1]}
	for d := range NumDimensions {
		counts := s.breakdowns[d]
		slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(a.Clicks, b.Clicks) })
		var total int64
		for _, count := range counts {
			total += count.Clicks
		}
		dealer := countDealer{room: people}
		if d == BotNames {
			dealer.room = bots
		}
		if total > dealer.room[0]+dealer.room[1] {
			dealer.room = all // which is all that DecodeBatch guarantees
		}

		for _, count := range counts {
			for i, clicks := range dealer.deal(count.Clicks) {
				if clicks > 0 {
					part := Count{Name: count.Name, Clicks: clicks}
					s.halves[i].Aggregate = part.appendTo(s.halves[i].Aggregate, d)
				}
			}
		}
	}
}

// writeLinks divides the top links of an aggregate. Their upper bounds hold for the
// sum of the halves, which is all that is ever read, since both are of the same hour.
func (s *entrySplitter) writeLinks(aggregate []byte) {
	counts, unlistedMax, _ := decodeLinkCounts(nil, aggregate)
	slices.SortStableFunc(counts, func(a, b LinkCount) int { return cmp.Compare(a.Min, b.Min) })
	all := [2]int64{s.halves[0].Clicks, s.halves[1].Clicks}

	var lists [2][]LinkCount
	dealer := countDealer{room: all}
	for _, count := range counts {
		missed := count.Max - count.Min
		for i, clicks := range dealer.deal(count.Min) {
			if clicks > 0 {
				lists[i] = append(lists[i], LinkCount{ID: count.ID, Min: clicks, Max: clicks + missed})
			}
		}
	}
	dealer = countDealer{room: all}
	for i, unlisted := range dealer.deal(unlistedMax) {
		s.halves[i].Aggregate = appendLinkCounts(s.halves[i].Aggregate, lists[i], unlisted)
	}
}

// countDealer gives counts to two halves in turn, without giving either more clicks
// than it has room for. If the counts come in ascending order, each half gets about
// half of them, and at most one count is divided.
type countDealer struct {
	room [2]int64
	turn int
}

func (d *countDealer) deal(clicks int64) (shares [2]int64) {
	other := 1 - d.turn
	shares[d.turn] = min(clicks, d.room[d.turn])
	shares[other] = clicks - shares[d.turn]
	d.room[0] -= shares[0]
	d.room[1] -= shares[1]
	d.turn = other
	return shares
}
