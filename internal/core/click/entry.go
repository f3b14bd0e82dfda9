package click

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Entry is the encoded aggregate of one subject within one hour, together with
// the few values from it that are needed to store it.
type Entry struct {
	Subject   Subject
	Hour      int64 // the start of the hour, in Unix seconds
	Clicks    int64
	Bots      int64  // how many of Clicks were made by bots
	Aggregate []byte // the input for Aggregate.Add
	// FirstAt and LastAt are the times of the first and the last click by a person, in
	// Unix seconds, or 0 if there is none. For an owner, for Everything, and in data
	// format 1, they are only the starts of those clicks' quarter-hours.
	FirstAt, LastAt int64
}

// Append appends e to a list of encoded entries that DecodeEntries can read.
func (e Entry) Append(list []byte) []byte {
	return appendBytes(list, fieldBatchAggregate, e.Aggregate)
}

// Size returns how many bytes Append adds.
func (e Entry) Size() int {
	return protowire.SizeTag(fieldBatchAggregate) + protowire.SizeBytes(len(e.Aggregate))
}

// DecodeEntries appends the entries in data to entries. data is either a list
// that Entry.Append built, or a whole batch. The new entries alias data.
func DecodeEntries(entries []Entry, data []byte) ([]Entry, error) {
	r := fieldReader{data: data}
	for r.next() {
		if r.field != fieldBatchAggregate {
			continue
		}
		entry, err := decodeEntry(r.bytes)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, r.err
}

// decodeEntry reads and validates only the subject, the quarter-hour counts and
// the times of an encoded aggregate. validateDetails covers the other fields.
func decodeEntry(aggregate []byte) (Entry, error) {
	entry := Entry{Aggregate: aggregate}
	var firstSecond, lastSecond int64 // of the hour, from 1
	r := fieldReader{data: aggregate}
	for r.next() {
		switch r.field {
		case fieldAggregateSubject:
			entry.Subject = Subject(protowire.DecodeZigZag(uint64(r.value)))
		case fieldAggregateQuarter:
			q, err := decodeQuarter(r.bytes)
			if err != nil {
				return Entry{}, err
			}
			hour := Floor(q.Start, HourSeconds)
			if entry.Clicks > 0 && hour != entry.Hour {
				return Entry{}, errors.New("an aggregate spans two hours")
			}
			entry.Hour = hour
			entry.Clicks += q.Clicks
			entry.Bots += q.Bots
			if q.people() > 0 {
				entry.FirstAt = min(cmp.Or(entry.FirstAt, q.Start), q.Start)
				entry.LastAt = max(entry.LastAt, q.Start)
			}
		case fieldAggregateFirstClick:
			firstSecond = r.value
		case fieldAggregateLastClick:
			lastSecond = r.value
		}
	}
	if r.err != nil {
		return Entry{}, r.err
	}
	if entry.Clicks == 0 {
		return Entry{}, errors.New("an aggregate has no clicks")
	}
	lastSecond = cmp.Or(lastSecond, firstSecond)
	if firstSecond < 0 || firstSecond > lastSecond || lastSecond > HourSeconds {
		return Entry{}, errMalformed
	}
	if firstSecond > 0 && entry.Clicks > entry.Bots {
		entry.FirstAt = entry.Hour + firstSecond - 1
		entry.LastAt = entry.Hour + lastSecond - 1
	}
	return entry, nil
}

// validateDetails validates the fields that decodeEntry skips: the visitors, the
// top links and the breakdowns. It relies on decodeEntry to have checked that
// the message is well formed.
func (e Entry) validateDetails() error {
	var (
		linkClicks      int64
		dimensionClicks [NumDimensions]int64
	)
	r := fieldReader{data: e.Aggregate}
	for r.next() {
		switch r.field {
		case fieldAggregateVisitorHashes:
			if err := validateVisitorHashes(r.bytes); err != nil {
				return err
			}
		case fieldAggregateVisitorSketch:
			if _, err := decodeSketch(r.bytes); err != nil {
				return err
			}
		case fieldAggregateUnlistedMax:
			if r.value < 0 || r.value > e.Clicks {
				return errMalformed
			}
		case fieldAggregateBlank:
			for d := range blankSet(r.value).dimensions() {
				dimensionClicks[d] += e.Clicks - e.Bots
			}
		case fieldAggregateLink:
			count, err := decodeLinkCount(r.bytes)
			if err != nil {
				return err
			}
			linkClicks += count.Min
		default:
			d, ok := dimensionOfField(r.field)
			if !ok {
				continue
			}
			_, clicks, err := decodeCount(r.bytes)
			if err != nil {
				return err
			}
			dimensionClicks[d] += clicks
		}
	}
	if max(linkClicks, slices.Max(dimensionClicks[:])) > e.Clicks {
		return errors.New("a breakdown has more clicks than its aggregate")
	}
	return nil
}
