package link

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// singleBlocks is the ID of the list that has the blocks which are in no blocklist.
const singleBlocks int64 = 0

// BlockSet holds all blocks in the form that a visit needs. It is immutable, and the zero BlockSet is empty.
//
// It keeps a 64-bit hash of each block and not its text, so a block takes 16 bytes however long it is. The hashes have
// a random seed, so nobody can make two of them collide. A host is looked up once for each of its labels, however many
// lists there are.
//
// The hash of a URL is a chain: that of its host, extended by each segment of its path and then by each parameter. So a
// target is checked in one pass. Markers say where a chain may go on, which spares most targets even that pass: the
// marker of a host says that it has blocked URLs, and any other marker that a parameter may follow.
type BlockSet struct {
	shards    *[BlockShards][]blockHash // each sorted by hash
	seed      maphash.Seed
	listNames map[int64]string
	size      int  // the number of hashes, with the markers
	hasURLs   bool // A URL is blocked, or was.
}

// blockHash is a block or a marker, with the list that has it.
type blockHash struct {
	hash uint64
	list int64
}

// markerOf returns the marker for a hash. The two sort next to each other, so they share a line of the CPU's cache.
func markerOf(hash uint64) uint64 { return hash ^ 1 }

// IsEmpty reports whether the set certainly blocks nothing.
func (s *BlockSet) IsEmpty() bool { return s.size == 0 }

// MayHaveURLs reports whether the path or the query of a target can decide that it is blocked.
func (s *BlockSet) MayHaveURLs() bool { return s.hasURLs }

// extend returns the hash of a chain with one more part.
func (s *BlockSet) extend(hash uint64, part string) uint64 {
	return maphash.Comparable(s.seed, [2]uint64{hash, maphash.String(s.seed, part)})
}

// appendMatches appends the blocks that stop a target in its stored form, the narrowest host first. For most targets
// it allocates nothing.
func (s *BlockSet) appendMatches(matches []BlockMatch, target string) []BlockMatch {
	if s.IsEmpty() {
		return matches
	}
	anyAddress(target, func(host, tail string) bool {
		matches = s.appendMatchesOnHost(matches, host, tail)
		return false
	})
	return matches
}

func (s *BlockSet) appendMatchesOnHost(matches []BlockMatch, host, tail string) []BlockMatch {
	var buffer [maxHostBytes]byte
	lower := appendLowerASCII(buffer[:0], strings.TrimRight(host, "."))
	name := unsafe.String(unsafe.SliceData(lower), len(lower))
	urlHostLength := len(hostOfURLBlocks(name))

	for hasMore := true; hasMore; _, name, hasMore = strings.Cut(name, ".") {
		if len(name) > maxDNSNameBytes {
			continue
		}
		shard := s.shards[shardOfHost(name)]
		hash := maphash.String(s.seed, name)
		if len(name) == urlHostLength && len(findHash(shard, markerOf(hash))) > 0 {
			matches = s.appendURLMatches(matches, name, tail)
		}
		if found := findHash(shard, hash); len(found) > 0 {
			matches = s.appendFound(matches, found, Block(strings.Clone(name)))
		}
	}
	return matches
}

// appendURLMatches appends the blocked URLs of a host that stop a target, given what follows the target's authority.
func (s *BlockSet) appendURLMatches(matches []BlockMatch, host, tail string) []BlockMatch {
	const usualSegments = 16
	shard := s.shards[shardOfHost(host)]
	path, query, fragment := splitTail(tail)
	segments := appendSegments(make([]string, 0, usualSegments), path)
	var parameters []string

	hash := s.extend(maphash.String(s.seed, host), "/")
	for depth := 0; ; depth++ {
		if found := findHash(shard, hash); len(found) > 0 {
			matches = s.appendFound(matches, found, urlBlock(host, segments[:depth], nil))
		}
		if len(findHash(shard, markerOf(hash))) > 0 {
			if parameters == nil {
				parameters = sortedParameters(query, routesOf(fragment))
			}
			s.eachQueryMatch(shard, hash, nil, parameters, func(found []blockHash, used []string) {
				matches = s.appendFound(matches, found, urlBlock(host, segments[:depth], used))
			})
		}
		if depth == len(segments) {
			return matches
		}
		hash = s.extend(hash, segments[depth])
	}
}

// eachQueryMatch visits the blocks that continue a chain with some of the remaining parameters. used are the
// parameters that the chain has already.
func (s *BlockSet) eachQueryMatch(
	shard []blockHash, hash uint64, used, remaining []string, visit func(found []blockHash, used []string),
) {
	for i, parameter := range remaining {
		next := s.extend(markerOf(hash), parameter)
		if found := findHash(shard, next); len(found) > 0 {
			visit(found, append(used, parameter))
		}
		if len(findHash(shard, markerOf(next))) > 0 {
			s.eachQueryMatch(shard, next, append(used, parameter), remaining[i+1:], visit)
		}
	}
}

func (s *BlockSet) appendFound(matches []BlockMatch, found []blockHash, block Block) []BlockMatch {
	start := len(matches)
	for _, entry := range found {
		match := BlockMatch{Block: block, List: s.listNames[entry.list]}
		if !slices.Contains(matches, match) {
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches[start:], func(a, b BlockMatch) int { return strings.Compare(a.List, b.List) })
	return matches
}

// findHash returns the entries of a shard that have a hash. Hashes are spread evenly, so it starts where this one
// should be, and finds it within a few entries. A binary search would miss the CPU's cache several times.
func findHash(shard []blockHash, hash uint64) []blockHash {
	start, _ := bits.Mul64(hash, uint64(len(shard)))
	for start > 0 && shard[start-1].hash >= hash {
		start--
	}
	for start < uint64(len(shard)) && shard[start].hash < hash {
		start++
	}
	end := start
	for end < uint64(len(shard)) && shard[end].hash == hash {
		end++
	}
	return shard[start:end]
}
