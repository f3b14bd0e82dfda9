package sqldb_test

import (
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSummaryStandsInForABusyDayAndIsNeverStale(t *testing.T) {
	const hours, crowd = 12, 400 // from noon to midnight
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l, midnight := dbtest.NewLink(link.Alias, "sale"), noon.Add(hours*time.Hour)
		want := func(state string, rows int, clicks int64) {
			t.Helper()
			var sum click.Aggregate
			check(t, s.Rollups.Aggregates(t.Context(), click.OfLink(l.ID), 0, midnight.Unix(), sum.Add))
			for _, quarter := range sum.Quarters {
				clicks -= quarter.Clicks
			}
			if got := rowsOf(t, s, click.OfLink(l.ID)); got != rows || clicks != 0 {
				t.Errorf("%s: %d rows are read, and %d clicks are missing; want %d and none", state, got, clicks, rows)
			}
		}
		recordHours(t, s, l, hours)
		dbtest.SummarizeAll(t, s, midnight)
		want("quiet", hours, hours)

		var clicks []click.Click
		for i := range click.VisitorHash(crowd) {
			clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix(), Visitor: i << 20})
		}
		dbtest.Record(t, s, clicks)
		dbtest.RollUpAll(t, s)
		dbtest.SummarizeAll(t, s, midnight.Add(-time.Second))
		want("not over", hours, hours+crowd)
		dbtest.SummarizeAll(t, s, midnight)
		want("summarized", 1, hours+crowd)
		if got := tallied(t, s, click.OfLink(l.ID), 2); got != crowd+2 {
			t.Errorf("a part of the day has %d clicks; want %d", got, crowd+2)
		}

		record(t, s, batchOf(t, l, noon.Add(time.Hour), 1))
		want("late and pending", 2, hours+crowd+1)
		dbtest.RollUpAll(t, s)
		want("late and folded", hours, hours+crowd+1)
		dbtest.SummarizeAll(t, s, midnight)
		want("summarized again", 1, hours+crowd+1)

		pruneAll(t, s.Rollups.Prune, noon.Add(2*time.Hour))
		want("partly pruned", hours-2, hours-2)
	})
}
