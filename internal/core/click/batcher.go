package click

import (
	"math"
	"math/rand/v2"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// Batcher collects clicks and sums them into encoded batches.
//
// Every click counts in three aggregates: its link's, its owner's and that of
// Everything. Updating three sets of maps for each click would be slow, so a
// Batcher does little when a click arrives, and sums all clicks at once:
//
//  1. Add replaces the click's strings with indexes into a dictionary, and
//     appends the resulting packedClick to a slice. It also counts the click in
//     a group, which stands for the clicks of one link in one hour.
//  2. Flush sorts the groups by hour, owner and link, and moves the clicks into
//     the same order. The clicks of any subject in any hour are then a
//     contiguous range of one slice.
//  3. An encoder scans each range and produces its encoded aggregate, and a
//     batchWriter packs the aggregates into batches.
//
// For example, the sorted clicks of one hour make up six aggregates here:
//
//	clicks  | c c c c | c c | c c c |
//	links   | link 4  | 9   | 7     |
//	owners  | user 1        | 2     |
//	        | Everything            |
//
// A Batcher reuses its memory from one flush to the next. It is not safe for
// concurrent use.
type Batcher struct {
	names  dictionary
	clicks []packedClick // in order of arrival
	groups []group
	// latestGroup holds, for each route, the index in groups of its newest group.
	latestGroup map[*link.Route]int32

	sorted  []packedClick      // the clicks in the order of their groups, during a flush
	byShard [NumShards][]int32 // indexes of groups; empty outside writeLinks
	encoder encoder
	writer  batchWriter
	// lastFlush is the time of the last flush, in Unix milliseconds.
	lastFlush int64
}

// packedClick is a Click with its strings replaced by dictionary indexes. It is
// small and has no pointers, so it is cheap to copy and the garbage collector
// does not scan it.
type packedClick struct {
	group   int32 // the id of the click's group
	visitor VisitorHash
	names   [numDimensions]nameID
	quarter uint8 // which quarter of the group's hour, from 0 to 3
	bot     bool
}

// NewBatcher returns a Batcher whose batches belong to the given installation.
// Each Batcher is a new producer (see Batch.Producer).
func NewBatcher(installation string) *Batcher {
	b := &Batcher{
		latestGroup: map[*link.Route]int32{},
		writer:      batchWriter{installation: installation, producer: newProducer(), maxBytes: MaxBatchBytes},
	}
	b.names.reset()
	return b
}

// newProducer never returns zero, which would mean that there is no producer.
func newProducer() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// SetMaxBytes sets the size limit of later batches, within MinBatchBytes and
// MaxBatchBytes. A batch exceeds it only if a single click of one subject does.
func (b *Batcher) SetMaxBytes(maxBytes int) {
	b.writer.maxBytes = min(max(maxBytes, MinBatchBytes), MaxBatchBytes)
}

// Add adds a click to the next flush. It keeps no reference to the click's
// strings, so they may alias a buffer that the caller reuses.
//
// Add uses c.Route only as a map key. The route has left the CPU cache since the
// visit, so reading it would cost a cache miss for each click. Flush reads it
// instead, when that is needed only for each group.
func (b *Batcher) Add(c Click) {
	hour := Floor(c.At, HourSeconds)
	id, ok := b.latestGroup[c.Route]
	if !ok || b.groups[id].hour != hour {
		id = int32(len(b.groups))
		b.groups = append(b.groups, group{id: id, route: c.Route, hour: hour})
		b.latestGroup[c.Route] = id
	}
	b.groups[id].clicks++

	packed := packedClick{
		group:   id,
		visitor: c.Visitor,
		quarter: uint8((c.At - hour) / QuarterSeconds),
		bot:     c.Bot != "",
	}
	if packed.bot {
		packed.names[BotNames] = b.names.intern(BotNames, c.Bot)
	} else {
		packed.names[Referrers] = b.names.intern(Referrers, c.Referrer)
		packed.names[Countries] = b.names.intern(Countries, c.Country)
		packed.names[Browsers] = b.names.intern(Browsers, c.Browser)
		packed.names[Systems] = b.names.intern(Systems, c.System)
		packed.names[Devices] = b.names.intern(Devices, c.Device)
		if c.Target != "" {
			packed.names[Targets] = b.names.intern(Targets, TargetName(c.Target))
		}
	}
	b.clicks = append(b.clicks, packed)
}

// Flush returns the clicks that were added since the last flush, as encoded
// batches of at most MaxBatchBytes each, and empties the Batcher. The batches
// are marked as closed at now. They count every click for its link, for the
// link's owner if it has one, and for Everything.
func (b *Batcher) Flush(now time.Time) [][]byte {
	defer b.reset()
	if now.UnixMilli() < b.lastFlush {
		// The clock was set back. A producer's IDs must rise, or the ledger would take
		// new batches for ones that it has pruned.
		b.writer.producer = newProducer()
	}
	b.lastFlush = now.UnixMilli()

	b.sortGroups()
	b.sortClicks()
	b.encoder.start(&b.names, b.sorted)
	for groups := range runsOf(b.groups, func(g *group) int64 { return g.hour }) {
		b.writeHour(groups, now)
	}
	return b.writer.finish()
}

// writeHour writes the aggregates of all subjects that have clicks in one hour.
// hourGroups are the sorted groups of that hour.
func (b *Batcher) writeHour(hourGroups []group, now time.Time) {
	body := b.encoder.encodeLinks(hourGroups)
	b.writer.write(Everything, body, now)

	for ownerGroups := range runsOf(hourGroups, func(g *group) int64 { return g.ownerID }) {
		if ownerID := ownerGroups[0].ownerID; ownerID != auth.NoOwner {
			// If one owner has all clicks of the hour, body is still the aggregate of
			// Everything, which is then the owner's aggregate too.
			if len(ownerGroups) < len(hourGroups) {
				body = b.encoder.encodeLinks(ownerGroups)
			}
			b.writer.write(OfOwner(ownerID), body, now)
		}
	}
	b.writeLinks(hourGroups, now)
}

// writeLinks writes the aggregate of each group, in order of shard. Each batch
// then adds to only some of the shards, and so to fewer of the database's pages.
func (b *Batcher) writeLinks(groups []group, now time.Time) {
	for i := range groups {
		shard := OfLink(groups[i].linkID).Shard()
		b.byShard[shard] = append(b.byShard[shard], int32(i))
	}
	for shard, indexes := range b.byShard[:] {
		for _, i := range indexes {
			g := &groups[i]
			b.writer.write(OfLink(g.linkID), b.encoder.encodeLink(g), now)
		}
		b.byShard[shard] = indexes[:0]
	}
}

// reset empties the Batcher. It keeps its buffers, but drops their pointers to
// routes so that those can be garbage collected.
func (b *Batcher) reset() {
	clear(b.groups)
	b.groups = b.groups[:0]
	clear(b.latestGroup)
	b.clicks = b.clicks[:0]
	b.names.reset()
}
