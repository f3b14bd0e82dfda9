package eventlog

import (
	"context"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
)

const (
	// clickHouseCeiling is an estimate of how many clicks a server with a few cores counts in a few seconds.
	clickHouseCeiling = 100_000_000
	// maxShippingDelay is how long a click may be on its way before queries stop waiting for it.
	maxShippingDelay = 10 * time.Second
	// backlogPollInterval is the pause between two looks at whether the clicks of a query have been shipped.
	backlogPollInterval = 25 * time.Millisecond
)

// ErrNotShipped is the error of a query whose answer would lack clicks that have been counted.
var ErrNotShipped = errs.Unavailable("some clicks of this range are still on their way to ClickHouse; " +
	`try again in a moment. If this lasts, check that a server runs with --clickhouse, and run "atajo doctor"`)

// ClickHouse is the Backend that asks ClickHouse. A Worker that has it in its Config ships the clicks there.
type ClickHouse struct {
	db        *sqldb.DB
	client    *clickhouse.Client
	createdAt time.Time
	// wake tells this process's Worker that a query is waiting for it.
	wake chan struct{}
}

// NewClickHouse returns a ClickHouse, without connecting.
func NewClickHouse(db *sqldb.DB, url clickhouse.URL) *ClickHouse {
	return &ClickHouse{db: db, client: clickhouse.NewClient(url), createdAt: time.Now(), wake: make(chan struct{}, 1)}
}

// Summarize implements Backend.
func (c *ClickHouse) Summarize(ctx context.Context, selection click.Selection) (summary *click.Summary, err error) {
	ctx, cancel := leaveTimeToAnswer(ctx)
	defer cancel()
	err = c.query(ctx, selection, func(ctx context.Context, table *clickhouse.Table, scope clickhouse.Scope) error {
		summary, err = table.Summarize(ctx, scope)
		return err
	})
	return summary, err
}

// CountByQuarter implements Backend.
func (c *ClickHouse) CountByQuarter(
	ctx context.Context, selection click.Selection,
) (quarters []click.Quarter, err error) {
	ctx, cancel := leaveTimeToAnswer(ctx)
	defer cancel()
	err = c.query(ctx, selection, func(ctx context.Context, table *clickhouse.Table, scope clickhouse.Scope) error {
		quarters, err = table.CountByQuarter(ctx, scope)
		return err
	})
	return quarters, err
}

// List implements Backend.
func (c *ClickHouse) List(
	ctx context.Context, selection click.Selection, before click.EventID, limit int,
) (page []*click.Event, err error) {
	ctx, cancel := leaveTimeToAnswer(ctx)
	defer cancel()
	selection.To = min(selection.To, before.Unix()+1) // A later page need not wait for new clicks.
	err = c.query(ctx, selection, func(ctx context.Context, table *clickhouse.Table, scope clickhouse.Scope) error {
		page, err = table.List(ctx, scope, before, limit)
		return err
	})
	return page, err
}

// Export implements Backend.
func (c *ClickHouse) Export(ctx context.Context, selection click.Selection, visit func([]*click.Event) error) error {
	return c.query(ctx, selection, func(ctx context.Context, table *clickhouse.Table, scope clickhouse.Scope) error {
		return table.Export(ctx, scope, visit)
	})
}

// Ceiling implements Backend.
func (*ClickHouse) Ceiling() int64 { return clickHouseCeiling }

// leaveTimeToAnswer returns a context with four fifths of the time that ctx has left.
func leaveTimeToAnswer(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)*4/5)
	}
	return context.WithCancel(ctx)
}

// query calls run once the table has every click of the selection that has been recorded so far.
func (c *ClickHouse) query(
	ctx context.Context, selection click.Selection,
	run func(context.Context, *clickhouse.Table, clickhouse.Scope) error,
) error {
	return c.client.Guard(ctx, func(ctx context.Context) error {
		home, lastSeq, err := c.awaitShipping(ctx, &selection)
		if err != nil {
			return err
		}
		table, err := c.client.Table(home.Table)
		if err != nil {
			return err
		}
		tombstones, err := c.tombstones(ctx, &selection)
		if err != nil {
			return err
		}
		selection.Moves, err = c.db.ClickLog.MovesOf(ctx, &selection)
		if err != nil {
			return err
		}
		return run(ctx, table, clickhouse.Scope{Selection: selection, LastSeq: lastSeq, Tombstones: tombstones})
	})
}

// tombstones returns the tombstones that may apply to a selection in ClickHouse. Nil stands for all clicks.
func (c *ClickHouse) tombstones(ctx context.Context, selection *click.Selection) (sqldb.Tombstones, error) {
	tombstones, err := c.db.ClickLog.Tombstones(ctx, selection)
	if err != nil {
		return nil, err
	}
	return tombstones, c.db.ClickLog.AddParkedTombstones(ctx, tombstones)
}

// awaitShipping waits until the clicks that are now in the database, within a selection's range, have been shipped. It
// returns where they are, and the number of the last block that has arrived.
func (c *ClickHouse) awaitShipping(ctx context.Context, selection *click.Selection) (sqldb.Home, int64, error) {
	var (
		awaitedSeq int64
		giveUpAt   time.Time
	)
	for isFirst := true; ; isFirst = false {
		backlog, err := c.db.ClickLog.Backlog(ctx, selection.From, selection.To)
		if err != nil {
			return sqldb.Home{}, 0, err
		}
		home, err := c.db.ClickLog.Home(ctx)
		if err != nil {
			return sqldb.Home{}, 0, err
		}
		isMoving := !home.IsClickHouse() || backlog.HasSegments
		if isFirst {
			awaitedSeq = backlog.LastSeq
			giveUpAt = c.giveUpTime(ctx, backlog, isMoving)
		}
		if !isMoving && backlog.DoneSeq >= awaitedSeq {
			return home, backlog.DoneSeq, nil
		}
		if time.Now().After(giveUpAt) {
			if err := c.client.Check(ctx); err != nil {
				return sqldb.Home{}, 0, err
			}
			return sqldb.Home{}, 0, ErrNotShipped
		}

		select {
		case c.wake <- struct{}{}:
		default:
		}
		if !timeutil.Sleep(ctx, backlogPollInterval) {
			return sqldb.Home{}, 0, ctx.Err()
		}
	}
}

// giveUpTime returns until when a query waits for a backlog. The longer that has waited already, the less likely it is
// to arrive in time. A move of the whole log counts from the start of this process.
func (c *ClickHouse) giveUpTime(ctx context.Context, backlog sqldb.Backlog, isMoving bool) time.Time {
	age := max(backlog.Age, 0)
	if isMoving {
		age = time.Since(c.createdAt)
	}
	wait := max(maxShippingDelay-age, 2*minShippingPause)
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	return time.Now().Add(wait)
}
