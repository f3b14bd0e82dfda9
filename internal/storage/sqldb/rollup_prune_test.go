package sqldb_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestPruningDeletesOnlyRollupsThatHaveEndedAndKeepsTheTotal(t *testing.T) {
	const hours = 12 + 24 + 24 // from noon to midnight, and two more days
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
		addHourlyClicks(t, db, l, hours)

		steps := []struct {
			cutoff     time.Duration // after noon
			clicksLeft int64
		}{
			{time.Hour - time.Second, hours},
			{35 * time.Hour, 25},
			{38*time.Hour - time.Second, 23},
			{hours * time.Hour, 0},
		}
		for _, step := range steps {
			pruneAll(t, db.Rollups.Prune, noon.Add(step.cutoff))
			if got := clicksFromNoon(t, db, click.OfLink(l.ID), hours); got != step.clicksLeft {
				t.Errorf("%d clicks are left after pruning %v; want %d", got, step.cutoff, step.clicksLeft)
			}
		}

		got, err := db.Links.Find(t.Context(), l.Domain, l.Code)
		if err != nil || got.Clicks != hours {
			t.Errorf("Find = %+v, %v; want %d clicks", got, err, hours)
		}
	})
}

func TestOnlyLinksDeletedBeforeTheCutoffLoseTheirRollups(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		deleted := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "gone"))
		kept := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "kept"))
		addHourlyClicks(t, db, deleted, 3)
		addHourlyClicks(t, db, kept, 2)
		deleteLink(t, db, "gone")

		steps := []struct {
			cutoff     time.Duration // after the deletion
			clicksLeft int64
		}{
			{-time.Hour, 3},
			{time.Hour, 0},
		}
		for _, step := range steps {
			pruneAll(t, db.Rollups.PruneDeletedLinks, time.Now().Add(step.cutoff))
			got := []int64{
				clicksFromNoon(t, db, click.OfLink(deleted.ID), 24),
				clicksFromNoon(t, db, click.OfLink(kept.ID), 24),
				clicksFromNoon(t, db, click.Everything, 24),
			}
			if want := []int64{step.clicksLeft, 2, 5}; !slices.Equal(got, want) {
				t.Errorf("the deleted link, the other link and the installation have %d clicks; want %d", got, want)
			}
		}
	})
}

func TestDailyRollupOfDataFormatOneIsReadAndPruned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	// One click is in a rollup for the whole day, as data format 1 stored it, and two are in hourly rollups.
	addHourlyClicks(t, db, l, 1)
	dbtest.Exec(t, path, `UPDATE tallies SET start = start - start % 86400, span = 86400`)
	addHourlyClicks(t, db, l, 2)

	steps := []struct {
		cutoff     time.Duration // after noon
		clicksLeft int64
	}{
		{0, 3},
		{11 * time.Hour, 1},
		{12 * time.Hour, 0},
	}
	for _, step := range steps {
		pruneAll(t, db.Rollups.Prune, noon.Add(step.cutoff))
		if got := clicksFromNoon(t, db, click.OfLink(l.ID), 2); got != step.clicksLeft {
			t.Errorf("%d clicks are left after pruning %v; want %d", got, step.cutoff, step.clicksLeft)
		}
	}
}
