package resolve

import (
	"hash/maphash"
	"sync"

	"atajo/internal/link"
)

// changeLog remembers when keys last changed, which tells whether a stamped
// value is current. It holds hashes of keys: a collision costs one needless
// database read.
type changeLog struct {
	seed maphash.Seed

	mu      sync.RWMutex
	changed map[uint64]int64 // the newest change of each key
	recent  []uint64         // a ring of the keys of the changes after floor
	floor   int64            // the newest change that is forgotten
}

// newChangeLog returns a log that holds size changes, and knows nothing of
// those up to floor.
func newChangeLog(size int, floor int64) *changeLog {
	return &changeLog{seed: maphash.MakeSeed(), changed: map[uint64]int64{}, recent: make([]uint64, size), floor: floor}
}

// record must be given every change after the floor, in order.
func (l *changeLog) record(change link.Change) {
	hash, size := maphash.Comparable(l.seed, change.Key), int64(len(l.recent))

	l.mu.Lock()
	defer l.mu.Unlock()
	slot := &l.recent[change.Seq%size]
	if forgotten := change.Seq - size; forgotten > l.floor {
		l.floor = forgotten
		if l.changed[*slot] == forgotten {
			delete(l.changed, *slot)
		}
	}
	*slot = hash
	l.changed[hash] = change.Seq
}

// admits reports whether a value that was read at stamp has seen every change
// to key that this node has.
func (l *changeLog) admits(key link.Key, stamp int64) bool {
	hash := maphash.Comparable(l.seed, key)

	l.mu.RLock()
	defer l.mu.RUnlock()
	return stamp >= max(l.floor, l.changed[hash])
}
