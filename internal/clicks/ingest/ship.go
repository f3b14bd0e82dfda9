package ingest

import (
	"context"
	"errors"
	"time"

	"atajo/internal/lib/logutil"
)

const (
	// parcelBytes bounds one delivery, and so one transaction.
	parcelBytes  = 2 << 20
	shipPatience = 15 * time.Second
)

// keepShipping empties the spool and the backlog at once, and again at each signal.
func (t *Tracker) keepShipping(ctx context.Context, sealed <-chan struct{}) {
	shipping := logutil.NewRetryLog(t.config.Log, "shipping clicks")
	for {
		spoolErr := t.ship(ctx)
		err := errors.Join(spoolErr, t.shipBacklog(ctx)) // also when the disk has failed
		if ctx.Err() == nil {
			shipping.Record(err)
		}
		select {
		case <-sealed:
		case <-ctx.Done():
			return
		}
	}
}

// ship empties the spool. A file goes only once the sink has taken it, so a
// crash in between delivers it again.
func (t *Tracker) ship(ctx context.Context) error {
	for {
		parcel, err := t.config.Spool.Oldest(parcelBytes)
		if err != nil || parcel.Empty() {
			return err
		}
		if err := t.deliver(ctx, parcel.Records); err != nil {
			return err
		}
		if parcel.Damaged > 0 {
			t.config.Log.Warn("spool files were damaged; their intact batches are counted", "files", parcel.Damaged)
			t.metrics.torn.Add(float64(parcel.Damaged))
		}
		if err := t.config.Spool.Remove(parcel); err != nil {
			return err
		}
	}
}

// shipBacklog sends what the spool has refused straight to the sink.
func (t *Tracker) shipBacklog(ctx context.Context) error {
	for {
		batches := t.backlog.oldest(parcelBytes)
		if len(batches) == 0 {
			return nil
		}
		if err := t.deliver(ctx, batches); err != nil {
			return err
		}
		t.backlog.remove(batches)
	}
}

func (t *Tracker) deliver(ctx context.Context, batches [][]byte) error {
	ctx, cancel := context.WithTimeout(ctx, shipPatience)
	defer cancel()
	return t.config.Sink.Deliver(ctx, batches)
}
