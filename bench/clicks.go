//go:build linux

package main

import (
	"context"
	"errors"
	"time"
)

// clickPatience is how long stored clicks may take to catch up with redirects.
const clickPatience = 15 * time.Second

// The series of /metrics that follow a click.
const (
	servedSeries   = `atajo_redirects_total{status="302"}`
	droppedSeries  = "atajo_clicks_dropped_total"
	recordedSeries = "atajo_clicks_recorded_total"
)

// A clickAudit sets the clicks that Atajo has stored against two independent
// counts of its redirects.
type clickAudit struct {
	stored    int64
	dropped   int64
	served    int64 // by the server's own count
	answered  int64 // by the clients' count
	abandoned int64 // the most that the clients can have missed
}

// auditClicks returns once the clicks of running nodes, which share a database,
// are stored or patience runs out. It leaves out those of an earlier audit.
func auditClicks(ctx context.Context, earlier clickAudit, nodes ...*atajo) (clickAudit, error) {
	for deadline := time.Now().Add(clickPatience); ; time.Sleep(500 * time.Millisecond) {
		now, err := countClicks(ctx, nodes...)
		audit := now.since(earlier)
		if err != nil || audit.stored+audit.dropped >= audit.served || time.Now().After(deadline) {
			return audit, err
		}
	}
}

// auditFrozen is auditClicks for a server that is frozen, and is left so.
func auditFrozen(ctx context.Context, earlier clickAudit, a *atajo) (clickAudit, error) {
	if err := a.thaw(); err != nil {
		return clickAudit{}, err
	}
	audit, err := auditClicks(ctx, earlier, a)
	return audit, errors.Join(err, a.freeze())
}

// countClicks is an audit that does not wait.
func countClicks(ctx context.Context, nodes ...*atajo) (audit clickAudit, err error) {
	if _, audit.stored, err = nodes[0].stored(ctx); err != nil {
		return audit, err
	}
	for _, a := range nodes {
		var served, dropped float64
		if err := a.metrics(ctx, map[string]*float64{servedSeries: &served, droppedSeries: &dropped}); err != nil {
			return audit, err
		}
		a.client.CloseIdleConnections()
		audit.served += int64(served)
		audit.dropped += int64(dropped)
		audit.answered += a.answered
		audit.abandoned += a.abandoned
	}
	return audit, nil
}

func (c clickAudit) since(earlier clickAudit) clickAudit {
	return clickAudit{
		stored:    c.stored - earlier.stored,
		dropped:   c.dropped - earlier.dropped,
		served:    c.served - earlier.served,
		answered:  c.answered - earlier.answered,
		abandoned: c.abandoned - earlier.abandoned,
	}
}

// plus is the inverse of since.
func (c clickAudit) plus(more clickAudit) clickAudit { return c.since(clickAudit{}.since(more)) }

func (c clickAudit) report(out *report) {
	out.between("clicks stored, by the clients' count", c.stored, c.answered, c.answered+c.abandoned)
	out.exactly("clicks stored, by the server's 302s", c.stored, c.served)
	out.exactly("clicks dropped", c.dropped, 0)
}
