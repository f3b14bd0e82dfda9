//go:build linux

package main

import (
	"context"
	"time"
)

// clickPatience is how long stored clicks may take to catch up with redirects.
const clickPatience = 15 * time.Second

// A clickAudit sets the clicks that Atajo has stored since it started against
// two independent counts of its redirects.
type clickAudit struct {
	stored    int64
	dropped   int64
	served    int64 // by the server's own count
	answered  int64 // by the clients' count
	abandoned int64 // the most that the clients can have missed
}

// auditClicks thaws Atajo until its clicks are stored or patience runs out.
func auditClicks(ctx context.Context, a *atajo) (audit clickAudit, err error) {
	defer a.client.CloseIdleConnections()
	if err := a.thaw(); err != nil {
		return audit, err
	}
	audit.answered, audit.abandoned = a.answered, a.abandoned

	for deadline := time.Now().Add(clickPatience); ; time.Sleep(500 * time.Millisecond) {
		if _, audit.stored, err = a.stored(ctx); err != nil {
			return audit, err
		}
		if audit.served, err = a.counter(ctx, `atajo_redirects_total{status="302"}`); err != nil {
			return audit, err
		}
		if audit.dropped, err = a.counter(ctx, "atajo_clicks_dropped_total"); err != nil {
			return audit, err
		}
		if audit.stored+audit.dropped >= audit.served || time.Now().After(deadline) {
			return audit, a.freeze()
		}
	}
}

func (c clickAudit) report(out *report) {
	out.between("clicks stored, by the clients' count", c.stored, c.answered, c.answered+c.abandoned)
	out.exactly("clicks stored, by the server's 302s", c.stored, c.served)
	out.exactly("clicks dropped", c.dropped, 0)
}
