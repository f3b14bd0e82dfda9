package stats

import (
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSeriesSplitsAnHourBetweenDays(t *testing.T) {
	s := dbtest.Open(t)
	l := dbtest.NewLink(link.Alias, "sale")
	var clicks []click.Click
	for at, n := range map[string]int{
		"2027-02-28T23:59:59+05:45": 1,
		"2027-03-01T00:00:00+05:45": 2,
		"2027-03-01T23:59:59+05:45": 4,
		"2027-03-02T00:00:00+05:45": 8,
		"2027-03-04T23:59:59+05:45": 16,
		"2027-03-05T00:00:00+05:45": 32,
	} {
		when, err := time.Parse(time.RFC3339, at)
		if err != nil {
			t.Fatal(err)
		}
		clicks = append(clicks, slices.Repeat([]click.Click{{Route: &l.Route, At: when.Unix()}}, n)...)
	}
	dbtest.Record(t, s, clicks)

	for _, state := range []string{"pending", "folded"} {
		report, err := newService(s).OfLink(t.Context(), operator(), l, Query{From: "2027-03-01", To: "2027-03-04", Zone: "Asia/Kathmandu"})
		if err != nil {
			t.Fatal(err)
		}
		var series []int64
		for _, bucket := range report.Series {
			series = append(series, bucket.Clicks)
		}
		if want := []int64{6, 8, 0, 16}; !slices.Equal(series, want) || report.Clicks != 30 {
			t.Errorf("%s: %d clicks in the series %d; want 30 in %d", state, report.Clicks, series, want)
		}
		if _, err := s.Rollups.RollUp(t.Context(), click.OfLink(l.ID).Shard()); err != nil {
			t.Fatal(err)
		}
	}
}

// newService needs no caches, since it never changes a user.
func newService(db *sqldb.DB) *Service { return New(db, accounts.NewUsers(db, nil)) }

func operator() auth.Principal { return auth.Operator(auth.User{}) }
