package accounts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// jobPollInterval is the wait between a server's looks for jobs that nobody is working on.
	jobPollInterval = time.Second
	// jobTurn is how long a server works on one job before it turns to the next.
	jobTurn = 10 * time.Second
	// jobLease is how long the job of a process that has crashed is left alone. The lease only keeps several processes
	// from filling each other's pauses: steps are safe without it.
	jobLease = 3 * time.Second
	// jobRetryDelay is how long Wait waits while a job is blocked, or another process is working on it.
	jobRetryDelay = 250 * time.Millisecond
	// maxStepPause bounds the pause after a step, which is otherwise as long as the step was. It is longer than the
	// 100 ms that SQLite sleeps at most between two tries for another process's lock.
	maxStepPause = 120 * time.Millisecond
)

// Wait works on a job that a Start method has returned, and keeps job up to date. It returns true if the job is done,
// and false if it is paused or three quarters of the time until ctx's deadline have passed. progress may be nil, and is
// otherwise called whenever job may have changed.
func (s *Reassignments) Wait(ctx context.Context, job *sqldb.Reassignment, progress func()) (isDone bool, err error) {
	workCtx := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		workCtx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	if progress == nil {
		progress = func() {}
	}
	defer s.caches.LinksChanged(ctx)

	for {
		if err := s.work(workCtx, job, progress); err != nil && workCtx.Err() == nil {
			return false, err
		}
		jobs, err := s.db.Reassignments.List(ctx)
		if err != nil {
			return false, err
		}
		stored := jobs.From(job.From.ID)
		if stored == nil {
			s.db.Reassignments.SettleClicks(ctx)
			err := s.checkNotCanceled(ctx, job)
			return err == nil, err
		}
		*job = *stored
		progress()
		if job.IsPaused() || !timeutil.Sleep(workCtx, jobRetryDelay) {
			return false, ctx.Err()
		}
	}
}

// checkNotCanceled fails with a conflict if a job has ended without deleting the user that it should.
func (s *Reassignments) checkNotCanceled(ctx context.Context, job *sqldb.Reassignment) error {
	if !job.DeletesUser {
		return nil
	}
	user, err := s.db.Users.Find(ctx, job.From.Name)
	switch {
	case errs.KindOf(err) == errs.KindNotFound:
		return nil
	case err != nil || user.ID != job.From.ID:
		return err
	default:
		return errs.Conflict("", "%q was reactivated meanwhile, and is not deleted; "+
			"the links that were moved by then stay with %q", user.Name, job.To.Name)
	}
}

// Run finishes the jobs that no request or command is working on, until ctx ends. Failures are logged and retried, so
// it always returns nil. Any number of servers may run it against one database.
func (s *Reassignments) Run(ctx context.Context, log *slog.Logger) error {
	retryLog := logutil.NewRetryLog(log, "transferring links")
	for timeutil.Sleep(ctx, jobPollInterval) {
		err := s.workOnEach(ctx)
		if ctx.Err() == nil {
			retryLog.Record(err)
		}
	}
	return nil
}

// workOnEach gives every job one turn. It continues after a job fails, so that one cannot block the others.
func (s *Reassignments) workOnEach(ctx context.Context) error {
	jobs, err := s.db.Reassignments.List(ctx)
	for _, job := range jobs {
		if job.IsPaused() {
			continue
		}
		turnCtx, cancel := context.WithTimeout(ctx, jobTurn)
		jobErr := s.work(turnCtx, &job, func() {})
		if turnCtx.Err() == nil {
			err = errors.Join(err, jobErr)
		}
		cancel()
	}
	return err
}

// work runs the steps of a job for as long as they advance it, unless another process is doing that.
func (s *Reassignments) work(ctx context.Context, job *sqldb.Reassignment, progress func()) error {
	lease := fmt.Sprint("reassignment ", job.From.ID)
	holder := rand.Int64()
	var renewedAt time.Time
	defer func() {
		if renewedAt.IsZero() {
			return
		}
		releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.db.Leases.Release(releaseCtx, lease, holder) // It expires anyway.
	}()

	for {
		if time.Since(renewedAt) > jobLease/3 {
			isHeld, err := s.db.Leases.Acquire(ctx, lease, holder, jobLease)
			if err != nil || !isHeld {
				return err
			}
			renewedAt = time.Now()
		}
		start := time.Now()
		outcome, err := s.db.Reassignments.Step(ctx, job)
		if err != nil || outcome != sqldb.StepAdvanced {
			return err
		}
		progress()
		if !timeutil.Sleep(ctx, min(time.Since(start), maxStepPause)) {
			return ctx.Err()
		}
	}
}
