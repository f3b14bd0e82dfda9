package webhooks

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/webhook"
	"atajo/internal/storage/sqldb"
)

func (d *dispatcher) renewLeases(ctx context.Context) error {
	now := time.Now()
	if len(d.leases) > 0 {
		if now.Sub(d.renewedAt) < leaseRenewal {
			return nil
		}
		leases, err := d.db.Leases.RenewAll(ctx, d.holder, leaseDuration)
		if err != nil {
			return err
		}
		d.leases = leases
	}
	d.renewedAt = now
	d.expiry.Reset(leaseTrust - time.Since(now))
	return nil
}

// adjustLeases acquires the free leases of the wanted webhooks, and releases all others. It removes from wanted those
// that other processes serve.
func (d *dispatcher) adjustLeases(ctx context.Context, wanted map[int64]*webhook.Webhook) error {
	missing := map[string]int64{}
	for id := range wanted {
		missing[sqldb.WebhookLease(id)] = id
	}
	for i, name := range slices.Backward(d.leases) {
		if _, isWanted := missing[name]; isWanted {
			delete(missing, name)
			continue
		}
		if err := d.db.Leases.Release(ctx, name, d.holder); err != nil {
			return err
		}
		d.leases = slices.Delete(d.leases, i, i+1)
	}
	if len(missing) == 0 {
		return nil
	}

	taken, err := d.db.Leases.ListHeld(ctx, sqldb.WebhookLeasePrefix, leaseDuration)
	if err != nil {
		return err
	}
	for _, name := range taken {
		delete(wanted, missing[name])
		delete(missing, name)
	}
	for name, id := range missing {
		isHeld, err := d.db.Leases.Acquire(ctx, name, d.holder, leaseDuration)
		switch {
		case err != nil:
			return err
		case isHeld:
			d.leases = append(d.leases, name)
		default:
			delete(wanted, id)
		}
	}
	return nil
}
