package sqldb_test

import (
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestBatchRecordedTwiceCountsOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		first := batchOf(t, l, noon, 3)
		second := batchOf(t, l, noon, 4)

		if got := record(t, db, first, first); got != 3 {
			t.Errorf("a batch that is twice in one call adds %d clicks; want 3", got)
		}
		if got := record(t, db, first); got != 0 {
			t.Errorf("the same batch in a later call adds %d clicks; want 0", got)
		}
		dbtest.RollUpAll(t, db)
		if got := record(t, db, second, first); got != 4 {
			t.Errorf("a new batch and one that is rolled up add %d clicks; want 4", got)
		}
		wantClicks(t, db, l, 7)
	})
}

func TestBatchRecordedConcurrentlyCountsOnce(t *testing.T) {
	const n, clicksPerBatch = 8, 5
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		var batches []*click.Batch
		for range n {
			batches = append(batches, batchOf(t, l, noon, clicksPerBatch))
		}

		// Each goroutine records one batch and both of its neighbours.
		var newClicks atomic.Int64
		concurrently(n, func(i int) {
			newClicks.Add(record(t, db, batches[i], batches[(i+1)%n], batches[(i+n-1)%n]))
		})
		if got := newClicks.Load(); got != n*clicksPerBatch {
			t.Errorf("%d clicks were new; want %d", got, n*clicksPerBatch)
		}
		wantClicks(t, db, l, n*clicksPerBatch)
	})
}

func TestOldBatchCountsOnceBeforeAndAfterTheLedgerIsPruned(t *testing.T) {
	const manyBatches = 1100 // more than one call of PruneLedger deletes
	longAgo := time.Now().Add(-3 * sqldb.LedgerRetention)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "sale")
		oldBatch := func(producer int64, second int) *click.Batch {
			batch := batchOf(t, l, longAgo.Add(time.Duration(second)*time.Second), 1)
			batch.Producer = producer
			return batch
		}
		wantRecorded := func(situation string, clicks int64, tooOld int, batches ...*click.Batch) {
			t.Helper()
			got, err := db.Clicks.Record(t.Context(), batches)
			if err != nil || got.Clicks != clicks || len(got.TooOld) != tooOld {
				t.Errorf("%s: %d clicks, %d batches too old, %v; want %d and %d",
					situation, got.Clicks, len(got.TooOld), err, clicks, tooOld)
			}
		}

		// Producer 2 is far ahead of producer 1, which must not affect the batches of producer 1.
		batches := []*click.Batch{oldBatch(2, 5000)}
		for second := range manyBatches {
			batches = append(batches, oldBatch(1, second))
		}
		wantRecorded("first delivery", manyBatches+1, 0, batches...)

		// The batches are old, but they were recorded just now, so their entries stay.
		pruneAll(t, db.Clicks.PruneLedger, time.Now().Add(-sqldb.LedgerRetention))
		wantRecorded("while the ledger lists them", 0, 0, batches...)

		pruneAll(t, db.Clicks.PruneLedger, time.Now().Add(time.Minute))
		wantRecorded("after their entries are pruned", 0, manyBatches+1, batches...)
		wantRecorded("old batches that were never delivered", 2, 0, oldBatch(1, manyBatches), oldBatch(3, 0))
	})
}
