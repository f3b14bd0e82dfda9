package click

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// MaxNames is how many names of each dimension an encoded aggregate keeps. The
// clicks of the dropped names are still part of the total, so a reader gets
// their exact sum by subtracting the listed names from it.
const MaxNames = 100

// Count is the number of clicks that one name of a dimension has.
type Count struct {
	Name   string
	Clicks int64
}

// appendTo appends c to an encoded aggregate, as a count of dimension d.
func (c Count) appendTo(b []byte, d Dimension) []byte {
	size := protowire.SizeTag(fieldCountClicks) + protowire.SizeVarint(uint64(c.Clicks))
	if c.Name != "" {
		size += protowire.SizeTag(fieldCountName) + protowire.SizeBytes(len(c.Name))
	}
	b = appendLengthPrefix(b, d.field(), size)
	if c.Name != "" {
		b = appendString(b, fieldCountName, c.Name)
	}
	return appendInt(b, fieldCountClicks, c.Clicks)
}

// appendTopCounts appends the MaxNames highest of counts to an encoded
// aggregate. It may reorder counts.
func appendTopCounts(b []byte, d Dimension, counts []Count) []byte {
	if len(counts) > MaxNames {
		// Ties are broken arbitrarily. Comparing thousands of names would take several times as long.
		slices.SortFunc(counts, func(x, y Count) int { return cmp.Compare(y.Clicks, x.Clicks) })
		counts = counts[:MaxNames]
	}
	for _, c := range counts {
		b = c.appendTo(b, d)
	}
	return b
}

// decodeCount decodes and validates a Count message. name aliases data.
func decodeCount(data []byte) (name []byte, clicks int64, err error) {
	r := fieldReader{data: data}
	for r.next() {
		switch r.field {
		case fieldCountName:
			name = r.bytes
		case fieldCountClicks:
			clicks = r.value
		}
	}
	if r.err != nil {
		return nil, 0, r.err
	}
	if clicks < 1 || clicks > maxCount || len(name) > maxNameBytes || !utf8.Valid(name) {
		return nil, 0, fmt.Errorf("impossible count of %d for %.40q", clicks, name)
	}
	return name, clicks, nil
}

// decodeCountFast is a shortcut for decodeCount. It handles only the layout that
// Count.appendTo writes, with a name of under 128 bytes, and returns false for
// anything else. It validates the clicks, but not the name.
func decodeCountFast(data []byte) (name []byte, clicks int64, ok bool) {
	const (
		nameTag   = byte(fieldCountName<<wireTypeBits) | byte(protowire.BytesType)
		clicksTag = byte(fieldCountClicks<<wireTypeBits) | byte(protowire.VarintType)
	)
	if len(data) > 2 && data[0] == nameTag && data[1] < oneByteVarintLimit && 2+int(data[1]) < len(data) {
		nameEnd := 2 + int(data[1])
		name = data[2:nameEnd]
		data = data[nameEnd:]
	}
	if len(data) < 2 || data[0] != clicksTag {
		return nil, 0, false
	}
	n, size := binary.Uvarint(data[1:])
	return name, int64(n), size == len(data)-1 && n >= 1 && n <= maxCount
}
