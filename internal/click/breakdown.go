package click

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// Dimension is a way to break clicks down.
type Dimension uint8

// The dimensions. Their order is stored.
const (
	Referrers Dimension = iota // of people; an empty name is a direct visit
	Countries                  // of people; in this and the next three, an empty name is unknown
	Browsers
	Systems
	Devices
	BotNames // of bots
	Links    // of all clicks, by decimal ID; not in a link's own tally

	Dimensions // their number
)

const (
	// MaxNames is how many names of one dimension a tally keeps. The clicks of
	// the rest are what the names leave of the total, so sums stay exact.
	MaxNames = 100
	// maxMergedNames bounds a breakdown while many tallies are added up.
	maxMergedNames = 100 * MaxNames

	maxNameBytes = 255
)

func (d Dimension) field() protowire.Number { return tallyCounts + protowire.Number(d) }

func dimensionOf(field protowire.Number) (Dimension, bool) {
	return Dimension(field - tallyCounts), field >= tallyCounts && field < Dimensions.field()
}

// Count is the clicks of one name in a dimension.
type Count struct {
	Name   string
	Clicks int64
}

func (c Count) append(b []byte, d Dimension) []byte {
	size := protowire.SizeTag(countClicks) + protowire.SizeVarint(uint64(c.Clicks))
	if c.Name != "" {
		size += protowire.SizeTag(countName) + protowire.SizeBytes(len(c.Name))
	}
	b = protowire.AppendVarint(protowire.AppendTag(b, d.field(), protowire.BytesType), uint64(size))
	if c.Name != "" {
		b = appendString(b, countName, c.Name)
	}
	return appendInt(b, countClicks, c.Clicks)
}

func decodeCount(data []byte) (name []byte, clicks int64, err error) {
	r := reader{rest: data}
	for r.next() {
		switch r.field {
		case countName:
			name = r.bytes
		case countClicks:
			clicks = r.value
		}
	}
	if r.err == nil && (clicks < 1 || clicks > maxCount || len(name) > maxNameBytes || !utf8.Valid(name)) {
		return nil, 0, fmt.Errorf("impossible count of %d for %.40q", clicks, name)
	}
	return name, clicks, r.err
}

func mostClickedFirst(a, b Count) int {
	if a.Clicks != b.Clicks {
		return cmp.Compare(b.Clicks, a.Clicks)
	}
	return cmp.Compare(a.Name, b.Name)
}

// appendTop appends the MaxNames highest counts. It may reorder counts.
func appendTop(b []byte, d Dimension, counts []Count) []byte {
	if len(counts) > MaxNames {
		slices.SortFunc(counts, mostClickedFirst)
		counts = counts[:MaxNames]
	}
	for _, c := range counts {
		b = c.append(b, d)
	}
	return b
}

// breakdown sums the counts of one dimension.
type breakdown struct {
	counts []Count
	index  map[string]int // of each name in counts
}

func (b *breakdown) add(name []byte, clicks int64) {
	if i, ok := b.index[string(name)]; ok {
		b.counts[i].Clicks += clicks
		return
	}
	if len(b.counts) == maxMergedNames {
		b.keep(maxMergedNames / 2)
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	c := Count{Name: string(name), Clicks: clicks}
	b.index[c.Name] = len(b.counts)
	b.counts = append(b.counts, c)
}

// keep drops all but the n highest counts, and sorts those.
func (b *breakdown) keep(n int) {
	slices.SortFunc(b.counts, mostClickedFirst)
	b.counts = b.counts[:min(n, len(b.counts))]
	clear(b.index)
	for i, c := range b.counts {
		b.index[c.Name] = i
	}
}

func (b *breakdown) reset() {
	b.counts = b.counts[:0]
	clear(b.index)
}
