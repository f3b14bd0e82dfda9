package eventlog

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/lib/background"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// roundInterval is the pause between two rounds of work.
	roundInterval = time.Second
	// roundTimeout bounds one round. The next one goes on where it has stopped.
	roundTimeout = time.Minute
	// taskSlice is how long a task that has more to do goes on before the next task gets its turn.
	taskSlice = time.Second
)

// Config holds the settings of a Worker.
type Config struct {
	// Retention is how long single clicks are kept, or 0 if they are not.
	Retention time.Duration
	// MaxBytes bounds the clicks in the links' database.
	MaxBytes int64

	// ClickHouse is where the clicks are shipped to, or nil for the built-in log.
	ClickHouse *ClickHouse
	// Instance identifies this copy of the database, as sqldb.InstanceStore does. It matters only with ClickHouse.
	Instance string
	// IsShortLived is true for a command, whose lack of ClickHouse does not mean that the servers lack it too.
	IsShortLived bool

	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Worker maintains the click log. Any number of Workers may run against one database. One of them holds a lease and
// does the work.
type Worker struct {
	db       *sqldb.DB
	config   Config
	lease    lease
	metrics  *metrics
	retryLog *logutil.RetryLog
	unlogged unloggedSearch
	// feedPurge is the pass that is under way, or nil.
	feedPurge *sqldb.FeedPurge

	// These are nil without ClickHouse. They run beside the rounds, which keep the log within its size even while
	// ClickHouse hangs.
	shipper *shipper
	sweeper *sweeper
}

// NewWorker returns a Worker.
func NewWorker(db *sqldb.DB, config Config) *Worker {
	w := &Worker{
		db:       db,
		config:   config,
		lease:    newLease(db, "click_log"),
		metrics:  newMetrics(config.Metrics),
		retryLog: logutil.NewRetryLog(config.Log, "maintaining the click log"),
	}
	if config.ClickHouse != nil {
		w.shipper = newShipper(config)
		w.sweeper = &sweeper{worker: w, shipper: w.shipper}
	}
	return w
}

// Run works until ctx ends. Failures are logged and retried, so it always returns nil.
func (w *Worker) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	if w.shipper != nil {
		running.Go(func() { w.shipper.run(ctx) })
		running.Go(func() { w.sweeper.run(ctx) })
	}
	w.moveOutAtStart(ctx)

	defer w.lease.release(ctx)
	for pause := roundInterval; timeutil.Sleep(ctx, pause); {
		more, err := w.round(ctx, false)
		if ctx.Err() == nil {
			w.retryLog.Record(err)
		}
		pause = roundInterval
		if more && err == nil {
			pause = 0
		}
	}
	return nil
}

// Settle does all work that there is, including any that could wait, and returns when none is left. It is for tests
// and benchmarks, which have no running Worker.
func (w *Worker) Settle(ctx context.Context) error {
	if w.shipper == nil {
		return w.settleRounds(ctx)
	}
	defer w.shipper.lease.release(ctx)
	if err := w.shipper.shipAll(ctx); err != nil {
		return err
	}
	if err := w.settleRounds(ctx); err != nil {
		return err
	}
	// The first sweep deletes the clicks of tombstones, and the second the tombstones.
	const grace = 0
	if err := w.sweeper.sweep(ctx, grace); err != nil {
		return err
	}
	return w.sweeper.sweep(ctx, grace)
}

func (w *Worker) settleRounds(ctx context.Context) error {
	defer w.lease.release(ctx)
	for {
		more, err := w.round(ctx, true)
		if err != nil || !more {
			return err
		}
	}
}

// task is one kind of work on the log.
type task struct {
	isDue func(*logState) bool
	// step does a bounded part of the work.
	step func(context.Context, *logState) error
}

// logState is what a task knows of the log.
type logState struct {
	sqldb.ClickLogStatus
	feed sqldb.FeedStatus
	// expiredBefore is the time, in Unix seconds, before which clicks have passed their retention.
	expiredBefore int64
	// isEager is true if work is to be done even if it could wait.
	isEager bool

	home sqldb.Home
	// isBuiltIn is true if the clicks are to stay in the database, and not to be shipped by this or another process.
	isBuiltIn bool
	// isAbandoned is true if the log is in ClickHouse, and no process that has ClickHouse is running.
	isAbandoned bool
}

func (s *logState) hasCorrections() bool { return s.HasTombstones || s.HasMoves }

// tasks returns the Worker's tasks. Garbage is collected first, which leaves what a round replaces until the next
// round. Queries that were reading it can usually finish meanwhile.
func (w *Worker) tasks() []task {
	return []task{
		{isDue: func(s *logState) bool { return s.HasGarbage }, step: w.collectGarbage},
		{isDue: w.isTrimDue, step: w.trim},
		{isDue: w.isMoveOutDue, step: w.moveOut},
		{isDue: w.isCompactionDue, step: w.compact},
		{isDue: w.isFeedTrimDue, step: w.trimFeed},
		{isDue: func(s *logState) bool { return s.feed.PurgeSeq > 0 }, step: w.purgeFeed},
		{isDue: func(s *logState) bool { return s.isBuiltIn && s.hasCorrections() }, step: w.purge},
	}
}

// round gives each task a turn, and reports whether work is left that should not wait for the usual pause.
func (w *Worker) round(ctx context.Context, isEager bool) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	state, err := w.readState(ctx, isEager)
	if err != nil {
		return false, err
	}

	errs := []error{w.markUnlogged(ctx, state)}
	for _, t := range w.tasks() {
		if !t.isDue(state) {
			continue
		}
		held, err := w.lease.hold(ctx)
		if err != nil || !held {
			return false, errors.Join(append(errs, err)...)
		}
		err = background.Run(background.KeepUp, func() error { return t.step(ctx, state) })
		if !errors.Is(err, sqldb.ErrLogChanged) {
			errs = append(errs, err)
		}
		state, err = w.readState(ctx, isEager)
		if err != nil {
			return false, err
		}
		more = more || isEager
	}

	errs = append(errs, repeat(ctx, w.db.Shrink))
	hasFullSegment := state.isBuiltIn && state.PendingBytes >= w.segmentBytes()
	return more || w.isTrimDue(state) || hasFullSegment, errors.Join(errs...)
}

func (w *Worker) readState(ctx context.Context, isEager bool) (*logState, error) {
	status, err := w.db.ClickLog.Status(ctx)
	if err != nil {
		return nil, err
	}
	feed, err := w.db.ClickLog.FeedStatus(ctx)
	if err != nil {
		return nil, err
	}
	w.metrics.observe(status, feed)
	state := &logState{ClickLogStatus: status, feed: feed, isEager: isEager}
	state.expiredBefore, err = w.expiredBefore(ctx, status.Now)
	if err != nil {
		return nil, err
	}
	state.home, err = w.db.ClickLog.Home(ctx)
	if err != nil {
		return nil, err
	}
	state.isBuiltIn = w.shipper == nil && !state.home.IsClickHouse()
	state.isAbandoned, err = w.isAbandoned(ctx, state.home)
	return state, err
}

func (w *Worker) collectGarbage(ctx context.Context, _ *logState) error {
	return repeat(ctx, w.db.ClickLog.CollectGarbage)
}

// repeat calls step until it fails or has no more to do, or for at most taskSlice.
func repeat(ctx context.Context, step func(context.Context) (more bool, err error)) error {
	for end := time.Now().Add(taskSlice); ; {
		more, err := step(ctx)
		if err != nil || !more || time.Now().After(end) {
			return err
		}
	}
}
