package rollup

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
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
	// deferredTotalsInterval is the wait between looks for clicks that a locked row, or the load, has kept from their
	// total.
	deferredTotalsInterval = time.Second
	// erasedClicksInterval is the wait between looks for erased clicks that an overview still counts.
	erasedClicksInterval = 2 * time.Second
	// movedClicksInterval is the wait between looks for clicks that have not followed their link to its new owner.
	movedClicksInterval = time.Second
	// backfillRetryDelay is the wait after a backfill has failed, or another node was doing it.
	backfillRetryDelay = 10 * time.Second
)

// Worker merges pending click details into the hourly rollups. Statistics are complete without it, because queries
// also read the pending table, but they would get slower with every click. It also adds the clicks that
// recording had to defer to their totals, subtracts erased clicks from the overviews, transfers those of moved links
// between them, and fills in the times and the bounds of the clicks that were counted before an upgrade.
type Worker struct {
	db            *sqldb.DB
	minPendingAge time.Duration
	retryLog      *logutil.RetryLog
	totalsLog     *logutil.RetryLog
	queuedLog     *logutil.RetryLog
	erasedLog     *logutil.RetryLog
	movedLog      *logutil.RetryLog
	backfillLog   *logutil.RetryLog
	zonesLog      *logutil.RetryLog
}

// NewWorker returns a Worker. Any number of Workers may run against one database.
func NewWorker(db *sqldb.DB, log *slog.Logger) *Worker {
	return &Worker{
		db:            db,
		minPendingAge: defaultMinPendingAge,
		retryLog:      logutil.NewRetryLog(log, "rolling up clicks"),
		totalsLog:     logutil.NewRetryLog(log, "adding deferred clicks to totals"),
		queuedLog:     logutil.NewRetryLog(log, "adding queued clicks to totals"),
		erasedLog:     logutil.NewRetryLog(log, "subtracting erased clicks"),
		movedLog:      logutil.NewRetryLog(log, "transferring the clicks of moved links"),
		backfillLog:   logutil.NewRetryLog(log, "filling in the times of first and last clicks"),
		zonesLog:      logutil.NewRetryLog(log, "indexing links by their clicks"),
	}
}

// Run rolls up clicks until ctx ends. Failures are logged and retried, so it always returns nil.
func (w *Worker) Run(ctx context.Context) error {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	jobs.Go(func() { poll(ctx, deferredTotalsInterval, w.db.Clicks.AddDeferredTotals, w.totalsLog) })
	jobs.Go(func() { poll(ctx, deferredTotalsInterval, w.db.Clicks.AddQueuedTotals, w.queuedLog) })
	jobs.Go(func() { poll(ctx, erasedClicksInterval, w.db.Rollups.SubtractErased, w.erasedLog) })
	jobs.Go(func() { poll(ctx, movedClicksInterval, w.db.Rollups.FollowMoves, w.movedLog) })
	jobs.Go(func() { backfill(ctx, w.db.Clicks.LacksClickTimes, w.db.Clicks.BackfillClickTimes, w.backfillLog) })
	jobs.Go(func() { backfill(ctx, w.db.Clicks.LacksClickZones, w.db.Clicks.BackfillClickZones, w.zonesLog) })

	for timeutil.Sleep(ctx, passDelay) {
		err := w.rollUpPending(ctx)
		if ctx.Err() == nil {
			w.retryLog.Record(err)
		}
	}
	return nil
}

// poll runs a job to its end after each interval, until ctx ends.
func poll(ctx context.Context, interval time.Duration, step stepFunc, log *logutil.RetryLog) {
	for timeutil.Sleep(ctx, interval) {
		err := runThrottled(ctx, 0, step)
		if ctx.Err() == nil {
			log.Record(err)
		}
	}
}

// backfill runs a job that an upgrade has left, and returns when it has no more work, or when ctx ends.
func backfill(ctx context.Context, hasWork func(context.Context) (bool, error), step stepFunc, log *logutil.RetryLog) {
	for wait := time.Duration(0); timeutil.Sleep(ctx, wait); wait = backfillRetryDelay {
		lacks, err := hasWork(ctx)
		if lacks {
			err = runThrottled(ctx, 0, step)
		}
		if ctx.Err() == nil {
			log.Record(err)
		}
		if !lacks && err == nil {
			return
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
