package rollup

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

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
