package eventlog

import (
	"context"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

// Backend answers queries of single clicks. It leaves out erased clicks. If a query cannot be answered in time or at
// all, the error has the kind errs.KindUnavailable, and says what to do.
type Backend interface {
	// Summarize counts the clicks of a selection.
	Summarize(ctx context.Context, selection click.Selection) (*click.Summary, error)
	// CountByQuarter returns only the Quarters of what Summarize does, at a small part of the cost.
	CountByQuarter(ctx context.Context, selection click.Selection) ([]click.Quarter, error)
	// List returns at most limit clicks of a selection that precede the given one, the newest first.
	List(ctx context.Context, selection click.Selection, before click.EventID, limit int) ([]*click.Event, error)
	// Export passes all clicks of a selection to visit in pages, the newest first. Its memory does not depend on
	// their number.
	Export(ctx context.Context, selection click.Selection, visit func(page []*click.Event) error) error
	// Ceiling returns about how many clicks Summarize can count within a few seconds.
	Ceiling() int64
}

// Log is a Backend that hides the clicks which have passed their retention, whether or not they are deleted yet. It is
// safe for concurrent use.
type Log struct {
	db        *sqldb.DB
	backend   Backend
	retention time.Duration
}

// NewLog returns a Log. A retention of 0 means that single clicks are not kept.
func NewLog(db *sqldb.DB, backend Backend, retention time.Duration) *Log {
	return &Log{db: db, backend: backend, retention: retention}
}

// Retention returns how long single clicks are kept, or 0 if they are not.
func (l *Log) Retention() time.Duration { return l.retention }

// Gap returns from when on the log has every click, other than those that were erased.
func (l *Log) Gap(ctx context.Context) (sqldb.Gap, error) {
	gap, err := l.db.ClickLog.Gap(ctx)
	if err != nil {
		return sqldb.Gap{}, err
	}
	home, err := l.db.ClickLog.Home(ctx)
	if home.LeftAt > gap.Until {
		gap = sqldb.Gap{Until: home.LeftAt, Cause: sqldb.GapMoved}
	}
	if start := l.start(); start >= gap.Until {
		gap = sqldb.Gap{Until: start, Cause: sqldb.GapAge}
	}
	return gap, err
}

// start returns the time of the oldest click that is kept, in Unix seconds.
func (l *Log) start() int64 { return time.Now().Add(-l.retention).Unix() }

func (l *Log) withinRetention(selection click.Selection) click.Selection {
	selection.From = max(selection.From, l.start())
	return selection
}

// Summarize implements Backend.
func (l *Log) Summarize(ctx context.Context, selection click.Selection) (*click.Summary, error) {
	return l.backend.Summarize(ctx, l.withinRetention(selection))
}

// CountByQuarter implements Backend.
func (l *Log) CountByQuarter(ctx context.Context, selection click.Selection) ([]click.Quarter, error) {
	return l.backend.CountByQuarter(ctx, l.withinRetention(selection))
}

// List implements Backend.
func (l *Log) List(
	ctx context.Context, selection click.Selection, before click.EventID, limit int,
) ([]*click.Event, error) {
	return l.backend.List(ctx, l.withinRetention(selection), before, limit)
}

// Export implements Backend.
func (l *Log) Export(ctx context.Context, selection click.Selection, visit func(page []*click.Event) error) error {
	return l.backend.Export(ctx, l.withinRetention(selection), visit)
}

// Ceiling implements Backend.
func (l *Log) Ceiling() int64 { return l.backend.Ceiling() }
