package rollup

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	day = 24 * time.Hour

	// dailyRollupDelay gives the last clicks of a day time to be rolled up before its daily rollup is built.
	dailyRollupDelay = 10 * time.Minute
	// deletedLinkDelay gives the last clicks on a deleted link time to be rolled up before its rollups are deleted.
	deletedLinkDelay = 5 * time.Minute
	// ledgerMaxAge is how long the ID of a recorded batch is kept. The extra day is a margin over the topic's
	// retention.
	ledgerMaxAge = sqldb.LedgerRetention + day
	// changeMaxAge is how long an entry of the change feed is kept. It is longer than any value lives in Redis,
	// because cached values are validated against the feed.
	changeMaxAge = 2 * day
	// formerTargetMargin covers the time for which a node that cannot reach the database still serves an edited link.
	formerTargetMargin = day

	firstPruneDelay = 10 * time.Second
	pruneInterval   = 10 * time.Minute
)

// Retention says how long clicks and the audit log are kept.
type Retention struct {
	// Stats is for the rollups. With 0 they are kept forever.
	Stats time.Duration
	// Clicks is for single clicks, which package eventlog deletes. The Pruner deletes the former targets that they
	// referred to.
	Clicks time.Duration
	// Audit is for the audit log. With 0 it is kept forever.
	Audit time.Duration
}

// Pruner deletes expired rows, so that the database does not grow merely because time passes. It also builds the
// daily rollups of past days.
type Pruner struct {
	db        *sqldb.DB
	retention Retention
	log       *slog.Logger
	retryLog  *logutil.RetryLog
}

// NewPruner returns a Pruner. Any number of Pruners may run against one database.
func NewPruner(db *sqldb.DB, retention Retention, log *slog.Logger) *Pruner {
	return &Pruner{db: db, retention: retention, log: log, retryLog: logutil.NewRetryLog(log, "pruning")}
}

// Run prunes until ctx ends. Failures are logged and retried, so it always returns nil.
func (p *Pruner) Run(ctx context.Context) error {
	for wait := firstPruneDelay; timeutil.Sleep(ctx, wait); wait = pruneInterval {
		err := p.pruneByClock(ctx, time.Now())
		if ctx.Err() == nil {
			p.retryLog.Record(err)
		}
	}
	return nil
}

// pruneByClock prunes as of the time that can be trusted, given this node's.
func (p *Pruner) pruneByClock(ctx context.Context, local time.Time) error {
	shared, err := p.db.Now(ctx)
	if err != nil {
		return err
	}
	now, err := p.trustedNow(ctx, local, shared)
	if err != nil {
		return err
	}
	return p.prune(ctx, now)
}

// pruneTask is a job on the rows that are older than minAge.
type pruneTask struct {
	minAge time.Duration
	// step handles some of the rows from before the cutoff, and reports whether there may be more.
	step func(ctx context.Context, cutoff time.Time) (more bool, err error)
}

// tasks returns the Pruner's jobs in the order in which they run.
func (p *Pruner) tasks() []pruneTask {
	tasks := []pruneTask{
		{minAge: ledgerMaxAge, step: p.db.Clicks.PruneLedger},
		{minAge: 0, step: p.db.ClickLimits.PruneForms},
		{minAge: 0, step: p.db.Idempotency.Prune},
		{minAge: 0, step: p.db.Shares.Prune},
		{minAge: sqldb.IdempotencyKeyLifetime, step: p.db.IdempotencyKeys.Prune},
		{minAge: sqldb.UploadLifetime, step: p.db.Uploads.Prune},
		{minAge: changeMaxAge, step: p.db.Feed.Prune},
		{minAge: deletedLinkDelay, step: p.db.Rollups.PruneDeletedLinks},
		{minAge: p.retention.Clicks + formerTargetMargin, step: p.db.Targets.Prune},
	}
	if p.retention.Audit > 0 {
		tasks = append(tasks, pruneTask{minAge: p.retention.Audit, step: p.db.Audit.Prune})
	}
	if p.retention.Stats > 0 {
		tasks = append(tasks, pruneTask{minAge: p.retention.Stats, step: p.db.Rollups.Prune})
	}
	return append(tasks, pruneTask{minAge: dailyRollupDelay, step: p.db.Rollups.BuildDailyRollups})
}

// prune runs every task to completion, even if an earlier one has failed, and returns all their errors.
func (p *Pruner) prune(ctx context.Context, now time.Time) error {
	var errs []error
	for _, task := range p.tasks() {
		cutoff := now.Add(-task.minAge)
		err := runThrottled(ctx, 0, func(ctx context.Context) (bool, error) { return task.step(ctx, cutoff) })
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
