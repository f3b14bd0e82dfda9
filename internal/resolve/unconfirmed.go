package resolve

import (
	"sync"
	"time"

	"atajo/internal/core/link"
)

// unconfirmedVersions holds the versions of cached links that have not yet
// appeared in the change feed. If one never does, the database has lost that
// commit between two polls, which the feed alone would not reveal. The zero value
// is ready to use.
type unconfirmedVersions struct {
	mu        sync.Mutex
	firstSeen map[link.Version]time.Time
}

func (u *unconfirmedVersions) add(version link.Version, now time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.firstSeen == nil {
		u.firstSeen = map[link.Version]time.Time{}
	}
	if _, ok := u.firstSeen[version]; !ok {
		u.firstSeen[version] = now
	}
}

// reconcile removes the versions that the change log has caught up with, and
// reports whether the database has lost any. changes must include every change
// that was committed before polledAt.
func (u *unconfirmedVersions) reconcile(changes *changeLog, polledAt time.Time) (anyLost bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for version, firstSeen := range u.firstSeen {
		switch changes.stateOf(version) {
		case versionLost:
			return true
		case versionAhead:
			if polledAt.Sub(firstSeen) > confirmTimeout {
				return true
			}
		case versionKnown, versionTooOld:
			delete(u.firstSeen, version)
		}
	}
	return false
}
