// Package rollup runs the background work on recorded clicks: it adds them up into hourly
// rows, and deletes what has passed its retention.
package rollup

import (
	"context"
	"log/slog"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/storage/sqldb"
)

const (
	// foldRound is the time over which the folding of all shards is spread.
	// Rewriting a link's row once a minute costs a tenth of doing so each second.
	foldRound = time.Minute
	// foldRipeness keeps many nodes from folding a shard many times as often.
	foldRipeness = 20 * time.Second
	foldIdle     = 5 * time.Second
	// After each step the Folder rests this many times as long as the step
	// took, which bounds its share of a core and of SQLite's one writer.
	restFactor   = 9
	stepPatience = 30 * time.Second
)

// Worker folds recorded tallies into hourly rows. Statistics are whole without
// it, but their cost would grow with every click.
type Worker struct {
	store    *sqldb.DB
	ripeness time.Duration
	folding  *logutil.RetryLog
}

// NewWorker returns a Folder. Any number of them may work on one database.
func NewWorker(s *sqldb.DB, log *slog.Logger) *Worker {
	return &Worker{store: s, ripeness: foldRipeness, folding: logutil.NewRetryLog(log, "folding clicks")}
}

// Run folds until ctx ends.
func (f *Worker) Run(ctx context.Context) error {
	for sleep(ctx, foldIdle) {
		if err := f.round(ctx); ctx.Err() == nil {
			f.folding.Record(err)
		}
	}
	return nil
}

// round tries every shard, so that one that fails holds up no other.
func (f *Worker) round(ctx context.Context) (failure error) {
	var shards []int
	if err := paced(ctx, 0, func(ctx context.Context) (_ bool, err error) {
		shards, err = f.store.Rollups.PendingShards(ctx)
		return false, err
	}); err != nil {
		return err
	}
	for _, shard := range shards {
		err := paced(ctx, foldRound/time.Duration(len(shards)), func(ctx context.Context) (bool, error) {
			if since, err := f.store.Rollups.PendingSince(ctx, shard); err != nil || time.Since(since) < f.ripeness {
				return false, err
			}
			return f.store.Rollups.RollUp(ctx, shard)
		})
		if err != nil {
			failure = err
		}
	}
	return failure
}

// paced repeats step, with rests, while it has more to do. In all it takes at
// least the given time, unless ctx ends.
func paced(ctx context.Context, atLeast time.Duration, step func(context.Context) (more bool, err error)) error {
	until := time.Now().Add(atLeast)
	for {
		begun := time.Now()
		stepCtx, cancel := context.WithTimeout(ctx, stepPatience)
		more, err := step(stepCtx)
		cancel()
		if err != nil {
			sleep(ctx, time.Until(until))
			return err
		}
		rest := restFactor * time.Since(begun)
		if !more {
			sleep(ctx, max(rest, time.Until(until)))
			return nil
		}
		sleep(ctx, rest)
	}
}

// sleep reports whether ctx outlasted the wait.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
