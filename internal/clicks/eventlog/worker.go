package eventlog

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/lib/background"
	"atajo/internal/lib/logutil"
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
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Worker maintains the click log. Any number of Workers may run against one database. One of them holds a lease and
// does the work.
type Worker struct {
	db       *sqldb.DB
	config   Config
	lease    lease
	metrics  *metrics
	retryLog *logutil.RetryLog
}

// NewWorker returns a Worker.
func NewWorker(db *sqldb.DB, config Config) *Worker {
	return &Worker{
		db:       db,
		config:   config,
		lease:    newLease(db, "click_log"),
		metrics:  newMetrics(config.Metrics),
		retryLog: logutil.NewRetryLog(config.Log, "maintaining the click log"),
	}
}

// Run works until ctx ends. Failures are logged and retried, so it always returns nil.
func (w *Worker) Run(ctx context.Context) error {
	defer w.lease.release(ctx)
	for pause := roundInterval; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		more, err := w.round(ctx, false)
		if ctx.Err() == nil {
			w.retryLog.Record(err)
		}
		pause = roundInterval
		if more && err == nil {
			pause = 0
		}
	}
}

// Settle does all work that there is, including any that could wait, and returns when none is left. It is for tests
// and benchmarks, which have no running Worker.
func (w *Worker) Settle(ctx context.Context) error {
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
	// expiredBefore is the time, in Unix seconds, before which clicks have passed their retention.
	expiredBefore int64
	// isEager is true if work is to be done even if it could wait.
	isEager bool
}

// tasks returns the Worker's tasks. Garbage is collected first, which leaves what a round replaces until the next round.
// Queries that were reading it can usually finish meanwhile.
func (w *Worker) tasks() []task {
	return []task{
		{isDue: func(s *logState) bool { return s.HasGarbage }, step: w.collectGarbage},
		{isDue: w.isTrimDue, step: w.trim},
		{isDue: w.isCompactionDue, step: w.compact},
		{isDue: func(s *logState) bool { return s.HasTombstones }, step: w.purge},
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

	var errs []error
	for _, t := range w.tasks() {
		if !t.isDue(state) {
			continue
		}
		held, err := w.lease.hold(ctx)
		if err != nil || !held {
			return false, err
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
	return more || w.isTrimDue(state) || state.PendingBytes >= w.segmentBytes(), errors.Join(errs...)
}

func (w *Worker) readState(ctx context.Context, isEager bool) (*logState, error) {
	status, err := w.db.ClickLog.Status(ctx)
	if err != nil {
		return nil, err
	}
	w.metrics.observe(status)
	expiredBefore, err := w.expiredBefore(ctx, status.Now)
	return &logState{ClickLogStatus: status, expiredBefore: expiredBefore, isEager: isEager}, err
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
