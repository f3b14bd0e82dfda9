package click

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// column is a list of integers in frame-of-reference encoding: the lowest value as a
// varint, one byte with a width, and then each value's excess over the lowest, in that
// many bytes, little-endian. Any value can be read without decoding the others.
//
// Every value of the zero column is 0.
type column struct {
	base    uint64
	width   int
	mask    uint64 // has width bytes of ones
	offsets []byte
}

const (
	maxColumnWidth = 8
	// maxColumnHeaderBytes is the most that a column's field takes besides its values.
	maxColumnHeaderBytes = 15
)

// widthOf returns how many bytes an offset needs.
func widthOf(offset uint64) int { return (bits.Len64(offset) + 7) / 8 }

// appendColumn appends a field with a column of at least one value, unless all are 0.
func appendColumn(b []byte, field protowire.Number, values []uint64) []byte {
	base := slices.Min(values)
	width := widthOf(slices.Max(values) - base)
	if base == 0 && width == 0 {
		return b
	}
	b = appendLengthPrefix(b, field, protowire.SizeVarint(base)+1+width*len(values))
	b = protowire.AppendVarint(b, base)
	b = append(b, byte(width))
	for _, value := range values {
		// The bytes beyond the width are zeros, which the next value overwrites.
		end := len(b) + width
		b = binary.LittleEndian.AppendUint64(b, value-base)[:end]
	}
	return b
}

// decodeColumn decodes a column that must have n values. It aliases data.
func decodeColumn(data []byte, n int) (column, error) {
	if len(data) == 0 {
		return column{}, nil
	}
	base, size := protowire.ConsumeVarint(data)
	if size < 0 || size == len(data) {
		return column{}, errMalformed
	}
	width := int(data[size])
	offsets := data[size+1:]
	if width > maxColumnWidth || len(offsets) != width*n {
		return column{}, errMalformed
	}
	return column{base: base, width: width, mask: 1<<(8*width) - 1, offsets: offsets}, nil
}

// at returns the value with the index i.
func (c *column) at(i int) uint64 {
	rest := c.offsets[i*c.width:]
	if len(rest) >= maxColumnWidth {
		return c.base + binary.LittleEndian.Uint64(rest)&c.mask
	}
	var padded [maxColumnWidth]byte
	copy(padded[:], rest)
	return c.base + binary.LittleEndian.Uint64(padded[:])&c.mask
}

// bounds returns the lowest and the highest of the first n values.
func (c *column) bounds(n int) (lowest, highest uint64) {
	lowest = c.at(0)
	highest = lowest
	if c.width == 0 {
		return lowest, highest
	}
	for i := 1; i < n; i++ {
		value := c.at(i)
		lowest = min(lowest, value)
		highest = max(highest, value)
	}
	return lowest, highest
}
