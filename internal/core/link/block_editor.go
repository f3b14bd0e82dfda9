package link

import (
	"cmp"
	"hash/maphash"
	"iter"
	"maps"
	"slices"
)

// BlockEditor makes a new BlockSet from an old one. The two share the shards that it does not touch.
type BlockEditor struct {
	set       BlockSet
	isTouched [BlockShards]bool // The shard is the editor's own copy, and is not sorted.
	removed   map[blockHash]bool
}

// NewBlockSet returns a set of single blocks.
func NewBlockSet(blocks ...Block) BlockSet {
	editor := new(BlockSet).Edit()
	for _, block := range blocks {
		editor.Add(block)
	}
	return editor.Finish()
}

// Edit returns an editor that starts with the blocks of s. It leaves s unchanged.
func (s *BlockSet) Edit() *BlockEditor {
	e := &BlockEditor{set: *s, removed: map[blockHash]bool{}}
	if s.shards == nil {
		e.set.shards = new([BlockShards][]blockHash)
		e.set.seed = maphash.MakeSeed()
	} else {
		e.set.shards = new(*s.shards)
	}
	e.set.listNames = map[int64]string{}
	maps.Copy(e.set.listNames, s.listNames)
	return e
}

// Add adds a single block.
func (e *BlockEditor) Add(block Block) {
	shard := e.touch(block.Shard())
	*shard = e.appendHashes(*shard, singleBlocks, block)
}

// Remove removes a single block, even if the same editor adds it. Its markers stay, because other blocks may need them.
func (e *BlockEditor) Remove(block Block) {
	e.touch(block.Shard())
	hashes := e.appendHashes(nil, singleBlocks, block)
	e.removed[hashes[len(hashes)-1]] = true
}

// ReplaceShard replaces the blocks that a blocklist has in one shard. The list's ID must not be 0.
func (e *BlockEditor) ReplaceShard(list int64, name string, shardNumber int, blocks iter.Seq[Block]) {
	e.set.listNames[list] = name
	shard := e.touch(shardNumber)
	*shard = slices.DeleteFunc(*shard, func(h blockHash) bool { return h.list == list })
	for block := range blocks {
		*shard = e.appendHashes(*shard, list, block)
	}
}

// RemoveList removes all blocks of a blocklist.
func (e *BlockEditor) RemoveList(list int64) {
	delete(e.set.listNames, list)
	isInList := func(h blockHash) bool { return h.list == list }
	for number := range e.set.shards {
		if slices.ContainsFunc(e.set.shards[number], isInList) {
			shard := e.touch(number)
			*shard = slices.DeleteFunc(*shard, isInList)
		}
	}
}

// Finish returns the new set. The editor must not be used afterwards.
func (e *BlockEditor) Finish() BlockSet {
	e.set.size = 0
	for number := range e.set.shards {
		shard := &e.set.shards[number]
		if e.isTouched[number] {
			*shard = slices.DeleteFunc(*shard, func(h blockHash) bool { return e.removed[h] })
			slices.SortFunc(*shard, compareBlockHashes)
			*shard = slices.Clone(slices.Compact(*shard)) // The copy has no spare capacity.
		}
		e.set.size += len(*shard)
	}
	return e.set
}

func compareBlockHashes(a, b blockHash) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Compare(a.list, b.list)
}

// touch returns a shard that the editor may change.
func (e *BlockEditor) touch(number int) *[]blockHash {
	shard := &e.set.shards[number]
	if !e.isTouched[number] {
		e.isTouched[number] = true
		*shard = slices.Clone(*shard)
	}
	return shard
}

// appendHashes appends the markers that lead to a block, and then the block's own hash.
func (e *BlockEditor) appendHashes(dst []blockHash, list int64, block Block) []blockHash {
	hash := maphash.String(e.set.seed, block.Host())
	if block.IsURL() {
		e.set.hasURLs = true
		_, segments, parameters := block.parts()
		dst = append(dst, blockHash{hash: markerOf(hash), list: list})
		hash = e.set.extend(hash, "/")
		for _, segment := range segments {
			hash = e.set.extend(hash, segment)
		}
		for _, parameter := range parameters {
			dst = append(dst, blockHash{hash: markerOf(hash), list: list})
			hash = e.set.extend(markerOf(hash), parameter)
		}
	}
	return append(dst, blockHash{hash: hash, list: list})
}
