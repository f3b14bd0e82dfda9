package sqldb_test

import (
	"slices"
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestConcurrentlyReservedIDBlocksNeverOverlap(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		firstIDs := make([]int64, 50)
		concurrently(len(firstIDs), func(i int) {
			// Many callers pass the same previous block, and so compete for the one that follows it.
			previous := int64(i%5) * sqldb.IDBlock
			firstID, err := db.Links.ReserveIDs(t.Context(), previous)
			if err != nil {
				t.Error(err)
			}
			firstIDs[i] = firstID
		})

		slices.Sort(firstIDs)
		nextFree := int64(1) // A link's ID must be positive.
		for _, firstID := range firstIDs {
			if firstID < nextFree {
				t.Fatalf("a block starts at %d, and the first free ID is %d", firstID, nextFree)
			}
			nextFree = firstID + sqldb.IDBlock
		}
	})
}

func TestIDBlocksAreConsecutiveUnlessTheNextIsTaken(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		reserveAfter := func(previous int64) int64 {
			firstID, err := db.Links.ReserveIDs(t.Context(), previous)
			check(t, err)
			return firstID
		}
		first := reserveAfter(0)
		second := reserveAfter(first)
		if second != first+sqldb.IDBlock {
			t.Errorf("block %d follows block %d; want the next one", second, first)
		}
		third := reserveAfter(first)
		if third == first || third == second {
			t.Errorf("block %d was reserved twice", third)
		}
	})
}
