package eventlog

import (
	"context"
	"time"
)

// Ship ships everything, and deletes nothing in ClickHouse.
func (w *Worker) Ship(ctx context.Context) error {
	defer w.shipper.lease.release(ctx)
	return w.shipper.shipAll(ctx)
}

// Sweep does one sweep, as if tombstones had the given grace. It first does the rounds that run beside the sweeper,
// since a tombstone also waits for the feed to be purged.
func (w *Worker) Sweep(ctx context.Context, grace time.Duration) error {
	if err := w.settleRounds(ctx); err != nil {
		return err
	}
	return w.sweeper.sweep(ctx, grace)
}
