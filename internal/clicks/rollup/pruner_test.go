package rollup

import (
	"log/slog"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func countRollups(t *testing.T, db *sqldb.DB, l *link.Link) int {
	t.Helper()
	const endOfTime = 1 << 40 // in Unix seconds
	rows := 0
	must(t, db.Rollups.Aggregates(t.Context(), click.OfLink(l.ID), 0, endOfTime, func([]byte) error {
		rows++
		return nil
	}))
	return rows
}

func TestPrunerDeletesRowsOnlyOnceTheyExpire(t *testing.T) {
	db := dbtest.Open(t)
	live := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "live"))
	deleted := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "deleted"))
	midnight := time.Now().Truncate(day).Unix()
	batches := dbtest.Batches(t, time.Now(), []click.Click{
		{Route: &live.Route, At: midnight},
		{Route: &live.Route, At: midnight + click.HourSeconds},
		{Route: &deleted.Route, At: midnight},
	})
	// record returns how many clicks were counted, which is 0 while the ledger lists the batches.
	record := func() int64 {
		recorded, err := db.Clicks.Record(t.Context(), batches)
		must(t, err)
		return recorded.Clicks
	}
	record()
	dbtest.RollUpAll(t, db)
	allow := func(*link.Link) error { return nil }
	must(t, db.Links.Delete(t.Context(), audit.Server(), deleted.Domain, deleted.Code, allow))

	// The steps share the database, so their order matters.
	steps := []struct {
		elapsed      time.Duration
		retention    time.Duration
		liveRows     int
		deletedRows  int
		checksLedger bool
	}{
		{elapsed: 0, liveRows: 2, deletedRows: 1},
		{elapsed: time.Hour, liveRows: 2},
		{elapsed: 14 * day, liveRows: 2, checksLedger: true},
		{elapsed: 33 * day, retention: 40 * day, liveRows: 2},
		{elapsed: 4000 * day, liveRows: 2},
		{elapsed: 42 * day, retention: 40 * day, liveRows: 0},
	}
	for _, step := range steps {
		pruner := NewPruner(db, Retention{Stats: step.retention}, slog.New(slog.DiscardHandler))
		must(t, pruner.prune(t.Context(), time.Now().Add(step.elapsed)))

		liveRows := countRollups(t, db, live)
		deletedRows := countRollups(t, db, deleted)
		if liveRows != step.liveRows || deletedRows != step.deletedRows {
			t.Errorf("%+v: the live link has %d rows, and the deleted one %d", step, liveRows, deletedRows)
		}
		if step.checksLedger && record() != 0 {
			t.Error("the ledger dropped a batch that a recorder would still accept")
		}
	}
	recorded, err := db.Clicks.Record(t.Context(), batches)
	must(t, err)
	if recorded.Clicks != 0 || len(recorded.TooOld) != len(batches) {
		t.Errorf("after pruning, a second delivery gives %+v; want only batches that are too old", recorded)
	}
}

func TestPrunerDeletesAuditEntriesAfterTheirRetentionButNoHistory(t *testing.T) {
	db := dbtest.Open(t)
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	edited, err := db.Links.Update(t.Context(), audit.Server(), link.DefaultDomain, "sale", func(l *link.Link) error {
		l.Title = "Sale"
		return nil
	})
	must(t, err)
	must(t, db.Audit.Record(t.Context(), audit.Event{Actor: audit.Server(), Action: audit.LinksExported}))

	query := sqldb.AuditQuery{AllOwners: true, To: time.Now().Add(time.Hour), Limit: 10}
	for _, step := range []struct {
		retention time.Duration
		entries   int
	}{{0, 3}, {31 * day, 3}, {29 * day, 1}} {
		pruner := NewPruner(db, Retention{Audit: step.retention}, slog.New(slog.DiscardHandler))
		must(t, pruner.prune(t.Context(), time.Now().Add(30*day)))
		entries, err := db.Audit.List(t.Context(), query)
		must(t, err)
		if len(entries) != step.entries {
			t.Errorf("a retention of %v leaves %d entries, want %d", step.retention, len(entries), step.entries)
		}
	}
	_, err = db.Links.Versions(t.Context(), edited, 2, 1)
	must(t, err)
}
