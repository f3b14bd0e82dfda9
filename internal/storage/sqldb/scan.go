package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/background"
	"atajo/internal/lib/ratelimit"
)

// firstChunkSize is how many index entries a scan may read before it needs a slot. A page that fills early
// therefore never queues behind long scans.
const firstChunkSize = 500

// offsetScanTimeout is how long a query that cannot be cut into chunks may hold a slot.
const offsetScanTimeout = 5 * time.Second

// The errors of a scan that runs out of time.
var (
	ErrScanTooLong = errs.WithCode(errs.CodeQueryTooBroad,
		errs.Unavailable("there are too many links to go through in time; "+
			`narrow the list by tag, owner or domain, or run "atajo links list", which has no deadline`))
	ErrScansBusy = errs.Unavailable("other searches are keeping the server busy; try again in a moment")
)

// scan is a read that may go through any number of links: a search, a count, or a list in an order that no index
// has. A node has only a few slots for scans, which leaves the other cores and connections to other requests. With a
// slot, a scan runs at a lower priority than requests.
//
// Where it can, a scan reads an index in chunks of one short statement each. Between two chunks it holds no
// connection and no snapshot, and checks its deadline.
type scan struct {
	db        querier
	dialect   *dialect
	slots     chan struct{} // holds a value for each slot that is taken
	userScans *ratelimit.Slots

	entriesRead int
	hasSlot     bool
	user        string        // whose slot of userScans the scan holds, if any
	slotWait    time.Duration // how long the scan waited for its slot
}

func (e *engine) newScan(db querier) *scan {
	return &scan{db: db, dialect: &e.dialect, slots: e.scanSlots, userScans: e.userScans}
}

// runScan runs a scan that reads in chunks. It allows the scan four fifths of the time that ctx has left, so that
// the request can still be answered with ErrScanTooLong or ErrScansBusy.
func (e *engine) runScan(ctx context.Context, read func(context.Context, *scan) error) error {
	start := time.Now()
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*4/5)
		defer cancel()
	}
	sc := e.newScan(e.lists)
	defer sc.releaseSlot()

	err := read(ctx, sc)
	timedOut := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if !timedOut || sc.entriesRead < firstChunkSize {
		return err
	}
	if !sc.hasSlot || sc.slotWait > time.Since(start)/2 {
		return ErrScansBusy
	}
	return ErrScanTooLong
}

// runOffsetScan runs a scan whose statements cannot be cut into chunks, such as a sort by title with an offset.
// It waits for a slot first, and then allows the scan offsetScanTimeout.
func (e *engine) runOffsetScan(ctx context.Context, read func(context.Context, *scan) error) error {
	busy := errs.Unavailable("other lists and counts are keeping the server busy; try again in a moment")
	sc := e.newScan(e.reads)
	defer sc.releaseSlot()
	if err := sc.acquireSlot(ctx); err != nil {
		return busy
	}

	deadline := time.Now().Add(offsetScanTimeout)
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := background.Run(background.CanWait, func() error { return read(limited, sc) })
	switch {
	case err == nil:
		return nil
	case !time.Now().Before(deadline):
		tooLong := errs.Unavailable("the database could not go through these links in %s; "+
			"narrow the request, or use /api/links, which pages through any number", offsetScanTimeout)
		return fmt.Errorf("%w: %w", tooLong, err)
	case ctx.Err() != nil: // the request spent most of its time waiting for the slot
		return fmt.Errorf("%w: %w", busy, err)
	default:
		return err
	}
}

func newUserScans() *ratelimit.Slots { return ratelimit.NewSlots(1, math.MaxInt) }

type scanUserKey struct{}

// WithScanUser returns a context whose scans are run for a user. Users take turns at the slots for scans, so the many
// searches of one do not keep the others waiting.
func WithScanUser(ctx context.Context, userID int64) context.Context {
	return context.WithValue(ctx, scanUserKey{}, strconv.FormatInt(userID, 10))
}

