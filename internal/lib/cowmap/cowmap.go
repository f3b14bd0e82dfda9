// Package cowmap provides an immutable map that is cheap to change. It is cut into shards, and a change copies only
// the shard of its key.
package cowmap

import (
	"hash/maphash"
	"iter"
	"maps"
)

const shardCount = 256

// Map is an immutable map. The zero Map is empty. It is safe for concurrent use.
type Map[K comparable, V any] struct {
	shards *[shardCount]map[K]V
	seed   maphash.Seed
	length int
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int { return m.length }

// Get returns the value of a key, or the zero V.
func (m Map[K, V]) Get(key K) V {
	if m.length == 0 {
		var zero V
		return zero
	}
	return m.shards[m.shardOf(key)][key]
}

// With returns a map in which the key has the value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	return m.withShardEdited(key, func(shard map[K]V) { shard[key] = value })
}

// Without returns a map that lacks the key.
func (m Map[K, V]) Without(key K) Map[K, V] {
	return m.withShardEdited(key, func(shard map[K]V) { delete(shard, key) })
}

// Values yields the values in no particular order.
func (m Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		if m.shards == nil {
			return
		}
		for _, shard := range m.shards {
			for _, value := range shard {
				if !yield(value) {
					return
				}
			}
		}
	}
}

func (m Map[K, V]) withShardEdited(key K, edit func(map[K]V)) Map[K, V] {
	if m.shards == nil {
		m.shards = new([shardCount]map[K]V)
		m.seed = maphash.MakeSeed()
	} else {
		m.shards = new(*m.shards)
	}
	i := m.shardOf(key)
	shard := maps.Clone(m.shards[i])
	if shard == nil {
		shard = map[K]V{}
	}
	edit(shard)
	m.length += len(shard) - len(m.shards[i])
	m.shards[i] = shard
	return m
}

func (m Map[K, V]) shardOf(key K) uint64 { return maphash.Comparable(m.seed, key) % shardCount }
