package click

import (
	"iter"
	"math"
	"unicode/utf8"
)

const (
	// maxBlockClicks bounds the clicks of a block. It is more than a batch has room for, and
	// keeps the index of a name within two bytes.
	maxBlockClicks = math.MaxUint16
	// maxMicros bounds the time of a click, far beyond any real one.
	maxMicros = 1 << 60
)

// Block is a packed list of single clicks. It is immutable.
//
// Its clicks are numbered from 0, and those numbers are called rows. Each property of the
// clicks is one column. Adjacent rows that share their Source and their target form a group,
// which stores those once. The names of each dimension are indexes into a dictionary.
type Block struct {
	data   []byte
	clicks int
	groups int

	links, owners, domains, targets, sizes column // by group
	times, nonces, visitors                column // by row
	names                                  [NumDimensions]nameColumn

	minMicros, maxMicros int64
}

// nameColumn holds the names of one dimension.
type nameColumn struct {
	values  [][]byte // the distinct names, except the empty one
	indexes column   // for each row, 0 for the empty name, or else its position in values from 1
}

// blockGroup stands for the rows from start up to end.
type blockGroup struct {
	Source
	target     TargetID
	start, end int32
}

// DecodeBlock decodes and validates a block. The result aliases data.
func DecodeBlock(data []byte) (*Block, error) {
	b := &Block{data: data}
	r := fieldReader{data: data}
	for r.next() {
		if err := b.decodeField(&r); err != nil {
			return nil, err
		}
	}
	if r.err != nil || b.groups == 0 || !b.groupsCoverRows() {
		return nil, errMalformed
	}
	lowest, highest := b.times.bounds(b.clicks)
	if highest > maxMicros {
		return nil, errMalformed
	}
	b.minMicros = int64(lowest)
	b.maxMicros = int64(highest)
	return b, nil
}

// decodeField decodes the field that r is at. The two counts must precede the columns.
func (b *Block) decodeField(r *fieldReader) (err error) {
	switch r.field {
	case fieldBlockClicks:
		err = setBlockCount(&b.clicks, r.value)
	case fieldBlockGroups:
		err = setBlockCount(&b.groups, r.value)
	case fieldBlockLinks:
		b.links, err = decodeBlockColumn(r.bytes, b.groups)
	case fieldBlockOwners:
		b.owners, err = decodeBlockColumn(r.bytes, b.groups)
	case fieldBlockDomains:
		b.domains, err = decodeBlockColumn(r.bytes, b.groups)
	case fieldBlockTargets:
		b.targets, err = decodeBlockColumn(r.bytes, b.groups)
	case fieldBlockSizes:
		b.sizes, err = decodeBlockColumn(r.bytes, b.groups)
	case fieldBlockTimes:
		b.times, err = decodeBlockColumn(r.bytes, b.clicks)
	case fieldBlockNonces:
		b.nonces, err = decodeBlockColumn(r.bytes, b.clicks)
	case fieldBlockVisitors:
		b.visitors, err = decodeBlockColumn(r.bytes, b.clicks)
	case fieldBlockNames:
		err = b.decodeNames(r.bytes)
	}
	return err
}

func setBlockCount(count *int, value int64) error {
	if *count != 0 || value < 1 || value > maxBlockClicks {
		return errMalformed
	}
	*count = int(value)
	return nil
}

func decodeBlockColumn(data []byte, n int) (column, error) {
	if n == 0 {
		return column{}, errMalformed
	}
	return decodeColumn(data, n)
}

// decodeNames decodes the names of one dimension. It skips a dimension of a later version.
func (b *Block) decodeNames(data []byte) (err error) {
	var (
		dimension int64
		names     nameColumn
		indexes   []byte
	)
	r := fieldReader{data: data}
	for r.next() {
		switch r.field {
		case fieldNamesDimension:
			dimension = r.value
		case fieldNamesValue:
			if len(r.bytes) == 0 || len(r.bytes) > maxNameBytes || !utf8.Valid(r.bytes) {
				return errMalformed
			}
			names.values = append(names.values, r.bytes)
		case fieldNamesIndexes:
			indexes = r.bytes
		}
	}
	names.indexes, err = decodeBlockColumn(indexes, b.clicks)
	if err != nil || r.err != nil || dimension < 0 {
		return errMalformed
	}
	if _, highest := names.indexes.bounds(b.clicks); highest > uint64(len(names.values)) {
		return errMalformed
	}
	if dimension < int64(NumDimensions) {
		b.names[dimension] = names
	}
	return nil
}

func (b *Block) groupsCoverRows() bool {
	rows := 0
	for i := range b.groups {
		size := b.sizes.at(i)
		if size < 1 || size > maxBlockClicks {
			return false
		}
		rows += int(size)
	}
	return rows == b.clicks
}

// Bytes returns the encoding of the block.
func (b *Block) Bytes() []byte { return b.data }

// Len returns the number of clicks.
func (b *Block) Len() int { return b.clicks }

// Span returns the times of the earliest and the latest click.
func (b *Block) Span() Span {
	return Span{First: b.minMicros / MicrosPerSecond, Last: b.maxMicros / MicrosPerSecond}
}

// Span is a range of Unix seconds that includes both of its ends.
type Span struct {
	First, Last int64
}

// Union returns the shortest Span that includes both s and other.
func (s Span) Union(other Span) Span {
	return Span{First: min(s.First, other.First), Last: max(s.Last, other.Last)}
}

// Events yields each click. The Event is reused, but its strings may be kept.
func (b *Block) Events() iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		reader := eventReader{block: b}
		var event Event
		for g := range b.allGroups() {
			for row := g.start; row < g.end; row++ {
				reader.read(&event, &g, row)
				if !yield(&event) {
					return
				}
			}
		}
	}
}

func (b *Block) allGroups() iter.Seq[blockGroup] {
	return func(yield func(blockGroup) bool) {
		var g blockGroup
		for i := range b.groups {
			g.Source = Source{Link: int64(b.links.at(i)), Owner: int64(b.owners.at(i)), Domain: int64(b.domains.at(i))}
			g.target = TargetID(b.targets.at(i))
			g.start = g.end
			g.end += int32(b.sizes.at(i))
			if !yield(g) {
				return
			}
		}
	}
}

func (b *Block) id(row int32) EventID {
	return EventID{Micros: int64(b.times.at(int(row))), Nonce: b.nonces.at(int(row))}
}

func (b *Block) unixTime(row int32) int64 { return int64(b.times.at(int(row)) / MicrosPerSecond) }

func (b *Block) visitor(row int32) VisitorHash { return VisitorHash(b.visitors.at(int(row))) }

func (b *Block) isBot(row int32) bool { return b.names[BotNames].indexes.at(int(row)) != 0 }

// eventReader makes Events from the rows of a block. It copies each name once, so that an
// Event does not keep the block in memory.
type eventReader struct {
	block *Block
	names [NumDimensions][]string // the copies that have been made, by their index
}

func (r *eventReader) read(event *Event, g *blockGroup, row int32) {
	event.ID = r.block.id(row)
	event.Source = g.Source
	event.Target = g.target
	event.Visitor = r.block.visitor(row)
	for d := range NumDimensions {
		event.Names[d] = r.name(d, row)
	}
}

func (r *eventReader) name(d Dimension, row int32) string {
	names := &r.block.names[d]
	index := names.indexes.at(int(row))
	if index == 0 {
		return ""
	}
	if r.names[d] == nil {
		r.names[d] = make([]string, len(names.values)+1)
	}
	if r.names[d][index] == "" {
		r.names[d][index] = string(names.values[index-1])
	}
	return r.names[d][index]
}
