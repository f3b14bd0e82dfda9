package rollup

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/storage/sqldb"
)

const (
	// passDuration is the time over which one pass through the pending shards is spread. Rewriting a link's rollup
	// once a minute costs a tenth as much as rewriting it every second.
	passDuration = time.Minute
	// passDelay is the wait before each pass.
	passDelay = 5 * time.Second
	// defaultMinPendingAge is how old a shard's oldest pending row must be before the shard is rolled up. Without
	// it, each additional node would make every shard be rolled up more often.
	defaultMinPendingAge = 20 * time.Second
	// deferredTotalsInterval is the wait between looks for clicks that a locked row has kept from their total.
	deferredTotalsInterval = time.Second
)

// Worker merges pending click details into the hourly rollups. Statistics are complete without it, because queries
// also read the pending table, but they would get slower with every click. It also adds the clicks that
// recording had to defer to their totals.
type Worker struct {
	db            *sqldb.DB
	minPendingAge time.Duration
	retryLog      *logutil.RetryLog
	totalsLog     *logutil.RetryLog
}

// NewWorker returns a Worker. Any number of Workers may run against one database.
func NewWorker(db *sqldb.DB, log *slog.Logger) *Worker {
	return &Worker{
		db:            db,
		minPendingAge: defaultMinPendingAge,
		retryLog:      logutil.NewRetryLog(log, "rolling up clicks"),
		totalsLog:     logutil.NewRetryLog(log, "adding deferred clicks to totals"),
	}
}

// Run rolls up clicks until ctx ends. Failures are logged and retried, so it always returns nil.
func (w *Worker) Run(ctx context.Context) error {
	var totals sync.WaitGroup
	defer totals.Wait()
	totals.Go(func() { w.addDeferredTotals(ctx) })

	for sleep(ctx, passDelay) {
		err := w.rollUpPending(ctx)
		if ctx.Err() == nil {
			w.retryLog.Record(err)
		}
	}
	return nil
}

// addDeferredTotals adds deferred clicks to their totals until ctx ends.
func (w *Worker) addDeferredTotals(ctx context.Context) {
	for sleep(ctx, deferredTotalsInterval) {
		err := runThrottled(ctx, 0, w.db.Clicks.AddDeferredTotals)
		if ctx.Err() == nil {
			w.totalsLog.Record(err)
		}
	}
}

// rollUpPending makes one pass through the shards that have pending rows. It continues after a shard fails, so
// that one shard cannot block the others, and returns the last error.
func (w *Worker) rollUpPending(ctx context.Context) error {
	shards, err := w.pendingShards(ctx)
	if err != nil {
		return err
	}
	var lastErr error
	for _, shard := range shards {
		timePerShard := passDuration / time.Duration(len(shards))
		if err := w.rollUpShard(ctx, shard, timePerShard); err != nil {
			lastErr = err
		}
	}
	return lastErr
}

// pendingShards lists the shards that have pending rows. The query is throttled like the rest of the job.
func (w *Worker) pendingShards(ctx context.Context) ([]int, error) {
	var shards []int
	err := runThrottled(ctx, 0, func(ctx context.Context) (more bool, err error) {
		shards, err = w.db.Rollups.PendingShards(ctx)
		return false, err
	})
	return shards, err
}

// rollUpShard rolls up a shard for as long as its oldest pending row is old enough. It takes at least minDuration.
func (w *Worker) rollUpShard(ctx context.Context, shard int, minDuration time.Duration) error {
	return runThrottled(ctx, minDuration, func(ctx context.Context) (bool, error) {
		oldest, err := w.db.Rollups.PendingSince(ctx, shard)
		if err != nil {
			return false, err
		}
		// A negative age means that some node's clock is wrong. Waiting for that time would hold up the shard.
		if age := time.Since(oldest); age >= 0 && age < w.minPendingAge {
			return false, nil
		}
		return w.db.Rollups.RollUp(ctx, shard)
	})
}
