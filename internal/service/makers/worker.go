package makers

import (
	"context"
	"log/slog"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
)

const (
	// pollInterval is the wait between a server's looks for hashes that are due.
	pollInterval = 2 * time.Second
	// stepTimeout keeps a connection that hangs from ending the work.
	stepTimeout = 30 * time.Second
	// pauseFactor is how many times as long as a step the pause after it is.
	pauseFactor = 9
)

// Run deletes the hashes that are due and the refusals that have ended, until ctx ends. After an upgrade it also
// indexes the older links that have no owner. Failures are logged and retried, so it always returns nil. Any number of
// servers may run it against one database.
func (s *Service) Run(ctx context.Context, log *slog.Logger) error {
	retryLog := logutil.NewRetryLog(log, "tidying the makers of anonymous links")
	mayBackfill := true
	step := func() (more bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		pruned, err := s.db.Makers.Prune(ctx)
		if err != nil || !mayBackfill || s.db.IsBusy() {
			return pruned, err
		}
		more, err = s.db.Links.BackfillOwnerless(ctx)
		mayBackfill = more || err != nil
		return pruned || more, err
	}

	for pause := pollInterval; timeutil.Sleep(ctx, pause); {
		start := time.Now()
		more, err := step()
		if ctx.Err() == nil {
			retryLog.Record(err)
		}
		pause = pollInterval
		if more && err == nil {
			pause = min(pauseFactor*time.Since(start), pollInterval)
		}
	}
	return nil
}
