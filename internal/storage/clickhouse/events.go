package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"atajo/internal/core/click"
)

const (
	// exportPageClicks is the size of the pages of an export.
	exportPageClicks = 4096
	// maxSortedClicks is how many clicks an export has ClickHouse sort at once, unless a single day has more.
	maxSortedClicks = 1_000_000
)

// List returns at most limit clicks of a scope that precede the given one, the newest first.
//
// The table is not sorted by time, so finding the newest clicks of a range means reading all of it. List therefore goes
// back in ever longer steps, and stops once the page is full.
func (t *Table) List(ctx context.Context, scope Scope, before click.EventID, limit int) ([]*click.Event, error) {
	if scope.isEmpty() {
		return nil, nil
	}
	r, err := t.newReader(&scope)
	if err != nil {
		return nil, err
	}
	var page []*click.Event
	keep := func(e *click.Event) error {
		page = append(page, e)
		return nil
	}

	end := min(scope.To, before.Unix(), time.Now().Unix())
	for _, start := range []int64{end - click.QuarterSeconds, end - click.DaySeconds, end - 8*click.DaySeconds, 0} {
		first := toMicros(start)
		err := r.readEvents(ctx, first, before, fmt.Sprintf(" LIMIT %d", limit-len(page)), keep)
		if err != nil {
			return nil, err
		}
		if len(page) >= limit || start <= scope.From {
			break
		}
		before = click.EventID{Micros: first}
	}
	return page, nil
}

// Export passes all clicks of a scope to visit in pages, the newest first. It streams a day or more with each
// statement, so it reads each click only once.
func (t *Table) Export(ctx context.Context, scope Scope, visit func(page []*click.Event) error) error {
	if scope.isEmpty() {
		return nil
	}
	r, err := t.newReader(&scope)
	if err != nil {
		return err
	}
	starts, err := r.planExport(ctx)
	if err != nil {
		return err
	}

	var page []*click.Event
	before := click.AfterAllEvents()
	add := func(e *click.Event) error {
		before = e.ID
		page = append(page, e)
		if len(page) < exportPageClicks {
			return nil
		}
		full := page
		page = nil
		return visit(full)
	}
	for len(starts) > 0 {
		resumedAt := before
		err := r.readEvents(ctx, starts[0], before, "", add)
		// ClickHouse drops a connection that is not read for a while, as happens when visit waits for a slow client.
		if errors.Is(err, errCutShort) && before != resumedAt {
			continue
		}
		if err != nil {
			return err
		}
		before = click.EventID{Micros: starts[0]}
		starts = starts[1:]
	}
	if len(page) == 0 {
		return nil
	}
	return visit(page)
}

// planExport cuts the scope into runs of whole days, and returns their starts in Unix microseconds, the latest first.
func (r *reader) planExport(ctx context.Context) ([]int64, error) {
	var starts []int64
	var runClicks int64
	sql := "SELECT " + dayColumn + " AS day, count()" + r.from() + " GROUP BY day ORDER BY day DESC"
	err := r.table.client.query(ctx, r.statement(sql), func(row *row) error {
		start := row.int() * microsPerDay
		clicks := row.int()
		if len(starts) == 0 || runClicks+clicks > maxSortedClicks {
			starts = append(starts, 0)
			runClicks = 0
		}
		starts[len(starts)-1] = start
		runClicks += clicks
		return row.end()
	})
	return starts, err
}

// readEvents passes to visit the clicks from a time in Unix microseconds that precede the given click, the newest
// first.
func (r *reader) readEvents(
	ctx context.Context, first int64, before click.EventID, limitClause string, visit func(*click.Event) error,
) error {
	window := fmt.Sprintf("micros >= %d AND micros <= %d AND (micros < %[2]d OR nonce < %d)",
		first, before.Micros, before.Nonce)
	sql := "SELECT " + eventColumns() + r.from(window) + " ORDER BY micros DESC, nonce DESC" + limitClause
	return r.table.client.query(ctx, r.statement(sql), func(row *row) error {
		e := readEvent(row)
		if err := row.end(); err != nil {
			return err
		}
		return visit(e)
	})
}

func readEvent(r *row) *click.Event {
	e := new(click.Event)
	e.ID.Micros = r.int()
	e.ID.Nonce = uint64(r.int())
	e.Link = r.int()
	e.Owner = r.int()
	e.Domain = r.int()
	e.Target = click.TargetID(r.int())
	e.Visitor = click.VisitorHash(r.int())
	for _, c := range nameColumns {
		e.Names[c.dimension] = r.text()
	}
	return e
}
