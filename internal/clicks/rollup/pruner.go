package rollup

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/storage/sqldb"
)

const (
	day = 24 * time.Hour

	// summaryDelay lets the last clicks of a day be folded before it is summarized.
	summaryDelay = 10 * time.Minute
	// deletedLinkDelay lets the last clicks of a deleted link be folded before its rows go.
	deletedLinkDelay = 5 * time.Minute
	// ledgerLife leaves a margin for clocks that disagree.
	ledgerLife = sqldb.LedgerRetention + day
	// changeLife is longer than any value lives in Redis.
	changeLife = 2 * day

	pruneFirst    = 10 * time.Second
	pruneInterval = 10 * time.Minute
)

// Pruner keeps the database from growing with time alone.
type Pruner struct {
	store     *sqldb.DB
	retention time.Duration
	pruning   *logutil.RetryLog
}

// NewPruner returns a Pruner that removes statistics older than retention,
// unless that is 0. Any number of them may work on one database.
func NewPruner(s *sqldb.DB, retention time.Duration, log *slog.Logger) *Pruner {
	return &Pruner{store: s, retention: retention, pruning: logutil.NewRetryLog(log, "pruning")}
}

// Run prunes until ctx ends.
func (p *Pruner) Run(ctx context.Context) error {
	for wait := pruneFirst; sleep(ctx, wait); wait = pruneInterval {
		if err := p.round(ctx, time.Now()); ctx.Err() == nil {
			p.pruning.Record(err)
		}
	}
	return nil
}

func (p *Pruner) round(ctx context.Context, now time.Time) error {
	var errs []error
	olderThan := func(age time.Duration, step func(context.Context, time.Time) (bool, error)) {
		errs = append(errs, paced(ctx, 0, func(ctx context.Context) (bool, error) { return step(ctx, now.Add(-age)) }))
	}
	olderThan(ledgerLife, p.store.Clicks.PruneLedger)
	olderThan(0, p.store.ClickLimits.PruneForms)
	olderThan(sqldb.UploadLifetime, p.store.Uploads.Prune)
	olderThan(changeLife, p.store.Feed.Prune)
	olderThan(deletedLinkDelay, p.store.Rollups.PruneDeletedLinks)
	if p.retention > 0 {
		olderThan(p.retention, p.store.Rollups.Prune)
	}
	olderThan(summaryDelay, p.store.Rollups.SummarizeDays)
	return errors.Join(errs...)
}
