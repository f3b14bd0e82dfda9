package stats

import (
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// Midnight in Kathmandu is at 18:15 UTC, so the clicks of one stored hour belong to two days.
func TestSeriesSplitsAnHourBetweenDays(t *testing.T) {
	db := dbtest.Open(t)
	l := dbtest.NewLink(link.Alias, "sale")
	var clicks []click.Click
	for timestamp, count := range map[string]int{
		"2027-02-28T23:59:59+05:45": 1,
		"2027-03-01T00:00:00+05:45": 2,
		"2027-03-01T23:59:59+05:45": 4,
		"2027-03-02T00:00:00+05:45": 8,
		"2027-03-04T23:59:59+05:45": 16,
		"2027-03-05T00:00:00+05:45": 32,
	} {
		at, err := time.Parse(time.RFC3339, timestamp)
		check(t, err)
		clicks = append(clicks, slices.Repeat([]click.Click{{Route: &l.Route, At: at.Unix()}}, count)...)
	}
	dbtest.Record(t, db, clicks)

	checkReport := func(when string) {
		t.Helper()
		query := Query{From: "2027-03-01", To: "2027-03-04", Zone: "Asia/Kathmandu"}
		report, err := newService(db).OfLink(t.Context(), operator(), l, query)
		check(t, err)
		var series []int64
		for _, bucket := range report.Series {
			series = append(series, bucket.Clicks)
		}
		want := []int64{6, 8, 0, 16}
		if !slices.Equal(series, want) || report.Clicks != 30 {
			t.Errorf("%s: got %d clicks in the series %d; want 30 in %d", when, report.Clicks, series, want)
		}
	}
	checkReport("before the rollup")
	_, err := db.Rollups.RollUp(t.Context(), click.OfLink(l.ID).Shard())
	check(t, err)
	checkReport("after the rollup")
}
