package eventlog_test

import (
	"database/sql"
	"log/slog"
	"math"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func TestGapCoversBatchesThatTheFirstReleaseRecords(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "atajo.db")
		testGapOfFirstRelease(t, dbtest.OpenFile(t, path), "sqlite", path)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := servers.Postgres(t)
		testGapOfFirstRelease(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}), "pgx", url)
	})
}

func testGapOfFirstRelease(t *testing.T, db *sqldb.DB, driver, source string) {
	firstRelease, err := sql.Open(driver, source)
	check(t, err)
	defer firstRelease.Close()
	// recordAsFirstRelease adds a batch to the ledger, and returns the gap that this leaves.
	recordAsFirstRelease := func(age time.Duration) sqldb.Gap {
		closedAt := time.Now().Add(-age)
		id := click.FirstBatchID(closedAt)
		_, err := firstRelease.ExecContext(t.Context(), `INSERT INTO click_batches (id) VALUES ($1)`, id[:])
		check(t, err)
		return sqldb.Gap{Until: closedAt.Unix() + 1, Cause: sqldb.GapUnlogged}
	}
	newWorker := func() *eventlog.Worker {
		config := eventlog.Config{Retention: 1000 * time.Hour, MaxBytes: math.MaxInt64, Log: slog.Default()}
		return eventlog.NewWorker(db, config)
	}
	wantGap := func(worker *eventlog.Worker, want sqldb.Gap) {
		t.Helper()
		check(t, worker.Settle(t.Context()))
		got, err := db.ClickLog.Gap(t.Context())
		check(t, err)
		if got != want {
			t.Errorf("the gap is %+v; want %+v", got, want)
		}
	}

	dbtest.Record(t, db, []click.Click{{Route: createLinks(t, db, 1)[0], At: time.Now().Unix()}})
	running := newWorker()
	wantGap(running, sqldb.Gap{Cause: sqldb.GapUnlogged})

	ofOldBatch := recordAsFirstRelease(72 * time.Hour)
	wantGap(newWorker(), ofOldBatch)

	ofRecentBatch := recordAsFirstRelease(10 * time.Minute)
	recordAsFirstRelease(20 * time.Minute)
	wantGap(running, ofRecentBatch)

	recordAsFirstRelease(30 * time.Minute)
	wantGap(running, ofRecentBatch)
}
