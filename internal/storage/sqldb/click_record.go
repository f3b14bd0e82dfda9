package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"atajo/internal/core/click"
)

// ClickStore records batches of clicks, each exactly once.
type ClickStore struct {
	*engine
}

// Recorded is the outcome of RecordBatches.
type Recorded struct {
	Clicks int64 // of links, in the batches that were new
	// TooOld are not counted, because the ledger no longer knows whether they were.
	TooOld []*click.Batch
}

// Record counts the clicks of each batch that the ledger does not list,
// and lists it, in one transaction.
func (s *ClickStore) Record(ctx context.Context, batches []*click.Batch) (recorded Recorded, err error) {
	// Batches, and then totals, are locked in order, so recorders never deadlock.
	batches = slices.SortedFunc(slices.Values(batches), func(a, b *click.Batch) int { return bytes.Compare(a.ID[:], b.ID[:]) })

	err = s.inBackground(ctx, func(tx transaction) error {
		fresh, tooOld, err := enterInLedger(ctx, tx, batches)
		if err != nil {
			return err
		}
		recorded.TooOld = tooOld
		for _, batch := range fresh {
			recorded.Clicks += batch.Clicks()
		}
		if _, err := tx.execEach(ctx, `INSERT INTO pending_tallies (shard, recorded_at, entries) VALUES ($1, $2, $3)`, pendingArgs(fresh)); err != nil {
			return err
		}
		// Last, because other recorders wait for these rows.
		_, err = tx.execEach(ctx, s.dialect.addTotals, totalsArgs(fresh))
		return err
	})
	if err != nil {
		return Recorded{}, wrap("record clicks", err)
	}
	return recorded, nil
}

// pendingArgs returns a row for each shard that the batches have entries for.
func pendingArgs(batches []*click.Batch) (args [][]any) {
	var (
		sizes [click.NumShards]int
		runs  [click.NumShards][]byte
	)
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			sizes[entry.Subject.Shard()] += entry.Size()
		}
	}
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			shard := entry.Subject.Shard()
			if runs[shard] == nil {
				runs[shard] = make([]byte, 0, sizes[shard])
			}
			runs[shard] = entry.Append(runs[shard])
		}
	}
	now := time.Now().UnixMilli()
	for shard, run := range runs {
		if run != nil {
			args = append(args, []any{shard, now, run})
		}
	}
	return args
}

type total struct{ link, clicks, bots int64 }

// totalsArgs sums the clicks of each link into arguments for addTotals, in
// parts that are each quick to run. Two numbers share one, because arrays in
// JSON cost several times as much to read.
func totalsArgs(batches []*click.Batch) (args [][]any) {
	const partBytes = 4000
	var totals []total
	for _, batch := range batches {
		totals = slices.Grow(totals, len(batch.Entries))
		for _, entry := range batch.Entries {
			if id, isLink := entry.Subject.Link(); isLink {
				totals = append(totals, total{link: id, clicks: entry.Clicks, bots: entry.Bots})
			}
		}
	}
	slices.SortFunc(totals, func(a, b total) int { return cmp.Compare(a.link, b.link) })
	var b []byte
	for len(totals) > 0 {
		sum := total{link: totals[0].link}
		for ; len(totals) > 0 && totals[0].link == sum.link; totals = totals[1:] {
			sum.clicks, sum.bots = sum.clicks+totals[0].clicks, sum.bots+totals[0].bots
		}
		b = strconv.AppendInt(append(b, `,"`...), sum.link, 10)
		b = strconv.AppendInt(append(b, `":`...), sum.clicks<<32+sum.bots, 10)
		if len(b) >= partBytes || len(totals) == 0 {
			args, b = append(args, []any{"{" + string(b[1:]) + "}"}), b[:0]
		}
	}
	return args
}
