package resolve

import (
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"atajo/internal/core/link"
)

const (
	// notFoundTTL is how long "not found" is cached. It is short because, under
	// load, generated links are created without a row in the change feed that
	// would invalidate the entry.
	notFoundTTL = 2 * time.Second

	// notFoundDivisor gives "not found" entries a sixteenth of Config.CacheBytes.
	notFoundDivisor = 16

	// subtreesDivisor gives subtrees a thirty-second of Config.CacheBytes.
	subtreesDivisor = 32

	// entryOverheadBytes is what the cache itself needs for an entry: its node,
	// and its share of the hash table and of the frequency sketch.
	entryOverheadBytes = 160
)

// caches holds everything that a node knows about links in one epoch. It is
// replaced as a whole and never cleared, because a load that is still running
// could put an outdated value into a cleared cache.
type caches struct {
	epoch  string
	routes *otter.Cache[inlineKey, *link.Route]
	// notFound maps each key that has no link to the Seq of the version in which
	// it had none. It is a cache of its own so that a scan of unknown codes
	// cannot evict links.
	notFound *otter.Cache[link.Key, int64]
	// subtrees holds the keys at and below the links that forward paths. See forward.go.
	subtrees     *otter.Cache[link.Key, *subtree]
	subtreeReads singleflight.Group
	changes      *changeLog
	unconfirmed  unconfirmedVersions
}

func newCaches(maxBytes uint64, epoch string, changes *changeLog) *caches {
	notFoundBytes := maxBytes / notFoundDivisor
	subtreesBytes := maxBytes / subtreesDivisor
	return &caches{
		epoch:   epoch,
		changes: changes,
		routes: otter.Must(&otter.Options[inlineKey, *link.Route]{
			MaximumWeight: maxBytes - notFoundBytes - subtreesBytes,
			Weigher: func(key inlineKey, route *link.Route) uint32 {
				return uint32(entryOverheadBytes + len(key.longCode) + route.Size())
			},
		}),
		notFound: otter.Must(&otter.Options[link.Key, int64]{
			MaximumWeight: notFoundBytes,
			Weigher: func(key link.Key, _ int64) uint32 {
				return uint32(entryOverheadBytes + len(key.Code))
			},
			ExpiryCalculator: otter.ExpiryWriting[link.Key, int64](notFoundTTL),
		}),
		subtrees: otter.Must(&otter.Options[link.Key, *subtree]{
			MaximumWeight: subtreesBytes,
			Weigher:       func(_ link.Key, tree *subtree) uint32 { return uint32(entryOverheadBytes + tree.size()) },
		}),
	}
}

// inlineKey is a link.Key that stores a short code, such as any generated one, in
// the struct itself. Comparing two keys then follows no pointer. That matters
// because visits spread over many links spend most of their time waiting for memory.
type inlineKey struct {
	domain      int64
	shortCode   [15]byte
	shortLength uint8
	longCode    string // empty if the code fits in shortCode
}

func newInlineKey(key link.Key) inlineKey {
	k := inlineKey{domain: key.Domain}
	if len(key.Code) > len(k.shortCode) {
		k.longCode = key.Code
	} else {
		k.shortLength = uint8(copy(k.shortCode[:], key.Code))
	}
	return k
}

// apply invalidates what is cached for the key of a change.
func (c *caches) apply(change link.Change) {
	// The change is recorded first, so that a load which starts as soon as the
	// entry is gone already rejects older values.
	c.changes.record(change)
	// This also discards the result of a load that is running.
	c.routes.Invalidate(newInlineKey(change.Key))
}

// isKnownNotFound reports whether key is cached as "not found", and no later
// change can have created a link for it.
func (c *caches) isKnownNotFound(key link.Key) bool {
	seq, ok := c.notFound.GetIfPresent(key)
	return ok && c.isStillAbsent(key, seq)
}

// isStillAbsent reports whether no change after seq can have created a link for key.
func (c *caches) isStillAbsent(key link.Key, seq int64) bool {
	// A change with the zero key is a marker, which stands for new links of any code.
	var marker link.Key
	return c.changes.unchangedSince(key, seq) && c.changes.unchangedSince(marker, seq)
}

// isStillValid reports whether a value that was read from the primary a moment ago
// includes every change to key that this node has seen since.
func (c *caches) isStillValid(key link.Key, value link.VersionedRoute) bool {
	if value.Epoch != c.epoch || c.changes.stateOf(value.Version) == versionLost {
		return false
	}
	if value.Route == nil {
		return c.isStillAbsent(key, value.Seq)
	}
	return c.changes.unchangedSince(key, value.Seq)
}

// isCurrent reports whether a value from the shared cache or the replica is a link
// whose version is in this database's history, and which includes every change to
// key that this node has seen. Thanks to this check, a late write to the shared
// cache, a lagging replica, or a value from before a restore costs one read of the
// primary, and never brings an old link back.
func (c *caches) isCurrent(key link.Key, value link.VersionedRoute) bool {
	return c.isUnchangedLink(key, value, versionKnown)
}

// isAhead reports whether a value from the shared cache or the replica is a link
// whose version is newer than this node's last poll.
func (c *caches) isAhead(key link.Key, value link.VersionedRoute) bool {
	return c.isUnchangedLink(key, value, versionAhead)
}

// isUnchangedLink reports whether value is a link of this epoch, whose version is
// in the given state, and whose key has not changed since that version.
func (c *caches) isUnchangedLink(key link.Key, value link.VersionedRoute, state versionState) bool {
	return value.Route != nil &&
		value.Epoch == c.epoch &&
		c.changes.stateOf(value.Version) == state &&
		c.changes.unchangedSince(key, value.Seq)
}

// confirmLater is called with the version of a link that is about to be cached.
// Unless the change log already has the version, the next polls look out for it.
func (c *caches) confirmLater(version link.Version) {
	if version.Epoch == c.epoch && c.changes.stateOf(version) != versionKnown {
		c.unconfirmed.add(version, time.Now())
	}
}
