package eventlog

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

// A process without ClickHouse leaves the log alone while any process with ClickHouse runs. Once none does, the log
// becomes built-in again, with a gap. That may be an accident, such as one start without the flag, so it can be undone:
// the table is remembered, and what is erased meanwhile is parked for it.

const (
	// presencePrefix begins the name of the lease that each process with ClickHouse holds.
	presencePrefix = "clickhouse "
	// presenceDuration is how long a process that has crashed still counts as running.
	presenceDuration = 15 * time.Second
	presenceRenewal  = 4 * time.Second
)

// ErrInClickHouse is the error of a query in a process without ClickHouse, while the log is there.
var ErrInClickHouse = errs.Unavailable("the single clicks are in ClickHouse; " +
	"pass --clickhouse, or set ATAJO_CLICKHOUSE, with the URL that the servers use")

// RunPresence keeps processes without ClickHouse from taking the log back, until ctx ends. It always returns nil.
func (c *ClickHouse) RunPresence(ctx context.Context, log *slog.Logger) error {
	const holder = 0 // The name is this process's own.
	name := presencePrefix + rand.Text()
	retryLog := logutil.NewRetryLog(log, "noting in the database that ClickHouse is in use")
	for ctx.Err() == nil {
		_, err := c.db.Leases.Acquire(ctx, name, holder, presenceDuration)
		if ctx.Err() == nil {
			retryLog.Record(err)
		}
		timeutil.Sleep(ctx, presenceRenewal)
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_ = c.db.Leases.Release(ctx, name, holder) // Otherwise it expires.
	_ = c.db.Leases.DeleteExpired(ctx)         // Otherwise the next process deletes those of crashed ones.
	return nil
}

// isMoveOutDue reports whether the log is to become built-in again, or to forget the table that it has left.
func (w *Worker) isMoveOutDue(state *logState) bool {
	hasExpired := state.home.LeftAt != 0 && state.home.LeftAt < state.expiredBefore
	return w.config.ClickHouse == nil && (hasExpired || state.isAbandoned)
}

// isAbandoned reports whether the log is in ClickHouse, but this Worker may take it back.
func (w *Worker) isAbandoned(ctx context.Context, home sqldb.Home) (bool, error) {
	if w.config.ClickHouse != nil || w.config.IsShortLived || !home.IsClickHouse() {
		return false, nil
	}
	isInUse, err := w.db.Leases.IsAnyHeld(ctx, presencePrefix)
	return !isInUse, err
}

func (w *Worker) moveOut(ctx context.Context, state *logState) error {
	home := state.home
	if home.LeftAt != 0 {
		return w.db.ClickLog.MoveHome(ctx, home, sqldb.Home{}, sqldb.Gap{Until: home.LeftAt, Cause: sqldb.GapMoved})
	}
	home.LeftAt = state.Now.Unix() + 1
	if err := w.db.ClickLog.MoveHome(ctx, state.home, home, sqldb.Gap{}); err != nil {
		return err
	}
	w.config.Log.Warn("no server runs with --clickhouse, so new single clicks are kept in the database; "+
		"pass the flag again to get the earlier ones back, or drop their table", "table", home.Table)
	return nil
}

// moveOutAtStart spares the first queries of a process the wait for the first round. That round reports any failure.
func (w *Worker) moveOutAtStart(ctx context.Context) {
	state, err := w.readState(ctx, false)
	if err == nil && w.isMoveOutDue(state) {
		_ = w.moveOut(ctx, state)
	}
}

// keepForClickHouse must be called before the built-in log deletes the tombstones up to a number.
func (w *Worker) keepForClickHouse(ctx context.Context, lastSeq int64) error {
	home, err := w.db.ClickLog.Home(ctx)
	switch {
	case err != nil || home.Table == "":
		return err
	case home.IsClickHouse():
		return sqldb.ErrLogChanged
	}
	return w.db.ClickLog.ParkTombstones(ctx, lastSeq)
}

// NewBackend returns the Backend of a process. clickHouse is nil if it has none.
func NewBackend(db *sqldb.DB, clickHouse *ClickHouse) Backend {
	if clickHouse != nil {
		return clickHouse
	}
	return guardedBuiltIn{BuiltIn: NewBuiltIn(db)}
}

// guardedBuiltIn is a BuiltIn that fails with ErrInClickHouse, instead of answering from what has not been shipped yet.
type guardedBuiltIn struct {
	BuiltIn
}

// guard runs a query. It checks afterwards too, because the log may have moved meanwhile.
func (g guardedBuiltIn) guard(ctx context.Context, query func() error) error {
	if err := g.checkHome(ctx); err != nil {
		return err
	}
	if err := query(); err != nil {
		return err
	}
	return g.checkHome(ctx)
}

func (g guardedBuiltIn) checkHome(ctx context.Context) error {
	home, err := g.Home(ctx)
	if home.IsClickHouse() {
		return ErrInClickHouse
	}
	return err
}

func (g guardedBuiltIn) Summarize(ctx context.Context, selection click.Selection) (summary *click.Summary, err error) {
	err = g.guard(ctx, func() error {
		summary, err = g.BuiltIn.Summarize(ctx, selection)
		return err
	})
	return summary, err
}

func (g guardedBuiltIn) CountByQuarter(
	ctx context.Context, selection click.Selection,
) (quarters []click.Quarter, err error) {
	err = g.guard(ctx, func() error {
		quarters, err = g.BuiltIn.CountByQuarter(ctx, selection)
		return err
	})
	return quarters, err
}

func (g guardedBuiltIn) List(
	ctx context.Context, selection click.Selection, before click.EventID, limit int,
) (page []*click.Event, err error) {
	err = g.guard(ctx, func() error {
		page, err = g.BuiltIn.List(ctx, selection, before, limit)
		return err
	})
	return page, err
}

func (g guardedBuiltIn) Export(ctx context.Context, selection click.Selection, visit func([]*click.Event) error) error {
	return g.guard(ctx, func() error { return g.BuiltIn.Export(ctx, selection, visit) })
}
