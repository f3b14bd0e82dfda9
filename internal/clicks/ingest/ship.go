package ingest

import (
	"context"
	"errors"
	"time"

	"atajo/internal/lib/logutil"
)

const (
	// maxDeliveryBytes limits one call of Sink.Deliver, and therefore one database transaction.
	maxDeliveryBytes = 2 << 20
	deliveryTimeout  = 15 * time.Second
)

// shipLoop delivers the spool and the backlog to the sink until ctx ends. It does so at the start, for what an
// earlier process left in the spool, and again after each signal on flushed.
func (t *Tracker) shipLoop(ctx context.Context, flushed <-chan struct{}) {
	retryLog := logutil.NewRetryLog(t.config.Log, "shipping clicks")
	for {
		// The backlog is shipped even if the spool fails, so that clicks still count while the disk is broken.
		spoolErr := t.shipSpool(ctx)
		backlogErr := t.shipBacklog(ctx)
		if ctx.Err() == nil {
			retryLog.Record(errors.Join(spoolErr, backlogErr))
		}

		select {
		case <-flushed:
		case <-ctx.Done():
			return
		}
	}
}

// shipSpool delivers the spool's files until none is left. A file is deleted only after the sink has accepted it,
// so after a crash between the two steps it is delivered again.
func (t *Tracker) shipSpool(ctx context.Context) error {
	for {
		oldest, err := t.config.Spool.Oldest(maxDeliveryBytes)
		if err != nil {
			return err
		}
		if oldest.Empty() {
			return nil
		}
		if err := t.deliver(ctx, oldest.Records); err != nil {
			return err
		}
		if oldest.Damaged > 0 {
			t.config.Log.Warn("spool files were damaged; their intact batches are counted", "files", oldest.Damaged)
			t.metrics.damagedFiles.Add(float64(oldest.Damaged))
		}
		if err := t.config.Spool.Remove(oldest); err != nil {
			return err
		}
	}
}

// shipBacklog delivers the batches that the spool has rejected straight from memory, until none is left.
func (t *Tracker) shipBacklog(ctx context.Context) error {
	for {
		batches := t.backlog.oldest(maxDeliveryBytes)
		if len(batches) == 0 {
			return nil
		}
		if err := t.deliver(ctx, batches); err != nil {
			return err
		}
		t.backlog.remove(batches)
	}
}

// shipAtShutdown makes a last attempt to deliver everything. The backlog goes first, because it is lost when the
// process exits, whereas the spool is not.
func (t *Tracker) shipAtShutdown(ctx context.Context) {
	if err := t.shipBacklog(ctx); err != nil {
		t.config.Log.Error("clicks are lost: they could be neither spooled nor shipped", "error", err)
		t.countDropped(t.backlog.trim(0))
	}
	if err := t.shipSpool(ctx); err != nil {
		t.config.Log.Warn("clicks stay in the spool until the next start", "error", err)
	}
}

func (t *Tracker) deliver(ctx context.Context, batches [][]byte) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return t.config.Sink.Deliver(ctx, batches)
}
