//go:build linux

package harness

import (
	"context"
	"errors"
	"time"
)

const (
	// auditTimeout is how long the stored clicks may take to catch up with the redirects.
	auditTimeout      = 15 * time.Second
	auditPollInterval = 500 * time.Millisecond
)

// ClickAudit compares the clicks that Atajo has stored with two independent counts of its redirects: the server's own
// and the clients'.
type ClickAudit struct {
	// Stored is the sum of the click totals of all links.
	Stored int64
	// Dropped is the number of clicks that the servers report having dropped.
	Dropped int64
	// Served is the number of redirects by the servers' metrics.
	Served int64
	// Answered is the number of redirects that the clients received.
	Answered int64
	// Abandoned is the most redirects that the clients can have missed.
	Abandoned int64
}

// CountClicks returns the current counts of running servers that share a database. It does not wait for their clicks
// to be stored.
func CountClicks(ctx context.Context, servers ...*Atajo) (ClickAudit, error) {
	_, stored, err := servers[0].CountStored(ctx)
	if err != nil {
		return ClickAudit{}, err
	}
	audit := ClickAudit{Stored: stored}
	for _, a := range servers {
		metrics, err := a.ReadMetrics(ctx, MetricRedirects, MetricClicksDropped)
		if err != nil {
			return ClickAudit{}, err
		}
		a.Client.CloseIdleConnections()
		audit.Served += int64(metrics[MetricRedirects])
		audit.Dropped += int64(metrics[MetricClicksDropped])
		audit.Answered += a.Answered
		audit.Abandoned += a.Abandoned
	}
	return audit, nil
}

// AuditClicks waits until every redirect of the running servers, which share a database, is stored or dropped. It
// returns their counts minus those in earlier. If the wait times out, it returns the counts as they stand and no error,
// so that the shortfall shows as a missed target.
func AuditClicks(ctx context.Context, earlier ClickAudit, servers ...*Atajo) (ClickAudit, error) {
	deadline := time.Now().Add(auditTimeout)
	for {
		current, err := CountClicks(ctx, servers...)
		if err != nil {
			return ClickAudit{}, err
		}
		audit := current.minus(earlier)
		if audit.Stored+audit.Dropped >= audit.Served || time.Now().After(deadline) {
			return audit, nil
		}
		time.Sleep(auditPollInterval)
	}
}

// AuditFrozen is AuditClicks for a frozen server. It thaws the server for the audit, and freezes it again.
func AuditFrozen(ctx context.Context, earlier ClickAudit, a *Atajo) (ClickAudit, error) {
	if err := a.Thaw(); err != nil {
		return ClickAudit{}, err
	}
	audit, err := AuditClicks(ctx, earlier, a)
	return audit, errors.Join(err, a.Freeze())
}

// Plus returns the sum of two audits.
func (c ClickAudit) Plus(other ClickAudit) ClickAudit {
	return ClickAudit{
		Stored:    c.Stored + other.Stored,
		Dropped:   c.Dropped + other.Dropped,
		Served:    c.Served + other.Served,
		Answered:  c.Answered + other.Answered,
		Abandoned: c.Abandoned + other.Abandoned,
	}
}

func (c ClickAudit) minus(other ClickAudit) ClickAudit {
	return ClickAudit{
		Stored:    c.Stored - other.Stored,
		Dropped:   c.Dropped - other.Dropped,
		Served:    c.Served - other.Served,
		Answered:  c.Answered - other.Answered,
		Abandoned: c.Abandoned - other.Abandoned,
	}
}

// Check reports whether exactly one click was stored for each redirect.
func (c ClickAudit) Check(report *Report) {
	report.CheckBetween("clicks stored, by the clients' count", c.Stored, c.Answered, c.Answered+c.Abandoned)
	report.CheckEqual("clicks stored, by the server's 302s", c.Stored, c.Served)
	report.CheckEqual("clicks dropped", c.Dropped, 0)
}
