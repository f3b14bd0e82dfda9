package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/pace"
)

// freeEntries is how much a scan reads before it waits for a turn. So a page
// that fills at once never queues behind long scans.
const freeEntries = 500

// The ways in which a scan runs out of time.
var (
	ErrScanTooLong = errs.Unavailable("there are too many links to go through in time; " +
		`narrow the list by tag, owner or domain, or run "atajo links list", which has no deadline`)
	ErrScansBusy = errs.Unavailable("other searches are keeping the server busy; try again in a moment")
)

// A scan reads any number of links in short statements. Between them it holds
// no connection and no snapshot, lets requests go first, and minds its deadline.
type scan struct {
	db      querier
	dialect *dialect
	pacer   *pace.Pacer
	turns   chan struct{}

	entries int // read so far
	hasTurn bool
	waited  time.Duration
}

// scanning gives do four fifths of the time that ctx has left, so that the caller
// can still say what happened.
func (s *engine) scanning(ctx context.Context, do func(context.Context, *scan) error) error {
	began := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*4/5)
		defer cancel()
	}
	sc := &scan{db: s.lists, dialect: &s.dialect, pacer: pace.NewLowPriority(), turns: s.scanTurns}
	defer func() {
		if sc.hasTurn {
			<-sc.turns
		}
	}()
	switch err := do(ctx, sc); {
	case err == nil || sc.entries < freeEntries || !errors.Is(ctx.Err(), context.DeadlineExceeded):
		return err
	case !sc.hasTurn || sc.waited > time.Since(began)/2:
		return ErrScansBusy
	default:
		return ErrScanTooLong
	}
}

// advance notes that so many more entries were read, and returns when the scan may go on.
func (sc *scan) advance(ctx context.Context, entries int) error {
	if sc.entries += entries; sc.entries >= freeEntries && !sc.hasTurn {
		began := time.Now()
		select {
		case sc.turns <- struct{}{}:
			sc.hasTurn, sc.waited = true, time.Since(began)
		case <-ctx.Done():
		}
	}
	sc.pacer.Step()
	return ctx.Err()
}

// walk visits the stretches of an index behind after, until visit has had enough.
// Each has sc.stride() entries, but the last, whose end is open, has fewer.
func (sc *scan) walk(ctx context.Context, ix index, after *Position, visit func(stretch) (enough bool, err error)) error {
	for {
		st := stretch{index: ix, after: after}
		w := st.where(sc.dialect)
		var last Position
		switch err := sc.db.QueryRowContext(ctx, fmt.Sprintf(`SELECT %[1]s, %[2]s FROM %[3]s WHERE %[4]s ORDER BY %[1]s DESC, %[2]s DESC LIMIT 1 OFFSET %[5]d`,
			ix.rank, ix.id, ix.table, w, sc.stride()-1), w.args...).Scan(&last.Rank, &last.ID); {
		case err == nil:
			st.last = &last
		case !errors.Is(err, sql.ErrNoRows):
			return err
		}
		if enough, err := visit(st); enough || err != nil || st.last == nil {
			return err
		}
		if err := sc.advance(ctx, sc.stride()); err != nil {
			return err
		}
		after = st.last
	}
}

func (sc *scan) stride() int {
	if sc.hasTurn {
		return sc.dialect.stride
	}
	return freeEntries
}
