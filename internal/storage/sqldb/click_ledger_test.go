package sqldb_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// randomParts splits a batch as some size limit might.
func randomParts(batch *click.Batch) []*click.Batch {
	halves, ok := batch.Split()
	if !ok || rand.N(4) == 0 {
		return []*click.Batch{batch}
	}
	return slices.Concat(randomParts(halves[0]), randomParts(halves[1]))
}

func TestBatchCountsOnceHoweverItsAttemptsWereSplit(t *testing.T) {
	const (
		rounds         = 20
		clicksPerBatch = 9
	)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		for round := range int64(rounds) {
			// Two attempts deliver only some of their parts, and the last one all.
			batch := batchOf(t, l, noon, clicksPerBatch)
			parts := slices.Concat(randomParts(batch), randomParts(batch))
			parts = slices.DeleteFunc(parts, func(*click.Batch) bool { return rand.N(2) == 0 })
			parts = append(parts, randomParts(batch)...)
			rand.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })

			var consumers sync.WaitGroup
			for delivery := range slices.Chunk(parts, len(parts)/3+1) {
				consumers.Go(func() {
					recorded, err := db.Clicks.Record(t.Context(), delivery)
					if err != nil || len(recorded.TooOld) > 0 {
						t.Errorf("Record = %+v, %v", recorded, err)
					}
				})
			}
			consumers.Wait()
			wantClicks(t, db, l, (round+1)*clicksPerBatch)
		}
	})
}

// A batch's time is only what the clock of its node said, and the pruner's cutoff only what another clock said.
func TestPrunedBatchIsNotCountedAgainWhateverTheClocksSay(t *testing.T) {
	const year = 365 * 24 * time.Hour
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "sale")
		for _, skew := range []time.Duration{-10 * year, 0, 10 * year} {
			whole := batchOf(t, l, time.Now().Add(skew), 4)
			split := batchOf(t, l, time.Now().Add(skew), 4)
			halves, _ := split.Split()
			if got := record(t, db, whole, halves[0], halves[1]); got != 8 {
				t.Errorf("with a skew of %v, %d clicks count at first; want 8", skew, got)
			}

			pruneAll(t, db.Clicks.PruneLedger, time.Now().Add(20*year))
			for _, batch := range []*click.Batch{whole, split} {
				halves, _ := batch.Split()
				if got := record(t, db, halves[0]) + record(t, db, halves[1]) + record(t, db, batch); got != 0 {
					t.Errorf("with a skew of %v, %d clicks count twice", skew, got)
				}
			}
		}
	})
}
