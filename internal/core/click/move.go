package click

import (
	"cmp"
	"slices"
)

// Move says that clicks of a link, which now belongs to To, may be stored under the owner From. The two differ.
type Move struct {
	Link, From, To int64
}

// Moves is a list of moves in order of link. A link that has moved more than once has one for each
// former owner, all with the same To.
type Moves []Move

// Sort puts the moves in order.
func (m Moves) Sort() {
	slices.SortFunc(m, func(a, b Move) int { return cmp.Compare(a.Link, b.Link) })
}

func (m Moves) find(linkID int64) (int, bool) {
	return slices.BinarySearchFunc(m, linkID, func(move Move, id int64) int { return cmp.Compare(move.Link, id) })
}

// Has reports whether a link is among the moves.
func (m Moves) Has(linkID int64) bool {
	_, found := m.find(linkID)
	return found
}

// ownerOf returns who owns stored clicks now.
func (m Moves) ownerOf(source Source) int64 {
	if i, found := m.find(source.Link); found {
		return m[i].To
	}
	return source.Owner
}

// HasFormerOwner reports whether the block has a click under an owner whom its link has left.
func (b *Block) HasFormerOwner(moves Moves) bool {
	for g := range b.allGroups() {
		if moves.ownerOf(g.Source) != g.Owner {
			return true
		}
	}
	return false
}

// Reassign puts the clicks that have been added under their links' present owners.
func (m *Merger) Reassign(moves Moves) {
	for i := range m.ranges {
		m.ranges[i].Owner = moves.ownerOf(m.ranges[i].Source)
	}
}

// Reassigned returns the clicks of a block under their links' present owners.
func (b *Block) Reassigned(moves Moves) *Block {
	if !b.HasFormerOwner(moves) {
		return b
	}
	chunk := b.repack(func(int64) bool { return false }, moves)
	reassigned, _ := DecodeBlock(chunk.Data) // The clicks of a valid block are valid.
	return reassigned
}

// Corrected returns the clicks of a block under their links' present owners, except those of the links
// for which isErased is true. The moved links get a chunk of their own, which keeps the bounds of the
// other one narrow. No chunk is empty.
func (b *Block) Corrected(isErased func(linkID int64) bool, moves Moves) []Chunk {
	chunks := []Chunk{
		b.repack(func(id int64) bool { return isErased(id) || moves.Has(id) }, nil),
		b.repack(func(id int64) bool { return isErased(id) || !moves.Has(id) }, moves),
	}
	return slices.DeleteFunc(chunks, func(c Chunk) bool { return c.Clicks == 0 })
}

func (b *Block) repack(isLeftOut func(linkID int64) bool, moves Moves) Chunk {
	m := NewMerger()
	m.Add(b, isLeftOut)
	m.Reassign(moves)
	return m.singleChunk()
}
