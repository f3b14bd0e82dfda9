package click

import (
	"cmp"
	"fmt"
	"math"
)

// Quarter counts the clicks of one quarter-hour.
type Quarter struct {
	Start  int64 // Unix seconds, a multiple of QuarterSeconds
	Clicks int64
	Bots   int64 // how many of Clicks were made by bots
}

// people returns how many of the clicks were made by people.
func (q Quarter) people() int64 { return q.Clicks - q.Bots }

// appendTo appends q to an encoded aggregate.
func (q Quarter) appendTo(b []byte) []byte {
	var buf [3 * maxIntFieldBytes]byte
	message := appendInt(buf[:0], fieldQuarterStart, q.Start)
	message = appendInt(message, fieldQuarterClicks, q.Clicks)
	message = appendInt(message, fieldQuarterBots, q.Bots)
	return appendBytes(b, fieldAggregateQuarter, message)
}

func (q Quarter) valid() bool {
	return q.Start >= 0 && q.Start%QuarterSeconds == 0 &&
		q.Clicks >= 1 && q.Clicks <= maxCount &&
		q.Bots >= 0 && q.Bots <= q.Clicks
}

// decodeQuarter decodes and validates a Quarter message.
func decodeQuarter(data []byte) (Quarter, error) {
	var q Quarter
	r := fieldReader{data: data}
	for r.next() {
		switch r.field {
		case fieldQuarterStart:
			q.Start = r.value
		case fieldQuarterClicks:
			q.Clicks = r.value
		case fieldQuarterBots:
			q.Bots = r.value
		}
	}
	if r.err != nil {
		return Quarter{}, r.err
	}
	if !q.valid() {
		return Quarter{}, fmt.Errorf("impossible quarter-hour %+v", q)
	}
	return q, nil
}

// CountBetween returns how many clicks an encoded aggregate has in the
// quarter-hours that start in [from, to). Both bounds are Unix seconds.
func CountBetween(encoded []byte, from, to int64) (int64, error) {
	var clicks int64
	r := fieldReader{data: encoded}
	for r.next() {
		if r.field != fieldAggregateQuarter {
			continue
		}
		q, err := decodeQuarter(r.bytes)
		if err != nil {
			return 0, err
		}
		if from <= q.Start && q.Start < to {
			clicks += q.Clicks
		}
	}
	return clicks, r.err
}

// PeopleSpan returns the starts of the first and the last quarter-hour in which an
// encoded aggregate has a click by a person. It is zero if there is none.
func PeopleSpan(encoded []byte) (Span, error) {
	var a Aggregate
	if _, _, err := a.addQuarters(encoded, 0, math.MaxInt64); err != nil {
		return Span{}, err
	}
	var span Span
	for _, q := range a.Quarters {
		if q.people() > 0 {
			span = Span{First: cmp.Or(span.First, q.Start), Last: q.Start}
		}
	}
	return span, nil
}
