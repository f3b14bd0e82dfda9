package resolve

import (
	"sync"
	"time"

	"atajo/internal/core/link"
)

// confirmTimeout is how long a version may stay ahead of the change feed. A
// synchronous standby can show a commit a moment before the primary does.
const confirmTimeout = 500 * time.Millisecond

// unconfirmed holds the versions of cached links that the change feed has yet
// to show. If it never does, the database lost them between two polls.
type unconfirmed struct {
	mu    sync.Mutex
	since map[link.Version]time.Time
}

func (u *unconfirmed) add(version link.Version, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.since == nil {
		u.since = map[link.Version]time.Time{}
	}
	if _, listed := u.since[version]; !listed {
		u.since[version] = now
	}
}

// anyLost forgets the versions that log confirms, and reports whether one is
// lost. log must have all changes that were committed before polledAt.
func (u *unconfirmed) anyLost(log *changeLog, polledAt time.Time) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	for version, since := range u.since {
		switch log.stateOf(version) {
		case versionLost:
			return true
		case versionAhead:
			if polledAt.Sub(since) > confirmTimeout {
				return true
			}
		default:
			delete(u.since, version)
		}
	}
	return false
}
