package click

// Subject identifies the set of links whose clicks an aggregate counts. A
// positive value is the ID of one link. A negative value is the negated ID of an
// account, and stands for all of its links. Zero is Everything.
type Subject int64

// Everything is the subject that covers the whole installation.
const Everything Subject = 0

// OfLink returns the subject for one link.
func OfLink(id int64) Subject { return Subject(id) }

// OfOwner returns the subject for all links of one account.
func OfOwner(id int64) Subject { return Subject(-id) }

// Link returns the link's ID and true if s is a single link.
func (s Subject) Link() (int64, bool) { return int64(s), s > 0 }

const (
	// shardsPerKind is the number of shards for links, and also the number for owners.
	shardsPerKind = 256
	// adjacentLinksPerShard is how many consecutive link IDs map to the same shard.
	adjacentLinksPerShard = 64

	// NumShards is the number of shards: those for links, those for owners, and
	// one for Everything.
	NumShards = 2*shardsPerKind + 1
)

// Shard returns the shard of the pending table that holds the aggregates of s
// until they are rolled up. The result is in [0, NumShards).
//
// Links with adjacent IDs share a shard, so that rolling up one shard touches
// few database pages. Owners have shards of their own, so that an overview never
// reads the aggregates of single links.
//
// Shard numbers are stored, so this mapping cannot change without a migration.
func (s Subject) Shard() int {
	switch {
	case s > 0:
		return int(s / adjacentLinksPerShard % shardsPerKind)
	case s < 0:
		return shardsPerKind - int(s%shardsPerKind) // The remainder is zero or negative.
	default:
		return 2 * shardsPerKind
	}
}
