package click

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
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
	Targets  // of people, where a link has rules or a split; only in a link's own tally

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

// TargetName returns the name under which a target is counted: the URL itself,
// or if that is too long, its start and a hash.
func TargetName(url string) string {
	if len(url) <= maxNameBytes {
		return url
	}
	return url[:maxNameBytes-32] + "…" + strconv.FormatUint(xxhash.Sum64String(url), 36)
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

// decodeUsualCount is a quick way through a count as Count.append writes it,
// if its name is short. It leaves the name unchecked.
func decodeUsualCount(data []byte) (name []byte, clicks int64, ok bool) {
	const nameTag, clicksTag = byte(countName<<3) | byte(protowire.BytesType), byte(countClicks<<3) | byte(protowire.VarintType)
	if len(data) > 2 && data[0] == nameTag && data[1] < 0x80 && 2+int(data[1]) < len(data) {
		name, data = data[2:2+data[1]], data[2+data[1]:]
	}
	if len(data) < 2 || data[0] != clicksTag {
		return nil, 0, false
	}
	n, size := binary.Uvarint(data[1:])
	return name, int64(n), size == len(data)-1 && n >= 1 && n <= maxCount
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

// add adds an encoded count.
func (b *breakdown) add(encoded []byte) error {
	// A name that is already here needs no check.
	if name, clicks, ok := decodeUsualCount(encoded); ok && b.raise(name, clicks) {
		return nil
	}
	name, clicks, err := decodeCount(encoded)
	if err == nil && !b.raise(name, clicks) {
		b.insert(Count{Name: string(name), Clicks: clicks})
	}
	return err
}

// raise adds to the count of a name, and reports whether it has one.
func (b *breakdown) raise(name []byte, clicks int64) bool {
	i, ok := b.index[string(name)]
	if ok {
		b.counts[i].Clicks += clicks
	}
	return ok
}

func (b *breakdown) insert(c Count) {
	if len(b.counts) == maxMergedNames {
		b.keep(maxMergedNames / 2)
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	b.index[c.Name] = len(b.counts)
	b.counts = append(b.counts, c)
}

// keep drops all but the n highest counts, and sorts those. Any of equal counts
// may stay, which spares comparing names.
func (b *breakdown) keep(n int) {
	slices.SortFunc(b.counts, func(x, y Count) int { return cmp.Compare(y.Clicks, x.Clicks) })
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
