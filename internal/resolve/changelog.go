package resolve

import (
	"hash/maphash"
	"sync"

	"atajo/internal/core/link"
)

// changeLog remembers the newest changes, which tells whether a value that
// another node read is current. It holds hashes of keys: a collision costs one
// needless database read.
type changeLog struct {
	seed maphash.Seed

	mu      sync.RWMutex
	changed map[uint64]int64 // the newest change of each key
	recent  []loggedChange   // a ring of the changes after floor
	floor   int64            // the newest change that is forgotten
	head    int64            // the newest change that is recorded
}

type loggedChange struct {
	keyHash uint64
	nonce   int64
}

// newChangeLog returns a log that holds size changes, and knows nothing of
// those up to floor.
func newChangeLog(size int, floor int64) *changeLog {
	return &changeLog{
		seed:    maphash.MakeSeed(),
		changed: map[uint64]int64{},
		recent:  make([]loggedChange, size),
		floor:   floor,
		head:    floor,
	}
}

// record must be given every change after the floor, in order.
func (l *changeLog) record(change link.Change) {
	hash, size := maphash.Comparable(l.seed, change.Key), int64(len(l.recent))

	l.mu.Lock()
	defer l.mu.Unlock()
	slot := &l.recent[change.Seq%size]
	if forgotten := change.Seq - size; forgotten > l.floor {
		l.floor = forgotten
		if l.changed[slot.keyHash] == forgotten {
			delete(l.changed, slot.keyHash)
		}
	}
	*slot = loggedChange{keyHash: hash, nonce: change.Nonce}
	l.changed[hash] = change.Seq
	l.head = change.Seq
}

// admits reports whether a value that was read after change seq has seen every
// change to key that this node has.
func (l *changeLog) admits(key link.Key, seq int64) bool {
	hash := maphash.Comparable(l.seed, key)

	l.mu.RLock()
	defer l.mu.RUnlock()
	return seq >= max(l.floor, l.changed[hash])
}

// versionState is what a node knows of a version of the database.
type versionState int

const (
	// versionTooOld precedes the changes that the node remembers.
	versionTooOld versionState = iota
	// versionKnown is part of the database's history.
	versionKnown
	// versionLost was undone by a restore, or comes from a copy of the database.
	versionLost
	// versionAhead follows the node's last poll, so it may turn out known or lost.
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
	case l.recent[version.Seq%int64(len(l.recent))].nonce == version.Nonce:
		return versionKnown
	default:
		return versionLost
	}
}
