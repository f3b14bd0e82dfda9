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

const decade = 3650 * day

func TestPrunerWhoseClockIsFarAheadDeletesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "first"))
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "second"))
		batches := dbtest.Batches(t, time.Now(), []click.Click{{Route: &l.Route, At: time.Now().Unix()}})
		_, err := db.Clicks.Record(t.Context(), batches)
		must(t, err)
		dbtest.RollUpAll(t, db)

		pruner := NewPruner(db, Retention{Stats: 30 * day}, slog.New(slog.DiscardHandler))
		must(t, pruner.pruneByClock(t.Context(), time.Now().Add(decade)))

		if countRollups(t, db, l) != 1 {
			t.Error("the statistics were pruned")
		}
		recorded, err := db.Clicks.Record(t.Context(), batches)
		must(t, err)
		if recorded.Clicks != 0 || len(recorded.TooOld) != 0 {
			t.Errorf("the ledger was pruned: %+v", recorded)
		}
	})
}

func TestJumpOfTheDatabasesClockIsBelievedOnlyAfterADay(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		start := time.Now().Truncate(time.Second)
		for _, step := range []struct {
			name          string
			local, shared time.Duration
			want          time.Duration
		}{
			{"the first pruning", 0, 0, 0},
			{"a weekend later", 3 * day, 3 * day, 3 * day},
			{"only the database jumps", 3 * day, decade, 3 * day},
			{"both have jumped", decade, decade + time.Hour, 3 * day},
			{"both are corrected", 4 * day, 4 * day, 4 * day},
			{"the node is far behind", -decade, 4 * day, -decade},
			{"a long downtime", 100 * day, 100 * day, 4 * day},
			{"a day after it", 101 * day, 101 * day, 101 * day},
		} {
			// Each step is a new process, so only the database remembers the earlier ones.
			pruner := NewPruner(db, Retention{}, slog.New(slog.DiscardHandler))
			now, err := pruner.trustedNow(t.Context(), start.Add(step.local), start.Add(step.shared))
			must(t, err)
			if got := now.Sub(start); got != step.want {
				t.Errorf("%s: pruning is as of %v; want %v", step.name, got, step.want)
			}
		}
	})
}
