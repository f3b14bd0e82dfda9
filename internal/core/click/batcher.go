package click

import (
	"math"
	"math/rand/v2"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

const (
	// maxNamesBytes bounds the memory of the distinct names between two flushes.
	maxNamesBytes = 4 << 20
	// maxEntryClicks is the most clicks that an entry has if they are also kept one by one.
	// That many usually take a quarter of a full batch.
	maxEntryClicks = 8192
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
//     batchWriter packs the aggregates into batches. Each batch also gets a Block
//     with the single clicks of the links whose aggregates it holds.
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
	// chosenTargets caches the targets that rules and splits have chosen.
	chosenTargets map[routeTarget]packedTarget
	nextNonce     uint64
	// omitBlocks is true if the batches are to hold only sums.
	omitBlocks bool

	sorted     []packedClick      // the clicks in the order of their groups, during a flush
	placements []placement        // by group id, during a flush
	byShard    [NumShards][]int32 // indexes of groups; empty outside writeLinks
	encoder    encoder
	writer     batchWriter
	// lastFlush is the time of the last flush, in Unix milliseconds.
	lastFlush int64
}

// routeTarget is one of the targets of a link that has rules or a split.
type routeTarget struct {
	route *link.Route
	url   string
}

// NewBatcher returns a Batcher whose batches belong to the given installation.
// Each Batcher is a new producer (see Batch.Producer).
func NewBatcher(installation string) *Batcher {
	b := &Batcher{
		latestGroup:   map[*link.Route]int32{},
		chosenTargets: map[routeTarget]packedTarget{},
		nextNonce:     rand.Uint64N(nonceLimit),
		writer:        batchWriter{installation: installation, producer: newProducer(), maxBytes: MaxBatchBytes},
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

// OmitBlocks makes later batches hold only sums, and no single clicks.
func (b *Batcher) OmitBlocks() { b.omitBlocks = true }

// IsFull reports whether the clicks have so many distinct names that the caller
// should flush now. That keeps memory bounded under a flood, without losing a name.
func (b *Batcher) IsFull() bool { return b.names.bytes >= maxNamesBytes }

// Add adds a click to the next flush. Except for c.Target, it keeps no reference to
// the click's strings, so they may alias a buffer that the caller reuses.
//
// Add usually takes c.Route only as a map key. The route has left the CPU cache since
// the visit, so reading it would cost a cache miss for each click. Flush reads it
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

	b.nextNonce = (b.nextNonce + 1) % nonceLimit
	b.clicks = append(b.clicks, packedClick{
		id:      EventID{Micros: c.At*MicrosPerSecond + int64(c.Micros), Nonce: b.nextNonce},
		group:   id,
		quarter: uint8((c.At - hour) / QuarterSeconds),
	})
	packed := &b.clicks[len(b.clicks)-1]
	packed.setNames(&c, &b.names)
	if c.Target != "" {
		target := b.chosenTarget(c.Route, c.Target)
		packed.setTarget(&target)
	}
}

func (b *Batcher) chosenTarget(route *link.Route, url string) packedTarget {
	key := routeTarget{route: route, url: url}
	target, ok := b.chosenTargets[key]
	if !ok {
		target = packTarget(route, url, &b.names)
		b.chosenTargets[key] = target
	}
	return target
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
	b.writer.block.start(&b.names)
	b.writer.clickBytes = maxClickBytes(&b.names, b.sorted)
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
			b.writeLink(&groups[i], now)
		}
		b.byShard[shard] = indexes[:0]
	}
}

// writeLink writes the aggregate of a group together with its single clicks. If they do
// not fit in one batch, it writes each half of the group by itself.
func (b *Batcher) writeLink(g *group, now time.Time) {
	if b.omitBlocks {
		b.writer.write(OfLink(g.linkID), b.encoder.encodeLink(g), now)
		return
	}
	if g.clicks <= maxEntryClicks {
		source := Source{Link: g.linkID, Owner: g.ownerID, Domain: g.route.Domain}
		if b.writer.writeWithClicks(source, b.encoder.encodeLink(g), b.sorted[g.start:g.end()], now) {
			return
		}
	}
	first, second := g.halves()
	b.writeLink(&first, now)
	b.writeLink(&second, now)
}

// reset empties the Batcher. It keeps its buffers, but drops their pointers to
// routes so that those can be garbage collected.
func (b *Batcher) reset() {
	clear(b.groups)
	b.groups = b.groups[:0]
	clear(b.latestGroup)
	clear(b.chosenTargets)
	b.clicks = b.clicks[:0]
	b.names.reset()
}
