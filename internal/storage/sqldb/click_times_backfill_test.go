package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// forgetClickTimes leaves the totals as an upgrade from the first release does.
func forgetClickTimes(t *testing.T, db *sqldb.DB) {
	t.Helper()
	check(t, db.Exec(t.Context(), `UPDATE link_totals SET first_clicked_at = 0, last_clicked_at = 0`))
	check(t, db.Exec(t.Context(), `INSERT INTO settings (name, value) VALUES ('click_times_after', '0')`))
}

func lacksClickTimes(t *testing.T, db *sqldb.DB) bool {
	t.Helper()
	lacks, err := db.Clicks.LacksClickTimes(t.Context())
	check(t, err)
	return lacks
}

// backfillClickTimes runs the job to its end, and returns how many transactions that took.
func backfillClickTimes(t *testing.T, db *sqldb.DB) (steps int) {
	t.Helper()
	for ; lacksClickTimes(t, db); steps++ {
		_, err := db.Clicks.BackfillClickTimes(t.Context())
		check(t, err)
	}
	return steps
}

func TestBackfillFindsTheFirstAndLastQuarterOfPeople(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		if lacksClickTimes(t, db) {
			t.Fatal("a new installation has times to fill in")
		}
		var links []*link.Link
		for i := range int64(40) {
			l := dbtest.NewLink(link.Alias, fmt.Sprint("link", i))
			l.ID = 1 + 64*i // Each has a shard of its own.
			links = append(links, dbtest.Create(t, db, l))
		}
		random := rand.New(rand.NewPCG(3, 4))
		var model []click.Click
		for range 4 {
			dbtest.RollUpAll(t, db) // The last round stays pending.
			dbtest.BuildAllDailyRollups(t, db, noon.AddDate(0, 0, 7))
			clicks := randomClicks(random, links)
			dbtest.Record(t, db, clicks)
			model = append(model, clicks...)
		}
		forgetClickTimes(t, db)

		if steps := backfillClickTimes(t, db); steps < 3 {
			t.Errorf("the job took %d transactions, so it never resumed", steps)
		}
		for _, l := range links {
			want := naiveTotals(model, l)
			got := totalsOf(t, db, l)
			want.first = click.Floor(want.first, click.QuarterSeconds)
			want.last = click.Floor(want.last, click.QuarterSeconds)
			got.last = click.Floor(got.last, click.QuarterSeconds) // A pending entry may have the second.
			if got != want {
				t.Errorf("%s has the totals %+v; want %+v", l.Code, got, want)
			}
		}
	})
}

func TestBackfillKeepsWhatRecordingHasNotedSinceTheUpgrade(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		old, fresh := addSiblingLinks(t, db)
		dbtest.Record(t, db, []click.Click{clickOn(old, 3*time.Hour)})
		dbtest.RollUpAll(t, db)
		mergeAsFormat1(t, db, click.OfLink(old.ID))
		dbtest.Record(t, db, []click.Click{clickOn(old, 20*time.Minute)}) // This late click is not in the merged day.
		forgetClickTimes(t, db)

		const later = 48*time.Hour + 7*time.Second
		dbtest.Record(t, db, []click.Click{clickOn(old, later), clickOn(fresh, later)})
		dbtest.RollUpAll(t, db)
		backfillClickTimes(t, db)
		exact := noon.Add(later).Unix()
		wantTotals(t, db, old, linkTotals{clicks: 3, first: noon.Add(15 * time.Minute).Unix(), last: exact})
		wantTotals(t, db, fresh, linkTotals{clicks: 1, first: exact, last: exact})
	})
}
