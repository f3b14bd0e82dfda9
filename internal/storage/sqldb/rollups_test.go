package sqldb_test

import (
	"fmt"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestReadDuringRollUpsSeesEachClickOnce(t *testing.T) {
	const rounds, clicksPerRound = 15, 4
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		rollUp := func() {
			concurrently(2, func(int) { dbtest.RollUpAll(t, db) })
		}
		for round := range int64(rounds) {
			for i := range time.Duration(clicksPerRound) {
				record(t, db, batchOf(t, l, noon.Add(i*25*time.Minute), 1))
			}
			want := (round + 1) * clicksPerRound
			db.SetBusy(round%2 == 0) // A busy server reads on another thread.
			readDuring(rollUp, func() {
				if got := clicksFromNoon(t, db, click.OfLink(l.ID), 24); got != want {
					t.Fatalf("read %d clicks; want %d", got, want)
				}
			})
		}

		wantClicks(t, db, l, rounds*clicksPerRound)
		shards, err := db.Rollups.PendingShards(t.Context())
		if err != nil || len(shards) > 0 {
			t.Errorf("PendingShards = %d, %v; want none", shards, err)
		}
	})
}

func TestCompetingRollUpsAddALateClickOnce(t *testing.T) {
	const hours = 10 * 24
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		addHourlyClicks(t, db, l, hours)
		record(t, db, batchOf(t, l, noon, 1)) // This click is for an hour that is already rolled up.

		rollUp := func() {
			concurrently(3, func(int) { dbtest.RollUpAll(t, db) })
			dbtest.RollUpAll(t, db) // This takes what the others skipped because its shard was locked.
		}
		readDuring(rollUp, func() {
			if got := clicksFromNoon(t, db, click.OfLink(l.ID), hours); got != hours+1 {
				t.Fatalf("read %d clicks; want %d", got, hours+1)
			}
		})

		for _, subject := range subjectsOf(l) {
			if got := countAggregates(t, db, subject); got != hours {
				t.Errorf("subject %d has %d rollups; want %d", subject, got, hours)
			}
		}
	})
}

func TestBacklogIsRolledUpInSmallTransactions(t *testing.T) {
	const deliveries, copiesPerDelivery = 10, 4
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		// With their long, distinct referrers, these clicks take about 85 KB for each subject.
		clicks := make([]click.Click, 400)
		for i := range clicks {
			clicks[i] = click.Click{
				Route:    &l.Route,
				At:       noon.Unix() + int64(i%4)*click.HourSeconds,
				Referrer: fmt.Sprintf("%0200d.example", i),
			}
		}
		for range deliveries {
			var batches []*click.Batch
			for range copiesPerDelivery {
				batches = append(batches, dbtest.Batches(t, noon, clicks)...)
			}
			record(t, db, batches...)
		}

		more, err := db.Rollups.RollUp(t.Context(), click.OfLink(l.ID).Shard())
		if err != nil || !more {
			t.Errorf("RollUp = %t, %v; want it to leave some of the %d large pending rows", more, err, deliveries)
		}
		dbtest.RollUpAll(t, db)
		wantClicks(t, db, l, deliveries*copiesPerDelivery*int64(len(clicks)))
	})
}

func TestAggregatesAreLimitedToTheirSubjectAndRange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		// These two IDs are in the same shard.
		l := dbtest.NewLink(link.Alias, "a")
		l.ID = 1
		other := dbtest.NewLink(link.Alias, "b")
		other.ID = 2
		// The numbers of clicks are powers of two, so a wrong sum shows which batches it includes.
		record(t, db,
			batchOf(t, l, noon.Add(-time.Second), 1),
			batchOf(t, l, noon, 2),
			batchOf(t, l, noon.Add(time.Hour-time.Second), 4),
			batchOf(t, l, noon.Add(time.Hour), 8),
			batchOf(t, other, noon, 16),
		)

		pending := clicksFromNoon(t, db, click.OfLink(l.ID), 1)
		dbtest.RollUpAll(t, db)
		rolledUp := clicksFromNoon(t, db, click.OfLink(l.ID), 1)
		if pending != 6 || rolledUp != 6 {
			t.Errorf("the hour has %d clicks while pending and %d when rolled up; want 6", pending, rolledUp)
		}
	})
}
