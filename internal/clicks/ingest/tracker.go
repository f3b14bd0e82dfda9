package ingest

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/background"
	"atajo/internal/lib/logutil"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// shutdownTimeout is how long a stopping node keeps shipping. What is left stays in the spool until the next start.
const shutdownTimeout = 5 * time.Second

// Sink is the durable destination of encoded click batches: the database, or a queue that leads to it.
type Sink interface {
	// Deliver returns nil only once all the batches are durable. It must tolerate a batch that it has already
	// received.
	Deliver(ctx context.Context, batches [][]byte) error
}

// sizeLimitedSink is a Sink that must split large batches. A Tracker saves it that work by closing smaller ones.
type sizeLimitedSink interface {
	// MaxBatchBytes may be called during Deliver.
	MaxBatchBytes() int
}

// Config holds the dependencies of a Tracker.
type Config struct {
	Installation sqldb.Installation
	Countries    Locator // may be nil
	Spool        *spool.Spool
	Sink         Sink
	// SumsOnly leaves the single clicks out of batches.
	SumsOnly bool
	// SetBusy is told at each flush whether visits take a good part of a core. It may be nil.
	SetBusy func(bool)
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Tracker collects visits from request handlers, and delivers them to a Sink as batches of clicks.
type Tracker struct {
	config  Config
	metrics *trackerMetrics
	buffer  *buffer
	backlog backlog

	// Only the flushing goroutine uses these fields, except for the classifier's parser of user agents.
	batcher       *click.Batcher
	visits        int // since the last flush
	classifier    *classifier
	spoolRetryLog *logutil.RetryLog
}

// New returns a Tracker. It accepts visits at once, and holds them in memory until Run is called.
func New(config Config) (*Tracker, error) {
	classifier, err := newClassifier(config.Installation.VisitorKey, config.Countries)
	if err != nil {
		return nil, err
	}
	batcher := click.NewBatcher(config.Installation.ID)
	if config.SumsOnly {
		batcher.OmitBlocks()
	}
	return &Tracker{
		config:        config,
		metrics:       newTrackerMetrics(config.Metrics, config.Spool),
		buffer:        newBuffer(maxFullPages),
		batcher:       batcher,
		classifier:    classifier,
		spoolRetryLog: logutil.NewRetryLog(config.Log, "spooling clicks"),
	}, nil
}

// Add queues a visit. It copies the headers, so the caller may reuse their memory afterwards.
//
// Add is safe for concurrent use, and never waits for room: if the buffer is full, it drops the visit and counts
// the drop in a metric.
func (t *Tracker) Add(v *Visit) {
	if !t.buffer.add(v) {
		t.metrics.droppedClicks.Inc()
	}
}

// Buffered returns about how many visits wait to be classified.
func (t *Tracker) Buffered() int { return len(t.buffer.full) * pageVisits }

// ClassifyAgent returns what a visit with the given user agent counts as. It is safe for concurrent use.
func (t *Tracker) ClassifyAgent(userAgent string) visitor.Agent {
	return t.classifier.agents.Classify(userAgent)
}

// Run flushes and ships clicks until ctx ends, and then does both once more. Cancel ctx only after the last call
// of Add, or that visit may be lost. Failures are logged and retried, so Run always returns nil.
func (t *Tracker) Run(ctx context.Context) error {
	flushed := make(chan struct{}, 1)
	var shipper sync.WaitGroup
	shipper.Go(func() { t.shipLoop(ctx, flushed) })

	_ = background.Run(background.KeepUp, func() error {
		t.flushLoop(ctx, flushed)
		return nil
	})
	t.flush()
	shipper.Wait()

	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	t.shipAtShutdown(shutdownCtx)
	return nil
}
