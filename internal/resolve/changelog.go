package resolve

import (
	"hash/maphash"
	"sync"

	"atajo/internal/core/link"
)

// changeLog holds the newest rows of the change feed, from which a node can tell
// whether a value that was read elsewhere is up to date. It stores hashes of keys
// in place of the keys. A collision costs only one needless database read.
type changeLog struct {
	seed maphash.Seed

	mu sync.RWMutex
	// The log has the changes with floor < Seq <= head.
	floor int64
	head  int64
	// ring holds each change at the index Seq % len(ring).
	ring []loggedChange
	// lastChange maps the hash of a key to the Seq of its newest change in ring.
	lastChange map[uint64]int64
}

type loggedChange struct {
	keyHash uint64
	nonce   int64
}

// newChangeLog returns an empty log with room for size changes. The first change
// that it is given must have the Seq floor+1.
func newChangeLog(size int, floor int64) *changeLog {
	return &changeLog{
		seed:       maphash.MakeSeed(),
		floor:      floor,
		head:       floor,
		ring:       make([]loggedChange, size),
		lastChange: map[uint64]int64{},
	}
}

// record adds a change, and evicts the oldest if the log is full. It must be given
// every change, in order.
func (l *changeLog) record(change link.Change) {
	keyHash := maphash.Comparable(l.seed, change.Key)
	size := int64(len(l.ring))

	l.mu.Lock()
	defer l.mu.Unlock()
	entry := &l.ring[change.Seq%size]
	if evictedSeq := change.Seq - size; evictedSeq > l.floor {
		l.floor = evictedSeq
		if l.lastChange[entry.keyHash] == evictedSeq {
			delete(l.lastChange, entry.keyHash)
		}
	}
	*entry = loggedChange{keyHash: keyHash, nonce: change.Nonce}
	l.lastChange[keyHash] = change.Seq
	l.head = change.Seq
}

// unchangedSince reports whether this node has seen no change to key after the
// change seq. It returns false if the log does not reach back far enough to tell.
func (l *changeLog) unchangedSince(key link.Key, seq int64) bool {
	keyHash := maphash.Comparable(l.seed, key)

	l.mu.RLock()
	defer l.mu.RUnlock()
	return seq >= l.floor && seq >= l.lastChange[keyHash]
}

// mentions reports whether the log has a change to key, which means that a link has or had that key.
func (l *changeLog) mentions(key link.Key) bool {
	keyHash := maphash.Comparable(l.seed, key)

	l.mu.RLock()
	defer l.mu.RUnlock()
	_, ok := l.lastChange[keyHash]
	return ok
}

// versionState is what a node knows about a version of the database.
type versionState int

const (
	// versionTooOld precedes the changes in the log.
	versionTooOld versionState = iota
	// versionKnown is part of the database's history.
	versionKnown
	// versionLost was undone by a restore, or comes from a copy of the database:
	// the log has another change with the same Seq.
	versionLost
	// versionAhead is newer than the node's last poll. It may turn out to be
	// either known or lost.
	versionAhead
)

func (l *changeLog) stateOf(version link.Version) versionState {
	l.mu.RLock()
	defer l.mu.RUnlock()
	switch {
	case version.Seq <= l.floor:
		return versionTooOld
	case version.Seq > l.head:
		return versionAhead
	case l.ring[version.Seq%int64(len(l.ring))].nonce == version.Nonce:
		return versionKnown
	default:
		return versionLost
	}
}
