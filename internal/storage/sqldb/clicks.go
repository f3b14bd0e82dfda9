package sqldb

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/core/click"
)

const insertPending = `INSERT INTO pending_tallies (shard, recorded_at, entries) VALUES ($1, $2, $3)`

// ClickStore records batches of clicks, each exactly once.
type ClickStore struct {
	*engine
	// buffers holds *bytes.Buffer for pendingArgs. They would otherwise be a good part of a busy server's garbage.
	buffers sync.Pool
	// lockedTotalsAt is when this node last met a locked row in link_totals, or nil.
	lockedTotalsAt atomic.Pointer[time.Time]
	// queuedRows counts, for each shard, how often this process has had totals to queue.
	queuedRows [click.NumShards]atomic.Int64
	opened     openedLinks
}

// Recorded is the outcome of ClickStore.Record.
type Recorded struct {
	// Clicks is the number of clicks on links in the batches that were new.
	Clicks int64
	// TooOld holds the batches that were skipped because the ledger cannot tell any more whether they were counted.
	TooOld []*click.Batch
}

// Record counts each batch that has not been counted before. In one transaction it adds the batch to the ledger, queues
// its entries for RollupStore.RollUp, adds its clicks to the totals of the links, and appends its block to the click
// log. If another session has locked a total, its clicks are kept for AddDeferredTotals. Clicks that name a former
// owner of their link are counted for the present one.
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

	var (
		recorded Recorded
		firsts   firstClicks
	)
	err := s.transact(ctx, s.clicks, func(tx transaction) error {
		fresh, tooOld, err := addToLedger(ctx, tx, batches)
		if err != nil {
			return err
		}
		recorded.TooOld = tooOld
		for _, batch := range fresh {
			recorded.Clicks += batch.Clicks()
		}

		increments := sumByLink(fresh)
		if len(increments) > 0 {
			if err := lockTotals(ctx, tx, checkLocks); err != nil {
				return err
			}
			fresh, err = reassignLateClicks(ctx, tx, fresh, increments)
			if err != nil {
				return err
			}
		}

		if _, err := tx.execEach(ctx, insertPending, pendingArgs(fresh, buffer)); err != nil {
			return err
		}
		// The totals and the log come last in order to hold their rows briefly, since other nodes may be waiting.
		switch {
		case checkLocks:
			_, err = s.addOrDeferTotals(ctx, tx, increments)
		case s.shouldQueue(increments):
			err = s.queueTotals(ctx, tx, increments)
		default:
			err = addTotals(ctx, tx, increments)
		}
		if err != nil {
			return err
		}
		if slices.ContainsFunc(fresh, func(b *click.Batch) bool { return b.Block != nil }) {
			firsts, err = s.findFirstClicks(ctx, tx, increments)
			if err != nil {
				return err
			}
		}
		return appendToClickLog(ctx, tx, fresh, firsts)
	})
	if err != nil {
		return Recorded{}, err
	}
	s.opened.remember(firsts)
	return recorded, nil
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
