package rollup

import (
	"log/slog"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func countRows(t *testing.T, db *sqldb.DB, l *link.Link) int {
	t.Helper()
	rows := 0
	check(t, db.Rollups.Aggregates(t.Context(), click.OfLink(l.ID), 0, 1<<40, func([]byte) error {
		rows++
		return nil
	}))
	return rows
}

func TestPrunerAgesStatisticsOnSchedule(t *testing.T) {
	db := dbtest.Open(t)
	kept := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "kept"))
	today := time.Now().Truncate(day)
	gone := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "gone"))
	batches := dbtest.Batches(t, time.Now(), []click.Click{
		{Route: &kept.Route, At: today.Unix()}, {Route: &kept.Route, At: today.Unix() + click.HourSeconds}, {Route: &gone.Route, At: today.Unix()},
	})
	record := func() int64 {
		recorded, err := db.Clicks.Record(t.Context(), batches)
		check(t, err)
		return recorded.Clicks
	}
	record()
	dbtest.RollUpAll(t, db)
	check(t, db.Links.Delete(t.Context(), gone.Domain, gone.Code, func(*link.Link) error { return nil }))

	for _, test := range []struct {
		age, retention time.Duration
		rows, goneRows int
	}{{0, 0, 2, 1}, {time.Hour, 0, 2, 0}, {14 * day, 0, 2, 0}, {33 * day, 40 * day, 2, 0}, {4000 * day, 0, 2, 0}, {42 * day, 40 * day, 0, 0}} {
		check(t, NewPruner(db, test.retention, slog.New(slog.DiscardHandler)).round(t.Context(), time.Now().Add(test.age)))
		rows := countRows(t, db, kept)
		goneRows := countRows(t, db, gone)
		if rows != test.rows || goneRows != test.goneRows {
			t.Errorf("%+v: the link has %d rows, and the deleted one %d", test, rows, goneRows)
		}
		if test.age == 14*day && record() != 0 {
			t.Error("the ledger forgot a batch that a recorder would still admit")
		}
	}
	if record() == 0 {
		t.Error("the ledger never forgets")
	}
}
