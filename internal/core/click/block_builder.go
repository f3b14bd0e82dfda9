package click

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// These bound the parts of an encoded block.
const (
	// maxBlockHeaderBytes covers the counts, and the headers of all columns but those of names.
	maxBlockHeaderBytes = 12 + 8*maxColumnHeaderBytes
	// maxNamesHeaderBytes covers what a dimension needs besides its names and their indexes.
	maxNamesHeaderBytes = 6 + maxColumnHeaderBytes
	// namePrefixBytes covers the tag and the length of a name.
	namePrefixBytes = 3
	// maxGroupBytes covers a group's link, owner, domain, target and size.
	maxGroupBytes = 8 + 8 + 8 + 4 + 2
	// maxNewNamesBytes covers the names of one click, if all are new to the block.
	maxNewNamesBytes = int(NumDimensions) * (maxNamesHeaderBytes + namePrefixBytes + maxNameBytes)
)

// blockBuilder collects clicks and encodes them as a Block. Call start before the first use.
type blockBuilder struct {
	names  *dictionary
	groups []blockGroup
	// These have an element for each row.
	times, nonces, visitors []uint64
	rowNames                [][NumDimensions]uint16 // indexes into the block's own dictionary

	// indexes holds, for each nameID, the index of that name in the block's own
	// dictionary, or 0 if it is not there.
	indexes    []uint16
	used       [NumDimensions][]nameID // the block's own dictionary
	namesBytes int                     // at least the encoded size of that

	// These are reused buffers.
	values      []uint64
	out, nested []byte
}

// start prepares an empty builder for clicks whose names are in a dictionary, which must
// not grow afterwards.
func (b *blockBuilder) start(names *dictionary) {
	b.names = names
	if missing := names.len() - len(b.indexes); missing > 0 {
		b.indexes = append(b.indexes, make([]uint16, missing)...)
	}
}

func (b *blockBuilder) len() int { return len(b.times) }

// sortByTarget puts the clicks of one link in the order that needs the fewest groups, and
// returns that number.
func sortByTarget(clicks []packedClick) (groups int) {
	if countTargetRuns(clicks) == 1 {
		return 1
	}
	slices.SortFunc(clicks, func(a, b packedClick) int { return cmp.Compare(a.target, b.target) })
	return countTargetRuns(clicks)
}

func countTargetRuns(clicks []packedClick) int {
	runs := 1
	for i := 1; i < len(clicks); i++ {
		if clicks[i].target != clicks[i-1].target {
			runs++
		}
	}
	return runs
}

// add adds a click of a link.
func (b *blockBuilder) add(source Source, c *packedClick) {
	last := len(b.groups) - 1
	if last < 0 || b.groups[last].Source != source || b.groups[last].target != c.target {
		row := int32(b.len())
		b.groups = append(b.groups, blockGroup{Source: source, target: c.target, start: row, end: row})
		last++
	}
	b.groups[last].end++
	b.times = append(b.times, uint64(c.id.Micros))
	b.nonces = append(b.nonces, c.id.Nonce)
	b.visitors = append(b.visitors, uint64(c.visitor))
	b.rowNames = append(b.rowNames, b.addNames(c))
}

// addNames adds a click's names to the block's dictionary, and returns their indexes there.
func (b *blockBuilder) addNames(c *packedClick) (indexes [NumDimensions]uint16) {
	for d, id := range &c.names {
		if !id.hasText() || Dimension(d) == Targets {
			continue
		}
		if b.indexes[id] == 0 {
			b.addName(Dimension(d), id)
		}
		indexes[d] = b.indexes[id]
	}
	return indexes
}

func (b *blockBuilder) addName(d Dimension, id nameID) {
	if len(b.used[d]) == 0 {
		b.namesBytes += maxNamesHeaderBytes
	}
	b.used[d] = append(b.used[d], id)
	b.indexes[id] = uint16(len(b.used[d]))
	b.namesBytes += namePrefixBytes + len(b.names.name(id))
}

// newNamesFit reports whether the block has rows for some clicks, and whether their names
// would make it grow by at most room bytes.
func (b *blockBuilder) newNamesFit(clicks []packedClick, room int) bool {
	if b.len() == 0 {
		room -= maxBlockHeaderBytes
	}
	if room < 0 || b.len()+len(clicks) > maxBlockClicks {
		return false
	}
	if len(clicks)*maxNewNamesBytes <= room {
		return true
	}

	// The names are added on trial.
	bytesBefore := b.namesBytes
	var usedBefore [NumDimensions]int
	for d, ids := range b.used {
		usedBefore[d] = len(ids)
	}
	for i := range clicks {
		b.addNames(&clicks[i])
	}
	fit := b.namesBytes-bytesBefore <= room
	b.truncateNames(usedBefore)
	b.namesBytes = bytesBefore
	return fit
}

