// Package ingest carries clicks from the redirect handler to the database:
//
//	Tracker: buffer -> a batch each second -> spool -> Sink
//	Recorder: a Sink that counts each batch once
//	Folder: recorded tallies -> hourly rows
//
// A click that has reached the spool counts exactly once.
package ingest

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/pace"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

const (
	sealInterval = time.Second
	// stopPatience is how long a stopping node goes on shipping. The rest waits
	// in the spool for the next start.
	stopPatience = 5 * time.Second
)

// Sink takes batches for good: the database, or a pipe that leads to it.
type Sink interface {
	// Deliver returns nil only once all batches are durable. It may be given a
	// batch that it has had before.
	Deliver(ctx context.Context, batches [][]byte) error
}

// Config is what a Tracker needs.
type Config struct {
	Installation sqldb.Installation
	Countries    Locator // may be nil
	Spool        *spool.Spool
	Sink         Sink
	Log          *slog.Logger
	Metrics      prometheus.Registerer
}

// Tracker takes clicks, and sees them to a Sink.
type Tracker struct {
	config  Config
	metrics *trackerMetrics
	buffer  *buffer
	backlog backlog

	// These belong to the goroutine that seals.
	sealer     *click.Batcher
	classifier *classifier
	spooling   *logutil.RetryLog
}

// New returns a Tracker, which holds its clicks in memory until Run.
func New(config Config) (*Tracker, error) {
	classifier, err := newClassifier(config.Installation.VisitorKey, config.Countries)
	return &Tracker{
		config:     config,
		metrics:    newTrackerMetrics(config.Metrics, config.Spool),
		buffer:     newBuffer(bufferBytes),
		sealer:     click.NewBatcher(config.Installation.ID),
		classifier: classifier,
		spooling:   logutil.NewRetryLog(config.Log, "spooling clicks"),
	}, err
}

// Add takes a visit, and keeps no reference to its strings. It never waits: if
// the buffer is full, it drops the click and counts the drop.
func (t *Tracker) Add(v *Visit) {
	if !t.buffer.add(v) {
		t.metrics.dropped.Inc()
	}
}

// Run seals and ships clicks until ctx ends, and then once more. End ctx only
// after the last call of Add.
func (t *Tracker) Run(ctx context.Context) error {
	sealed := make(chan struct{}, 1)
	var shipper sync.WaitGroup
	shipper.Go(func() { t.keepShipping(ctx, sealed) })

	ticker := time.NewTicker(sealInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-t.buffer.ripe:
			t.drain()
			continue
		case <-ticker.C:
		case <-ctx.Done():
		}
		t.seal()
		select {
		case sealed <- struct{}{}:
		default:
		}
	}
	t.seal()
	shipper.Wait()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
	defer cancel()
	t.finish(ctx)
	return nil
}

// drain is where addresses, user agents and referrers end: only their classes go on.
func (t *Tracker) drain() {
	pacer, visits := pace.New(), 0
	t.buffer.drain(func(v *Visit) {
		t.sealer.Add(t.classifier.classify(v))
		if visits++; visits%32 == 0 { // reading the clock costs a tenth of a visit
			pacer.Step()
		}
	})
}

// seal moves the buffer to the spool. What the spool refuses joins the backlog,
// as far as it fits.
func (t *Tracker) seal() {
	t.drain()
	t.backlog.add(t.sealer.Flush(time.Now(), pace.New().Step))
	t.spoolBacklog()
	t.drop(t.backlog.trim(maxBacklogBytes))
}

// spoolBacklog writes files no larger than a full batch. As one file, a backlog
// might not fit even an empty spool, and would be shipped in one transaction.
func (t *Tracker) spoolBacklog() {
	for pacer := pace.New(); ; pacer.Step() {
		batches := t.backlog.oldest(click.MaxBatchBytes)
		if len(batches) == 0 {
			return
		}
		err := t.config.Spool.Append(batches)
		t.spooling.Record(err)
		if err != nil {
			t.metrics.spoolErrors.Inc()
			return
		}
		t.backlog.remove(batches)
	}
}

// finish ships the backlog first, since only the spool outlives the process.
func (t *Tracker) finish(ctx context.Context) {
	if err := t.shipBacklog(ctx); err != nil {
		t.config.Log.Error("clicks are lost: they could be neither spooled nor shipped", "error", err)
		t.drop(t.backlog.trim(0))
	}
	if err := t.ship(ctx); err != nil {
		t.config.Log.Warn("clicks stay in the spool until the next start", "error", err)
	}
}

func (t *Tracker) drop(batches [][]byte) {
	for _, data := range batches {
		if batch, err := click.DecodeBatch(data); err == nil {
			t.metrics.dropped.Add(float64(batch.Clicks()))
		}
	}
}
