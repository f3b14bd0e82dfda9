package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/core/click"
)

// totalsChunkBytes is about how much JSON one run of dialect.addTotals gets, which keeps each run quick.
const totalsChunkBytes = 4000

const insertPending = `INSERT INTO pending_tallies (shard, recorded_at, entries) VALUES ($1, $2, $3)`

// ClickStore records batches of clicks, each exactly once.
type ClickStore struct {
	*engine
	// buffers holds *bytes.Buffer for pendingArgs. They would otherwise be a good part of a busy server's garbage.
	buffers sync.Pool
	// lockedTotalsAt is when this node last met a locked row in link_totals, or nil.
	lockedTotalsAt atomic.Pointer[time.Time]
}

// Recorded is the outcome of ClickStore.Record.
type Recorded struct {
	// Clicks is the number of clicks on links in the batches that were new.
	Clicks int64
	// TooOld holds the batches that were skipped because the ledger cannot tell any more whether they were counted.
	TooOld []*click.Batch
}

// Record counts each batch that has not been counted before. In one transaction it adds the batch to the ledger, queues
// its entries for RollupStore.RollUp, and adds its clicks to the totals of the links. If another session has locked a
// total, its clicks are kept for AddDeferredTotals.
func (s *ClickStore) Record(ctx context.Context, batches []*click.Batch) (Recorded, error) {
	// Ledger entries and then totals are each locked in order of ID, so that concurrent calls cannot deadlock.
	batches = slices.SortedFunc(slices.Values(batches), func(a, b *click.Batch) int {
		return bytes.Compare(a.ID[:], b.ID[:])
	})

	checkLocks := s.expectsLockedTotals()
	recorded, err := s.record(ctx, batches, checkLocks)
	if isLockTimeout(err) && !checkLocks {
		s.noteLockedTotals()
		recorded, err = s.record(ctx, batches, true)
	}
	return recorded, wrap("record clicks", err)
}

// record is one attempt of Record. checkLocks makes it look for locked totals first.
func (s *ClickStore) record(ctx context.Context, batches []*click.Batch, checkLocks bool) (Recorded, error) {
	buffer, ok := s.buffers.Get().(*bytes.Buffer)
	if !ok {
		buffer = new(bytes.Buffer)
	}
	defer s.buffers.Put(buffer)

	var recorded Recorded
	err := s.transact(ctx, s.clicks, func(tx transaction) error {
		fresh, tooOld, err := addToLedger(ctx, tx, batches)
		if err != nil {
			return err
		}
		recorded.TooOld = tooOld
		for _, batch := range fresh {
			recorded.Clicks += batch.Clicks()
		}

		if _, err := tx.execEach(ctx, insertPending, pendingArgs(fresh, buffer)); err != nil {
			return err
		}
		// The totals come last in order to hold their locks briefly, since other nodes may be waiting for those rows.
		if checkLocks {
			_, err := s.addOrDeferTotals(ctx, tx, sumByLink(fresh))
			return err
		}
		return addTotals(ctx, tx, sumByLink(fresh))
	})
	if err != nil {
		return Recorded{}, err
	}
	return recorded, nil
}

func addTotals(ctx context.Context, tx transaction, increments []totalIncrement) error {
	_, err := tx.execEach(ctx, tx.dialect.addTotals, totalsArgs(increments))
	return err
}

// pendingArgs groups the entries of the batches by shard, and returns the arguments for one row of pending_tallies for
// each shard that has any. The arguments point into the spare capacity of buffer.
func pendingArgs(batches []*click.Batch, buffer *bytes.Buffer) [][]any {
	var sizes [click.NumShards]int
	totalSize := 0
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			sizes[entry.Subject.Shard()] += entry.Size()
			totalSize += entry.Size()
		}
	}

	buffer.Grow(totalSize)
	free := buffer.AvailableBuffer()[:totalSize]
	var encoded [click.NumShards][]byte
	for shard, size := range sizes {
		encoded[shard] = free[:0:size]
		free = free[size:]
	}
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			shard := entry.Subject.Shard()
			encoded[shard] = entry.Append(encoded[shard])
		}
	}

	now := time.Now().UnixMilli()
	var argSets [][]any
	for shard, entries := range encoded {
		if len(entries) > 0 {
			argSets = append(argSets, []any{shard, now, entries})
		}
	}
	return argSets
}

// totalIncrement is an amount to add to the totals of one link.
type totalIncrement struct {
	linkID, clicks, bots int64
}

// sumByLink returns one increment for each link that has clicks in the batches, in order of link ID.
func sumByLink(batches []*click.Batch) []totalIncrement {
	var increments []totalIncrement
	for _, batch := range batches {
		increments = slices.Grow(increments, len(batch.Entries))
		for _, entry := range batch.Entries {
			if id, isLink := entry.Subject.Link(); isLink {
				increments = append(increments, totalIncrement{linkID: id, clicks: entry.Clicks, bots: entry.Bots})
			}
		}
	}
	return mergeIncrements(increments)
}

// mergeIncrements returns one increment for each link, in order of link ID. It overwrites its argument.
func mergeIncrements(increments []totalIncrement) []totalIncrement {
	slices.SortFunc(increments, func(a, b totalIncrement) int { return cmp.Compare(a.linkID, b.linkID) })

	sums := increments[:0] // Neighbours are merged in place.
	for _, increment := range increments {
		last := len(sums) - 1
		if last >= 0 && sums[last].linkID == increment.linkID {
			sums[last].clicks += increment.clicks
			sums[last].bots += increment.bots
		} else {
			sums = append(sums, increment)
		}
	}
	return sums
}

// totalsArgs encodes increments as the arguments for one or more runs of dialect.addTotals. Clicks and bots are packed
// into one number, because a JSON array takes the database several times as long to read.
func totalsArgs(increments []totalIncrement) [][]any {
	var (
		argSets [][]any
		members []byte // the members of the current JSON object, without its braces
	)
	for i, increment := range increments {
		if len(members) > 0 {
			members = append(members, ',')
		}
		members = append(members, '"')
		members = strconv.AppendInt(members, increment.linkID, 10)
		members = append(members, `":`...)
		members = strconv.AppendInt(members, increment.clicks<<32+increment.bots, 10)

		if len(members) >= totalsChunkBytes || i == len(increments)-1 {
			argSets = append(argSets, []any{"{" + string(members) + "}"})
			members = members[:0]
		}
	}
	return argSets
}
