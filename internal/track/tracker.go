// Package track carries clicks from the redirect handler to the database:
//
//	Tracker: buffer -> a batch each second -> spool -> Sink
//	Recorder: a Sink that counts each batch once
//	Folder: recorded tallies -> hourly rows
//
// A click that has reached the spool counts exactly once.
package track

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/click"
	"atajo/internal/spool"
)

const (
	sealInterval = time.Second
	// maxHeldBytes bounds the batches that wait in memory while the spool is full.
	maxHeldBytes = 32 << 20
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
	Installation string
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

	// These belong to the goroutine that seals.
	sealer   *click.Sealer
	drained  []click.Click
	held     [][]byte
	spooling trouble
}

// New returns a Tracker, which holds its clicks in memory until Run.
func New(config Config) *Tracker {
	return &Tracker{
		config:   config,
		metrics:  newTrackerMetrics(config.Metrics, config.Spool),
		buffer:   newBuffer(bufferClicks),
		sealer:   click.NewSealer(config.Installation),
		spooling: trouble{log: config.Log, task: "spooling clicks"},
	}
}

// Add takes a click. It never waits: if the buffer is full, it drops the click
// and counts the drop.
func (t *Tracker) Add(c click.Click) {
	if !t.buffer.add(c) {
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
		case <-ticker.C:
			t.seal()
		case <-ctx.Done():
		}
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

// seal moves the buffer to the spool. What the spool refuses is held for the
// next try, as far as it fits.
func (t *Tracker) seal() {
	t.drained = t.buffer.drain(t.drained[:0])
	t.held = append(t.held, t.sealer.Seal(t.drained, time.Now())...)
	clear(t.drained)
	if len(t.held) == 0 {
		return
	}

	t.spooling.note(t.spoolHeld())
	n := fitting(t.held, maxHeldBytes)
	t.drop(t.held[n:])
	t.held = slices.Delete(t.held, n, len(t.held))
}

// spoolHeld writes files no larger than a full batch. As one file, a backlog
// might not fit even an empty spool, and would be shipped in one transaction.
func (t *Tracker) spoolHeld() error {
	for len(t.held) > 0 {
		n := max(1, fitting(t.held, click.MaxBatchBytes))
		if err := t.config.Spool.Append(t.held[:n]); err != nil {
			return err
		}
		t.held = slices.Delete(t.held, 0, n)
	}
	return nil
}

// fitting returns how many of the first batches fit in the given bytes.
func fitting(batches [][]byte, bytes int) int {
	for i, batch := range batches {
		if bytes -= len(batch); bytes < 0 {
			return i
		}
	}
	return len(batches)
}

func (t *Tracker) finish(ctx context.Context) {
	if len(t.held) > 0 {
		if err := t.config.Sink.Deliver(ctx, t.held); err != nil {
			t.config.Log.Error("clicks are lost: they could be neither spooled nor shipped", "error", err)
			t.drop(t.held)
		}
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
