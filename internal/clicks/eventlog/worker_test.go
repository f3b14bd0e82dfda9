package eventlog_test

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

const (
	day     = 24 * time.Hour
	noLimit = math.MaxInt64
)

func settle(t *testing.T, db *sqldb.DB, retention time.Duration, maxBytes int64) sqldb.ClickLogStatus {
	t.Helper()
	config := eventlog.Config{Retention: retention, MaxBytes: maxBytes, Log: slog.Default()}
	check(t, eventlog.NewWorker(db, config).Settle(t.Context()))
	status, err := db.ClickLog.Status(t.Context())
	check(t, err)
	return status
}

// clicksAt returns clicks of one second, each with a referrer of its own.
func clicksAt(route *link.Route, at time.Time, n int) []click.Click {
	clicks := make([]click.Click, n)
	for i := range clicks {
		clicks[i] = click.Click{Route: route, At: at.Unix(), Referrer: fmt.Sprint("made-up-", i, ".example")}
	}
	return clicks
}

func countClicks(t *testing.T, backend eventlog.Backend, from int64) int64 {
	t.Helper()
	selection := everything()
	selection.From = from
	summary, err := backend.Summarize(t.Context(), selection)
	if err != nil {
		t.Error(err)
		return 0
	}
	var clicks int64
	for _, quarter := range summary.Quarters {
		clicks += quarter.Clicks
	}
	return clicks
}

func TestFullLogDropsItsOldestClicksAndSaysFromWhenItIsComplete(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const (
			maxBytes = 128 << 10
			seconds  = 60
			each     = 200
		)
		route := createLinks(t, db, 1)[0]
		start := time.Now().Add(-time.Hour)
		for i := range seconds {
			dbtest.Record(t, db, clicksAt(route, start.Add(time.Duration(i)*time.Second), each))
			if i%10 == 0 {
				settle(t, db, day, maxBytes)
			}
		}
		status := settle(t, db, day, maxBytes)
		if status.SegmentBytes > maxBytes || status.SegmentBytes < maxBytes/2 || status.Gap.Cause != sqldb.GapSize {
			t.Errorf("the log is %+v; want it nearly full", status)
		}
		want := (start.Unix() + seconds - status.Gap.Until) * each
		if got := countClicks(t, eventlog.NewBuiltIn(db), 0); got != want || want == seconds*each {
			t.Errorf("%d clicks are left; want the %d since the gap", got, want)
		}
	})
}

func TestExpiredClicksAreHiddenAndThenDeleted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		route := createLinks(t, db, 1)[0]
		dbtest.Record(t, db, clicksAt(route, time.Now().Add(-10*day), 5))
		dbtest.Record(t, db, clicksAt(route, time.Now().Add(-day), 3))
		if got := countClicks(t, eventlog.NewLog(db, eventlog.NewBuiltIn(db), 7*day), 0); got != 3 {
			t.Errorf("%d clicks show; want 3", got)
		}

		status := settle(t, db, 7*day, noLimit)
		if status.SegmentClicks != 3 || status.Gap.Cause != sqldb.GapAge {
			t.Errorf("the log is %+v; want 3 clicks", status)
		}
		// A longer retention does not bring the clicks back, so the gap must stay.
		gap, err := eventlog.NewLog(db, eventlog.NewBuiltIn(db), 90*day).Gap(t.Context())
		check(t, err)
		if gap != status.Gap {
			t.Errorf("the gap is %+v; want %+v", gap, status.Gap)
		}

		dbtest.Record(t, db, clicksAt(route, time.Now(), 1))
		if status := settle(t, db, 0, noLimit); status.SegmentClicks+status.PendingClicks > 0 {
			t.Errorf("a log that is off is %+v", status)
		}
	})
}

func TestQuietDayEndsUpInFewSegments(t *testing.T) {
	db := dbtest.Open(t)
	route := createLinks(t, db, 1)[0]
	midnight := time.Now().Truncate(day).Add(-day)
	for i := range 40 {
		dbtest.Record(t, db, clicksAt(route, midnight.Add(time.Duration(i)*time.Minute), 5))
		settle(t, db, 90*day, noLimit)
	}
	segments, err := db.ClickLog.Segments(t.Context())
	check(t, err)
	if len(segments) != 1 || segments[0].Clicks != 200 {
		t.Errorf("the segments are %+v; want one with 200 clicks", segments)
	}
}

func TestSQLiteFileShrinksWhenClicksGo(t *testing.T) {
	for name, remove := range map[string]func(*testing.T, *sqldb.DB, *link.Route){
		"expired": func(t *testing.T, db *sqldb.DB, _ *link.Route) { settle(t, db, time.Minute, noLimit) },
		"erased": func(t *testing.T, db *sqldb.DB, route *link.Route) {
			deleteLink(t, db, route)
			settle(t, db, day, noLimit)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			sizeAfter := func(change func(*sqldb.DB)) int64 {
				db, err := sqldb.OpenSQLite(t.Context(), path, sqldb.MayCreate)
				check(t, err)
				change(db)
				check(t, db.Close())
				info, err := os.Stat(path)
				check(t, err)
				return info.Size()
			}
			var route *link.Route
			full := sizeAfter(func(db *sqldb.DB) {
				route = createLinks(t, db, 1)[0]
				dbtest.Record(t, db, clicksAt(route, time.Now().Add(-time.Hour), 60_000))
				settle(t, db, day, noLimit)
			})
			if emptied := sizeAfter(func(db *sqldb.DB) { remove(t, db, route) }); emptied > full/3 {
				t.Errorf("the file has gone from %d to %d bytes", full, emptied)
			}
		})
	}
}

func TestQueriesSeeEachClickOnceWhileSeveralWorkersCompact(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const (
			rounds = 30
			each   = 10
		)
		route := createLinks(t, db, 1)[0]
		ctx, stop := context.WithCancel(t.Context())
		var workers sync.WaitGroup
		defer workers.Wait()
		defer stop()
		for range 2 {
			worker := eventlog.NewWorker(db, eventlog.Config{Retention: day, MaxBytes: noLimit, Log: slog.Default()})
			workers.Go(func() {
				for ctx.Err() == nil {
					if err := worker.Settle(t.Context()); err != nil {
						t.Error(err)
					}
					time.Sleep(5 * time.Millisecond)
				}
			})
		}

		for i := range int64(rounds) {
			dbtest.Record(t, db, clicksAt(route, time.Now(), each))
			for range 3 {
				if got := countClicks(t, eventlog.NewBuiltIn(db), 0); got != (i+1)*each {
					t.Fatalf("%d clicks; want %d", got, (i+1)*each)
				}
			}
		}
	})
}

func TestLeaseHasOneHolderUntilItEnds(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		wantAcquired := func(holder int64, duration time.Duration, want bool) {
			t.Helper()
			got, err := db.Leases.Acquire(t.Context(), "job", holder, duration)
			if err != nil || got != want {
				t.Fatalf("holder %d gets the lease: %t, %v; want %t", holder, got, err, want)
			}
		}
		wantAcquired(1, time.Hour, true)
		wantAcquired(2, time.Hour, false)
		check(t, db.Leases.Release(t.Context(), "job", 2))
		wantAcquired(2, time.Hour, false)
		wantAcquired(1, -time.Second, true) // It has now expired.
		wantAcquired(2, 10*time.Hour, true)
		wantAcquired(1, time.Hour, true) // The other's end looks like that of a clock that was set back.
	})
}
