package click

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Merger repacks the clicks of several blocks into blocks that are sorted by owner and link. It keeps
// the added blocks in memory. It is not safe for concurrent use.
type Merger struct {
	names  dictionary
	inputs []mergeInput
	ranges []mergeRange
	clicks int
}

// mergeInput is a block that was added to a Merger.
type mergeInput struct {
	block *Block
	// ids translates the block's indexes of names to the Merger's. It is nil for a
	// dimension in which the block has no names.
	ids [NumDimensions][]nameID
}

// mergeRange is some adjacent rows of one group of an input.
type mergeRange struct {
	blockGroup
	input int32
}

// Chunk is an encoded block, with the bounds by which a query can skip it.
type Chunk struct {
	Data               []byte
	Clicks             int
	MinOwner, MaxOwner int64
	MinLink, MaxLink   int64
	Span               Span
}

// NewMerger returns an empty Merger.
func NewMerger() *Merger {
	m := new(Merger)
	m.names.reset()
	return m
}

// Grow makes room for some blocks, so that adding them leaves less garbage.
func (m *Merger) Grow(blocks ...*Block) {
	groups := 0
	for _, block := range blocks {
		groups += block.groups
	}
	m.ranges = slices.Grow(m.ranges, groups)
}

// Len returns the number of clicks that have been added.
func (m *Merger) Len() int { return m.clicks }

// Add adds the clicks of a block, except those of the links for which isErased is true.
func (m *Merger) Add(block *Block, isErased func(linkID int64) bool) {
	input := m.addInput(block)
	for g := range block.allGroups() {
		if !isErased(g.Link) {
			m.addRange(input, g)
		}
	}
}

func (m *Merger) addInput(block *Block) int32 {
	input := mergeInput{block: block}
	for d := range NumDimensions {
		values := block.names[d].values
		if len(values) == 0 {
			continue
		}
		input.ids[d] = make([]nameID, len(values)+1)
		for i, name := range values {
			input.ids[d][i+1] = m.names.internBytes(d, name)
		}
	}
	m.inputs = append(m.inputs, input)
	return int32(len(m.inputs) - 1)
}

func (m *Merger) addRange(input int32, rows blockGroup) {
	m.ranges = append(m.ranges, mergeRange{blockGroup: rows, input: input})
	m.clicks += int(rows.end - rows.start)
}

// Chunks yields all clicks in order of owner and link, in blocks of at most maxClicks.
func (m *Merger) Chunks(maxClicks int) iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		slices.SortFunc(m.ranges, compareRanges)
		var builder blockBuilder
		builder.start(&m.names)

		var c packedClick
		for i := range m.ranges {
			r := &m.ranges[i]
			for row := r.start; row < r.end; row++ {
				m.inputs[r.input].read(&c, row)
				c.target = r.target
				builder.add(r.Source, &c)
				if builder.len() == min(maxClicks, maxBlockClicks) && !yield(finishChunk(&builder)) {
					return
				}
			}
		}
		if builder.len() > 0 {
			yield(finishChunk(&builder))
		}
	}
}

// compareRanges orders ranges by owner, link and target. The rest of the order only makes it total.
func compareRanges(a, b mergeRange) int {
	switch {
	case a.Owner != b.Owner:
		return cmp.Compare(a.Owner, b.Owner)
	case a.Link != b.Link:
		return cmp.Compare(a.Link, b.Link)
	case a.target != b.target:
		return cmp.Compare(a.target, b.target)
	case a.input != b.input:
		return cmp.Compare(a.input, b.input)
	default:
		return cmp.Compare(a.start, b.start)
	}
}

func (in *mergeInput) read(c *packedClick, row int32) {
	c.id = in.block.id(row)
	c.visitor = in.block.visitor(row)
	for d := range NumDimensions {
		c.names[d] = noName
		if ids := in.ids[d]; ids != nil {
			c.names[d] = ids[in.block.names[d].indexes.at(int(row))]
		}
	}
}

func finishChunk(builder *blockBuilder) Chunk {
	first := int64(slices.Min(builder.times))
	last := int64(slices.Max(builder.times))
	chunk := Chunk{
		Clicks:   builder.len(),
		MinOwner: builder.groups[0].Owner,
		MaxOwner: builder.groups[len(builder.groups)-1].Owner,
		MinLink:  math.MaxInt64,
		Span:     Span{First: first / MicrosPerSecond, Last: last / MicrosPerSecond},
	}
	for _, g := range builder.groups {
		chunk.MinLink = min(chunk.MinLink, g.Link)
		chunk.MaxLink = max(chunk.MaxLink, g.Link)
	}
	chunk.Data = slices.Clone(builder.finish())
	return chunk
}

// HasLink reports whether the block has a click of a link for which matches is true.
func (b *Block) HasLink(matches func(linkID int64) bool) bool {
	for i := range b.groups {
		if matches(int64(b.links.at(i))) {
			return true
		}
	}
	return false
}

// singleChunk returns all clicks, which must fit in one block. It is empty if there are none.
func (m *Merger) singleChunk() Chunk {
	for chunk := range m.Chunks(maxBlockClicks) {
		return chunk
	}
	return Chunk{}
}
