package links

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// deletionPollInterval is the wait between a server's looks for links that are due.
	deletionPollInterval = 500 * time.Millisecond
	// The lease only keeps several servers from filling each other's pauses: steps are safe without it.
	deletionLease         = "delete due links"
	deletionLeaseDuration = 2 * time.Second
	// deletionStepTimeout keeps a connection that hangs from ending all deletions.
	deletionStepTimeout = 30 * time.Second
)

// RunDeletions deletes the links whose deleteAt has come, until ctx ends. Failures are logged and retried, so it always
// returns nil. Any number of servers may run it against one database.
func (s *Service) RunDeletions(ctx context.Context, log *slog.Logger) error {
	retryLog := logutil.NewRetryLog(log, "deleting links that are due")
	holder := rand.Int64()
	for timeutil.Sleep(ctx, deletionPollInterval) {
		err := s.deleteDue(ctx, holder)
		if ctx.Err() == nil {
			retryLog.Record(err)
		}
	}
	return nil
}

// deleteDue makes one pass through the links that are due, unless another server is doing that.
func (s *Service) deleteDue(ctx context.Context, holder int64) error {
	var pass sqldb.DeletionPass
	for {
		start := time.Now()
		more, err := s.deleteStep(ctx, holder, &pass)
		if err != nil || !more {
			return err
		}
		if !timeutil.Sleep(ctx, boundPause(time.Since(start))) {
			return ctx.Err()
		}
	}
}

// deleteStep writes nothing, not even a lease, if no link is due.
func (s *Service) deleteStep(ctx context.Context, holder int64, pass *sqldb.DeletionPass) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, deletionStepTimeout)
	defer cancel()
	db := s.config.DB
	isDue, err := db.Links.HasDueDeletions(ctx)
	if err != nil || !isDue {
		return false, err
	}
	isHeld, err := db.Leases.Acquire(ctx, deletionLease, holder, deletionLeaseDuration)
	if err != nil || !isHeld {
		return false, err
	}
	return db.Links.DeleteDue(ctx, pass)
}