// truncateNames cuts the block's dictionary back to the given length in each dimension.
func (b *blockBuilder) truncateNames(lengths [NumDimensions]int) {
	for d, length := range lengths {
		for _, id := range b.used[d][length:] {
			b.indexes[id] = 0
		}
		b.used[d] = b.used[d][:length]
	}
}

// maxClickBytes returns the most that one of the clicks adds to the columns of a block that
// holds only such clicks.
func maxClickBytes(names *dictionary, clicks []packedClick) int {
	lowest := EventID{Micros: math.MaxInt64, Nonce: math.MaxUint64}
	var highest EventID
	for i := range clicks {
		id := clicks[i].id
		lowest = EventID{Micros: min(lowest.Micros, id.Micros), Nonce: min(lowest.Nonce, id.Nonce)}
		highest = EventID{Micros: max(highest.Micros, id.Micros), Nonce: max(highest.Nonce, id.Nonce)}
	}
	bytes := widthOf(uint64(highest.Micros-lowest.Micros)) + widthOf(highest.Nonce-lowest.Nonce) + visitorHashBytes
	for _, ids := range names.ids {
		bytes += widthOf(uint64(min(len(ids), maxBlockClicks)))
	}
	return bytes
}

// maxBytes bounds the size of the block's field in a batch. clickBytes comes from maxClickBytes.
func (b *blockBuilder) maxBytes(clickBytes int) int {
	if b.len() == 0 {
		return 0
	}
	return maxBlockHeaderBytes + b.namesBytes + len(b.groups)*maxGroupBytes + b.len()*clickBytes
}

// finish returns the encoded block, which must have a click, and empties the builder. The
// result is valid until the next call.
func (b *blockBuilder) finish() []byte {
	out := appendInt(b.out[:0], fieldBlockClicks, int64(b.len()))
	out = appendInt(out, fieldBlockGroups, int64(len(b.groups)))

	out = b.appendGroupColumn(out, fieldBlockLinks, func(g *blockGroup) int64 { return g.Link })
	out = b.appendGroupColumn(out, fieldBlockOwners, func(g *blockGroup) int64 { return g.Owner })
	out = b.appendGroupColumn(out, fieldBlockDomains, func(g *blockGroup) int64 { return g.Domain })
	out = b.appendGroupColumn(out, fieldBlockTargets, func(g *blockGroup) int64 { return int64(g.target) })
	out = b.appendGroupColumn(out, fieldBlockSizes, func(g *blockGroup) int64 { return int64(g.end - g.start) })

	out = appendColumn(out, fieldBlockTimes, b.times)
	out = appendColumn(out, fieldBlockNonces, b.nonces)
	out = appendColumn(out, fieldBlockVisitors, b.visitors)
	for d := range NumDimensions {
		out = b.appendNames(out, d)
	}

	b.out = out
	b.groups = b.groups[:0]
	b.times = b.times[:0]
	b.nonces = b.nonces[:0]
	b.visitors = b.visitors[:0]
	b.rowNames = b.rowNames[:0]
	b.truncateNames([NumDimensions]int{})
	b.namesBytes = 0
	return out
}

func (b *blockBuilder) appendGroupColumn(out []byte, field protowire.Number, value func(*blockGroup) int64) []byte {
	b.values = b.values[:0]
	for i := range b.groups {
		b.values = append(b.values, uint64(value(&b.groups[i])))
	}
	return appendColumn(out, field, b.values)
}

// appendNames appends the names of a dimension, unless all are empty.
func (b *blockBuilder) appendNames(out []byte, d Dimension) []byte {
	if len(b.used[d]) == 0 {
		return out
	}
	nested := appendInt(b.nested[:0], fieldNamesDimension, int64(d))
	for _, id := range b.used[d] {
		nested = appendString(nested, fieldNamesValue, b.names.name(id))
	}
	indexes := slices.Grow(b.values[:0], b.len())[:b.len()]
	for row := range indexes {
		indexes[row] = uint64(b.rowNames[row][d])
	}
	b.values = indexes
	b.nested = appendColumn(nested, fieldNamesIndexes, indexes)
	return appendBytes(out, fieldBlockNames, b.nested)
}
