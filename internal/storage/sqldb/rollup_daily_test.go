package sqldb_test

import (
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestBusyDayIsReadFromADailyRollupThatIsNeverStale(t *testing.T) {
	const (
		hours    = 12  // from noon to midnight
		visitors = 400 // enough to make a rollup large
	)
	midnight := noon.Add(hours * time.Hour)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "sale")
		subject := click.OfLink(l.ID)
		wantRead := func(situation string, aggregates int, clicks int64) {
			t.Helper()
			gotAggregates := countAggregates(t, db, subject)
			gotClicks := clicksBetween(t, db, subject, 0, midnight.Unix())
			if gotAggregates != aggregates || gotClicks != clicks {
				t.Errorf("%s: read %d aggregates with %d clicks; want %d with %d",
					situation, gotAggregates, gotClicks, aggregates, clicks)
			}
		}

		addHourlyClicks(t, db, l, hours)
		dbtest.BuildAllDailyRollups(t, db, midnight)
		wantRead("a quiet day has no daily", hours, hours)

		var clicks []click.Click
		for i := range click.VisitorHash(visitors) {
			clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix(), Visitor: i << 20})
		}
		dbtest.Record(t, db, clicks)
		dbtest.RollUpAll(t, db)
		dbtest.BuildAllDailyRollups(t, db, midnight.Add(-time.Second))
		wantRead("a busy day has not ended", hours, hours+visitors)
		dbtest.BuildAllDailyRollups(t, db, midnight)
		wantRead("the busy day is summarized", 1, hours+visitors)
		if got := clicksFromNoon(t, db, subject, 2); got != visitors+2 {
			t.Errorf("a part of the day has %d clicks; want %d", got, visitors+2)
		}

		record(t, db, batchOf(t, l, noon.Add(time.Hour), 1))
		wantRead("a late click is pending", 2, hours+visitors+1)
		dbtest.RollUpAll(t, db)
		wantRead("the late click is rolled up", hours, hours+visitors+1)
		dbtest.BuildAllDailyRollups(t, db, midnight)
		wantRead("the day is summarized again", 1, hours+visitors+1)

		pruneAll(t, db.Rollups.Prune, noon.Add(2*time.Hour))
		wantRead("two hours are pruned", hours-2, hours-2)
	})
}