func (sc *scan) acquireSlot(ctx context.Context) error {
	start := time.Now()
	if user, ok := ctx.Value(scanUserKey{}).(string); ok {
		if !sc.userScans.Acquire(ctx, user) {
			return ctx.Err()
		}
		sc.user = user
	}
	select {
	case sc.slots <- struct{}{}:
		sc.hasSlot = true
		sc.slotWait = time.Since(start)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (sc *scan) releaseSlot() {
	if sc.hasSlot {
		<-sc.slots
	}
	if sc.user != "" {
		sc.userScans.Release(sc.user)
	}
}

// chunkSize returns the number of index entries in the next chunk.
func (sc *scan) chunkSize() int {
	if sc.hasSlot {
		return sc.dialect.chunkSize
	}
	return firstChunkSize
}

// advance records that more entries were read, and returns when the scan may go on.
func (sc *scan) advance(ctx context.Context, entries int) error {
	sc.entriesRead += entries
	if sc.entriesRead >= firstChunkSize && !sc.hasSlot {
		if err := sc.acquireSlot(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// eachChunk visits the chunks of an index range that follow a position, until visit is done. The final chunk has
// an open end. Unless the range has a search, all others have chunkSize entries.
func (sc *scan) eachChunk(
	ctx context.Context, index indexRange, after *Position, visit func(chunk) (done bool, err error),
) error {
	nextChunk := sc.nextChunk
	if searcher := sc.newSearcher(index.search); searcher != nil {
		nextChunk = searcher.nextChunk
	}
	readChunk := func() (done bool, err error) {
		c, err := nextChunk(ctx, index, after)
		if err != nil {
			return true, err
		}
		done, err = visit(c)
		if err != nil || done || c.last == nil {
			return true, err
		}
		after = c.last
		return false, sc.advance(ctx, c.cost)
	}

	for !sc.hasSlot {
		if done, err := readChunk(); done || err != nil {
			return err
		}
	}
	return background.Run(background.CanWait, func() error {
		for {
			if done, err := readChunk(); done || err != nil {
				return err
			}
		}
	})
}

// nextChunk finds where the chunk that follows a position ends. It reads only the index.
func (sc *scan) nextChunk(ctx context.Context, index indexRange, after *Position) (chunk, error) {
	c := chunk{indexRange: index, after: after, cost: sc.chunkSize()}
	w := c.where(sc.dialect)
	query := fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d`,
		index.rank, index.id, index.table, w, index.direction.orderBy(index.rank, index.id), sc.chunkSize()-1)

	var last Position
	err := sc.db.QueryRowContext(ctx, query, w.args...).Scan(&last.Rank, &last.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return c, nil
	}
	c.last = &last
	return c, err
}

// countEntries returns the number of entries in an index range.
func (sc *scan) countEntries(ctx context.Context, index indexRange) (int, error) {
	total := 0
	err := sc.eachChunk(ctx, index, nil, func(c chunk) (bool, error) {
		if c.last != nil {
			total += sc.chunkSize()
			return false, nil
		}
		w := c.where(sc.dialect)
		query := `SELECT COUNT(*) FROM ` + index.table + ` WHERE ` + w.String()
		rest, err := scanValue[int](sc.db.QueryRowContext(ctx, query, w.args...))
		if err != nil {
			return true, err
		}
		total += rest
		return true, sc.advance(ctx, rest)
	})
	return total, err
}

// readYieldingIfBusy calls read with a connection of a pool. While redirects keep the server busy, it does so at the
// priority of a scan.
func (e *engine) readYieldingIfBusy(ctx context.Context, pool *sql.DB, read func(querier) error) error {
	if !e.busy.Load() {
		return read(pool)
	}
	// The connection comes first, since that bounds the threads.
	conn, err := pool.Conn(ctx)
	if err != nil {
		return wrap("connect", err)
	}
	defer conn.Close()
	return background.Run(background.CanWait, func() error { return read(conn) })
}
