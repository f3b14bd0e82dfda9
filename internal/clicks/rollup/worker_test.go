package rollup

import (
	"context"
	"log/slog"
	"math"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestWorkerEmptiesAPendingShard(t *testing.T) {
	db := dbtest.Open(t)
	l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	dbtest.Record(t, db, []click.Click{{Route: &l.Route, At: time.Now().Unix()}})
	countPending := func() int {
		shards, err := db.Rollups.PendingShards(t.Context())
		must(t, err)
		return len(shards)
	}
	pendingBefore := countPending()

	// A pass takes a minute, so it runs in the background and is canceled once its first shard is done.
	worker := NewWorker(db, slog.New(slog.DiscardHandler))
	worker.minPendingAge = 0
	ctx, cancel := context.WithCancel(t.Context())
	var pass sync.WaitGroup
	defer pass.Wait()
	defer cancel()
	pass.Go(func() { _ = worker.rollUpPending(ctx) })

	poll := time.Tick(10 * time.Millisecond)
	timeout := time.After(10 * time.Second)
	for countPending() >= pendingBefore {
		select {
		case <-poll:
		case <-timeout:
			t.Fatal("no shard was rolled up")
		}
	}
}

func TestWorkerFinishesAnErasureThatAnotherProcessBegan(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	dbtest.Record(t, db, []click.Click{{Route: &l.Route, At: time.Now().Unix()}})
	overviewHasClicks := func() bool {
		var sum click.Aggregate
		must(t, db.Rollups.Aggregates(t.Context(), click.Everything, 0, math.MaxInt32, sum.Add))
		return len(sum.Quarters) > 0
	}
	dbtest.Exec(t, path, `CREATE TRIGGER fail BEFORE DELETE ON erased_tallies BEGIN SELECT RAISE(ABORT, 'no'); END`)
	must(t, db.Links.EraseClicks(t.Context(), audit.Server(), l))
	if !overviewHasClicks() {
		t.Fatal("a subtraction that failed was not rolled back")
	}
	dbtest.Exec(t, path, `DROP TRIGGER fail`)

	ctx, cancel := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	defer worker.Wait()
	defer cancel()
	worker.Go(func() { _ = NewWorker(db, slog.New(slog.DiscardHandler)).Run(ctx) })

	tick := time.Tick(50 * time.Millisecond)
	timeout := time.After(time.Minute)
	for overviewHasClicks() {
		select {
		case <-tick:
		case <-timeout:
			t.Fatal("the overview still counts the erased click")
		}
	}
}
