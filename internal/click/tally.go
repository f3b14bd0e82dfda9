package click

import (
	"cmp"
	"fmt"
	"slices"
)

// Quarter counts the clicks of one quarter-hour.
type Quarter struct {
	Start  int64 // Unix seconds
	Clicks int64
	Bots   int64 // the part of Clicks that programs made
}

// maxCount is far above any real count, and low enough that sums of counts do
// not overflow.
const maxCount = 1 << 40

func (q Quarter) append(b []byte) []byte {
	var room [3 * 11]byte
	m := appendInt(room[:0], quarterStart, q.Start)
	m = appendInt(m, quarterClicks, q.Clicks)
	m = appendInt(m, quarterBots, q.Bots)
	return appendBytes(b, tallyQuarter, m)
}

func decodeQuarter(data []byte) (Quarter, error) {
	var q Quarter
	r := reader{rest: data}
	for r.next() {
		switch r.field {
		case quarterStart:
			q.Start = r.value
		case quarterClicks:
			q.Clicks = r.value
		case quarterBots:
			q.Bots = r.value
		}
	}
	if r.err != nil {
		return q, r.err
	}
	if q.Start < 0 || q.Start%QuarterSeconds != 0 || q.Clicks < 1 || q.Clicks > maxCount || q.Bots < 0 || q.Bots > q.Clicks {
		return q, fmt.Errorf("impossible quarter-hour %+v", q)
	}
	return q, nil
}

// Tally is the sum of some clicks. The zero value is the sum of none.
type Tally struct {
	Quarters []Quarter // in order of time, without the empty ones
}

// Add merges an encoded tally into t. After an error t holds only part of it.
func (t *Tally) Add(encoded []byte) error {
	r := reader{rest: encoded}
	for r.next() {
		if r.field == tallyQuarter {
			q, err := decodeQuarter(r.bytes)
			if err != nil {
				return err
			}
			t.addQuarter(q)
		}
	}
	return r.err
}

func (t *Tally) addQuarter(q Quarter) {
	i, found := slices.BinarySearchFunc(t.Quarters, q.Start, func(have Quarter, start int64) int {
		return cmp.Compare(have.Start, start)
	})
	if !found {
		t.Quarters = slices.Insert(t.Quarters, i, q)
		return
	}
	t.Quarters[i].Clicks += q.Clicks
	t.Quarters[i].Bots += q.Bots
}

// Append appends the encoded tally to b.
func (t *Tally) Append(b []byte) []byte {
	for _, q := range t.Quarters {
		b = q.append(b)
	}
	return b
}

// Reset empties t, and keeps its memory for the next use.
func (t *Tally) Reset() {
	t.Quarters = t.Quarters[:0]
}
