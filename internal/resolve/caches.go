package resolve

import (
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/core/link"
)

const (
	// missingLife is short because under load, generated links are created
	// without a change that would end a "not found".
	missingLife = 2 * time.Second
	// missingShare is the part of the cache's bytes that "not found" may take.
	missingShare = 16

	// entryOverhead is what the cache itself spends on an entry: its node and
	// its part of the hash table and of the frequency sketch.
	entryOverhead = 160
)

// caches holds all that a node believes about links. It is replaced as a whole
// and never cleared, because a load that is running could refill a cleared
// cache with an old value.
type caches struct {
	epoch   string
	found   *otter.Cache[slot, *link.Route]
	missing *otter.Cache[link.Key, int64] // the Seq at which each was "not found"
	changed *changeLog

	unconfirmed unconfirmed
}

// slot is a link.Key that holds a generated code in itself. Comparing it then
// follows no pointer, and the visits of many links wait mostly for memory.
type slot struct {
	domain int64
	short  [15]byte
	length uint8
	long   string // empty if the code fits in short
}

func slotOf(key link.Key) slot {
	s := slot{domain: key.Domain}
	if len(key.Code) > len(s.short) {
		s.long = key.Code
	} else {
		s.length = uint8(copy(s.short[:], key.Code))
	}
	return s
}

func newCaches(bytes uint64, epoch string, changed *changeLog) *caches {
	return &caches{
		epoch:   epoch,
		changed: changed,
		found: otter.Must(&otter.Options[slot, *link.Route]{
			MaximumWeight: bytes - bytes/missingShare,
			Weigher: func(key slot, route *link.Route) uint32 {
				return uint32(entryOverhead + len(key.long) + route.Size())
			},
		}),
		missing: otter.Must(&otter.Options[link.Key, int64]{
			MaximumWeight:    bytes / missingShare,
			Weigher:          func(key link.Key, _ int64) uint32 { return uint32(entryOverhead + len(key.Code)) },
			ExpiryCalculator: otter.ExpiryWriting[link.Key, int64](missingLife),
		}),
	}
}

func (c *caches) apply(change link.Change) {
	// Record before invalidating: a load that starts in between must already
	// reject older values.
	c.changed.record(change)
	// This also discards the result of a load that is running.
	c.found.Invalidate(slotOf(change.Key))
}

// stillMissing reports whether a key that was not found after change seq can have
// no link yet. A marker in the feed stands for new links of any code.
func (c *caches) stillMissing(key link.Key, seq int64) bool {
	return c.changed.admits(key, seq) && c.changed.admits(link.Key{}, seq)
}

// current reports whether a second-hand value is a link from this database's own
// history that has seen every change to key that this node has. So a late write
// to the shared cache, a replica that lags, or a value from before a restore
// costs one database read and never revives a link.
func (c *caches) current(key link.Key, value link.VersionedRoute) bool {
	return c.has(key, value, versionKnown)
}

// ahead reports whether a second-hand value is a link that is newer than this
// node's last poll.
func (c *caches) ahead(key link.Key, value link.VersionedRoute) bool {
	return c.has(key, value, versionAhead)
}

func (c *caches) has(key link.Key, value link.VersionedRoute, state versionState) bool {
	return value.Route != nil && value.Epoch == c.epoch &&
		c.changed.stateOf(value.Version) == state && c.changed.admits(key, value.Seq)
}

// watch is for a value that is about to be cached. It has the next polls check
// the value's version, unless that is known already.
func (c *caches) watch(version link.Version) {
	if version.Epoch == c.epoch && c.changed.stateOf(version) != versionKnown {
		c.unconfirmed.add(version, time.Now())
	}
}
