package dbtest

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

// EncodeBatches returns clicks as encoded batches of an installation that were closed at the given time.
func EncodeBatches(installation string, closedAt time.Time, clicks []click.Click) [][]byte {
	batcher := click.NewBatcher(installation)
	for _, c := range clicks {
		batcher.Add(c)
	}
	return batcher.Flush(closedAt)
}

// Batches returns clicks as decoded batches, ready for ClickStore.Record, that were closed at the given time.
func Batches(t testing.TB, closedAt time.Time, clicks []click.Click) []*click.Batch {
	t.Helper()
	var batches []*click.Batch
	for _, encoded := range EncodeBatches("test", closedAt, clicks) {
		batch, err := click.DecodeBatch(encoded)
		if err != nil {
			t.Fatal(err)
		}
		batches = append(batches, batch)
	}
	return batches
}

// Record records clicks. They stay pending until they are rolled up, for example by RollUpAll.
func Record(t testing.TB, db *sqldb.DB, clicks []click.Click) {
	t.Helper()
	if _, err := db.Clicks.Record(t.Context(), Batches(t, time.Now(), clicks)); err != nil {
		t.Fatal(err)
	}
}

// RollUpAll rolls up all pending clicks, except in shards that another transaction has locked. It reports failures with
// t.Error, so it may be called from any goroutine.
func RollUpAll(t testing.TB, db *sqldb.DB) {
	t.Helper()
	shards, err := db.Rollups.PendingShards(t.Context())
	if err != nil {
		t.Error(err)
		return
	}
	for _, shard := range shards {
		for more := true; more; {
			more, err = db.Rollups.RollUp(t.Context(), shard)
			if err != nil {
				t.Error(err)
				return
			}
		}
	}
}

// BuildAllDailyRollups writes all requested daily rollups of days that had ended by the given time.
func BuildAllDailyRollups(t testing.TB, db *sqldb.DB, before time.Time) {
	t.Helper()
	for {
		more, err := db.Rollups.BuildDailyRollups(t.Context(), before)
		if err != nil {
			t.Fatal(err)
		}
		if !more {
			return
		}
	}
}

// CompactClickLog does all work that waits in the click log, with no limit on its age or its size.
func CompactClickLog(t testing.TB, db *sqldb.DB) {
	t.Helper()
	config := eventlog.Config{Retention: math.MaxInt64, MaxBytes: math.MaxInt64, Log: slog.Default()}
	if err := eventlog.NewWorker(db, config).Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
}
