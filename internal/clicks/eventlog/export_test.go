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

// Sweep does one sweep, as if tombstones had the given grace.
func (w *Worker) Sweep(ctx context.Context, grace time.Duration) error {
	return w.sweeper.sweep(ctx, grace)
}
