package certificates

import (
	"context"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// orderTimeout bounds an order, with all its challenges.
	orderTimeout = 3 * time.Minute
	// crashBackoff is how long after its start an order that has left no result is tried again.
	crashBackoff = time.Minute
	// saveTimeout is how long a node tries to store the result of an order. Authorities limit how often they issue
	// the same certificate, so a short outage of the database should not waste one.
	saveTimeout = 10 * time.Minute
	// lastSaveTimeout is how much longer it tries once the server is stopping.
	lastSaveTimeout = 2 * time.Second
)

// claim calls startOrder if this node has room for another order, and no other is at work on the row. It then holds an
// order slot and the name's lock, which order releases.
func (m *Manager) claim(ctx context.Context, row sqldb.Certificate, startOrder func(sqldb.Certificate)) error {
	select {
	case m.orderSlots <- struct{}{}:
	default:
		return nil
	}
	isLocked, err := m.locks.tryLock(ctx, row.Name)
	if !isLocked {
		<-m.orderSlots
		return err
	}
	hasBegun, err := m.beginAttempt(ctx, &row)
	if !hasBegun {
		m.release(ctx, row.Name)
		return err
	}
	startOrder(row)
	return nil
}

// beginAttempt stores that an order begins. It returns false if another node has acted since the row was read, or if
// the domain has been deleted.
func (m *Manager) beginAttempt(ctx context.Context, row *sqldb.Certificate) (bool, error) {
	current, err := m.store.Find(ctx, row.Name)
	if err != nil || current.Revision != row.Revision {
		return false, err
	}
	if err := m.service.caches.RefreshPolicy(ctx); err != nil {
		return false, err
	}
	if !m.isManaged(row.Name) {
		return false, m.store.Delete(ctx, *row)
	}
	if row.Directory != m.directory {
		row.Failures, row.ErrorType, row.LastError = 0, "", ""
	}
	row.Directory = m.directory
	row.LastAttemptAt = time.Now()
	row.NextAttemptAt = row.LastAttemptAt.Add(crashBackoff)
	err = m.store.SaveAttempt(ctx, *row)
	return err == nil, err
}

func (m *Manager) release(ctx context.Context, name string) {
	_ = m.locks.Unlock(ctx, name) // A lease that is not released expires.
	<-m.orderSlots
}

// order gets a certificate for a claimed row, and stores it or the failure.
func (m *Manager) order(ctx context.Context, row sqldb.Certificate) {
	defer m.pollSoon()
	defer m.release(ctx, row.Name)

	m.log.Info("ordering a certificate", "name", row.Name)
	orderCtx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	pair, leaf, err := m.issuer.issue(orderCtx, row.Name)

	now := time.Now()
	save := func(ctx context.Context) error { return m.store.SaveAttempt(ctx, row) }
	switch {
	case err == nil:
		row.Issuer, row.NotBefore, row.NotAfter = issuerOf(leaf), leaf.NotBefore, leaf.NotAfter
		row.NextAttemptAt = planRenewal(leaf.NotBefore, leaf.NotAfter, now)
		save = func(ctx context.Context) error { return m.store.SaveIssued(ctx, row, pair) }
		m.log.Info("got a certificate", "name", row.Name, "issuer", row.Issuer, "expiresAt", row.NotAfter)
	case ctx.Err() != nil:
		row.NextAttemptAt = now // The server is stopping, so another node or the next start takes over.
	default:
		row.Failures++
		row.ErrorType, row.LastError = classify(err)
		row.NextAttemptAt = nextAttempt(row, now)
		_, mend := explain(row.ErrorType, row.Name)
		m.log.Warn("could not get a certificate",
			"name", row.Name, "error", row.LastError, "mend", mend, "nextAttemptAt", row.NextAttemptAt)
	}
	if err := retrySave(ctx, save); err != nil {
		m.log.Warn("could not store the result of an order", "name", row.Name, "error", err)
	}
}

// planRenewal returns when to renew a certificate that has just been issued. That is never at once, since a node whose
// clock is ahead would find each new certificate due as well.
func planRenewal(notBefore, notAfter, now time.Time) time.Time {
	planned := renewalTime(notBefore, notAfter)
	switch {
	case planned.After(now):
		return planned
	case notAfter.After(now):
		return now.Add(notAfter.Sub(now) / 2)
	default:
		return now.Add(maxBackoff)
	}
}

// retrySave calls save until it succeeds, for at most saveTimeout, and at most lastSaveTimeout after ctx has ended.
func retrySave(ctx context.Context, save func(context.Context) error) error {
	saveCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lastSaveTimeout, cancel) })
	defer stop()
	for {
		err := save(saveCtx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-saveCtx.Done():
			return err
		}
	}
}
