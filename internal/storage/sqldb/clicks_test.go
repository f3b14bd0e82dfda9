package sqldb_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func batchOf(t *testing.T, l *link.Link, at time.Time, clicks int) *click.Batch {
	t.Helper()
	visits := slices.Repeat([]click.Click{{Route: &l.Route, At: at.Unix()}}, clicks)
	return dbtest.Batches(t, at, visits)[0]
}

func record(t *testing.T, s *sqldb.DB, batches ...*click.Batch) int64 {
	t.Helper()
	recorded, err := s.Clicks.Record(t.Context(), batches)
	if err != nil {
		t.Error(err)
	}
	return recorded.Clicks
}

// tallied returns a subject's clicks in the given number of hours from noon.
func tallied(t *testing.T, s *sqldb.DB, subject click.Subject, hours int64) (clicks int64) {
	t.Helper()
	var sum click.Aggregate
	check(t, s.Rollups.Aggregates(t.Context(), subject, noon.Unix(), noon.Unix()+hours*click.HourSeconds, sum.Add))
	for _, quarter := range sum.Quarters {
		clicks += quarter.Clicks
	}
	return clicks
}

func wantClicks(t *testing.T, s *sqldb.DB, l *link.Link, want int64) {
	t.Helper()
	if got, err := s.Links.Find(t.Context(), l.Domain, l.Code); err != nil || got.Clicks != want {
		t.Errorf("Link = %+v, %v; want %d clicks", got, err, want)
	}
	for _, subject := range []click.Subject{click.OfLink(l.ID), click.OfOwner(l.Owner), click.Everything} {
		if got := tallied(t, s, subject, 24); got != want {
			t.Errorf("subject %d has %d clicks; want %d", subject, got, want)
		}
	}
}

func TestBatchRecordedTwiceCountsOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		first, second := batchOf(t, l, noon, 3), batchOf(t, l, noon, 4)

		fresh := []int64{record(t, s, first, first), record(t, s, first)}
		dbtest.RollUpAll(t, s)
		fresh = append(fresh, record(t, s, second, first))
		if want := []int64{3, 0, 4}; !slices.Equal(fresh, want) {
			t.Errorf("new clicks = %d; want %d", fresh, want)
		}
		wantClicks(t, s, l, 7)
	})
}

func TestBatchRecordedConcurrentlyCountsOnce(t *testing.T) {
	const n = 8
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		var batches []*click.Batch
		for range n {
			batches = append(batches, batchOf(t, l, noon, 5))
		}
		var fresh atomic.Int64
		together(n, func(i int) { fresh.Add(record(t, s, batches[i], batches[(i+1)%n], batches[(i+n-1)%n])) })
		if fresh.Load() != 5*n {
			t.Errorf("%d clicks were new; want %d", fresh.Load(), 5*n)
		}
		wantClicks(t, s, l, 5*n)
	})
}

func TestReadDuringFoldsShowsEachClickOnce(t *testing.T) {
	const rounds, perRound = 15, 4
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		var folding sync.WaitGroup
		defer folding.Wait()
		for round := range int64(rounds) {
			for i := range time.Duration(perRound) {
				record(t, s, batchOf(t, l, noon.Add(i*25*time.Minute), 1))
			}
			var folded atomic.Bool
			folding.Go(func() {
				together(2, func(int) { dbtest.RollUpAll(t, s) })
				folded.Store(true)
			})
			for last := false; !last; {
				last = folded.Load()
				if got, want := tallied(t, s, click.OfLink(l.ID), 24), (round+1)*perRound; got != want {
					t.Fatalf("read %d clicks; want %d", got, want)
				}
			}
		}
		wantClicks(t, s, l, rounds*perRound)
		if shards, err := s.Rollups.PendingShards(t.Context()); len(shards) > 0 || err != nil {
			t.Errorf("PendingShards = %d, %v; want none", shards, err)
		}
	})
}

func TestBacklogIsFoldedInSmallTransactions(t *testing.T) {
	const batches = 10
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		var visits []click.Click
		for i := range 400 { // about 85 KB for each subject
			visits = append(visits, click.Click{Route: &l.Route, At: noon.Unix() + int64(i%4)*click.HourSeconds, Referrer: fmt.Sprintf("%0200d.example", i)})
		}
		for range batches {
			var delivery []*click.Batch
			for range 4 {
				delivery = append(delivery, dbtest.Batches(t, noon, visits)...)
			}
			record(t, s, delivery...)
		}
		if more, err := s.Rollups.RollUp(t.Context(), click.OfLink(l.ID).Shard()); !more || err != nil {
			t.Errorf("Fold = %t, %v; want it to leave some of %d large rows", more, err, batches)
		}
		dbtest.RollUpAll(t, s)
		wantClicks(t, s, l, 4*batches*int64(len(visits)))
	})
}

func TestTalliesKeepToTheirSubjectAndRange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l, neighbour := dbtest.NewLink(link.Alias, "a"), dbtest.NewLink(link.Alias, "b")
		l.ID, neighbour.ID = 1, 2 // one shard
		record(t, s, batchOf(t, l, noon.Add(-time.Second), 1), batchOf(t, l, noon, 2),
			batchOf(t, l, noon.Add(time.Hour-time.Second), 4), batchOf(t, l, noon.Add(time.Hour), 8), batchOf(t, neighbour, noon, 16))

		pending := tallied(t, s, click.OfLink(l.ID), 1)
		dbtest.RollUpAll(t, s)
		if folded := tallied(t, s, click.OfLink(l.ID), 1); pending != 6 || folded != 6 {
			t.Errorf("the hour has %d clicks while pending and %d when folded; want 6", pending, folded)
		}
	})
}
