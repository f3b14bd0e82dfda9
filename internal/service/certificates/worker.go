package certificates

import (
	"context"
	"sync"
	"time"

	"atajo/internal/lib/logutil"
	"atajo/internal/storage/sqldb"
)

const (
	// pollInterval is the wait between looks at the database, and at the operator's files.
	pollInterval = time.Second
	// queryTimeout keeps a connection that hangs from ending the work.
	queryTimeout = 30 * time.Second
	// maxOrders is how many orders one node runs at a time.
	maxOrders = 4
	// unusedRetention is how long a row that this node has no use for may be overdue before it is deleted. While flags
	// are being changed, a node with another base URL or other files may still be using it.
	unusedRetention = 24 * time.Hour
	// maxWWWFailures is the number of failed orders after which a www. that never had a certificate is forgotten, until
	// a handshake asks for it again. They take several days.
	maxWWWFailures = 20
)

// Run orders and renews certificates, and loads those of other nodes and new files, until ctx ends. Failures are
// logged and retried, so it always returns nil. Any number of servers may run it against one database.
func (m *Manager) Run(ctx context.Context) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	if m.files != nil {
		tasks.Go(func() { m.files.watch(ctx, m.log, m.warnAboutFiles) })
	}
	if m.issuer != nil {
		tasks.Go(func() { m.watchRenewalInfo(ctx) })
	}

	retryLog := logutil.NewRetryLog(m.log, "keeping the certificates current")
	startOrder := func(row sqldb.Certificate) { tasks.Go(func() { m.order(ctx, row) }) }
	for {
		err := m.poll(ctx, startOrder)
		if ctx.Err() != nil {
			return nil
		}
		retryLog.Record(err)
		select {
		case <-time.After(pollInterval):
		case <-m.wake:
		case <-ctx.Done():
		}
	}
}

// poll catches up with the database, and calls startOrder for each row that it can claim.
func (m *Manager) poll(ctx context.Context, startOrder func(sqldb.Certificate)) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if m.issuer == nil {
		_, err := m.publishSettings(ctx)
		return err
	}
	// This comes first, since it works on a database that is read-only.
	if err := m.reload(ctx); err != nil {
		return err
	}
	saved, err := m.publishSettings(ctx)
	if err != nil {
		return err
	}
	if err := m.addRows(ctx); err != nil {
		return err
	}
	for _, row := range m.snapshot.Load().rows {
		if m.isObsolete(row) {
			err = m.store.Delete(ctx, row)
		} else if m.isDue(row, saved) {
			err = m.claim(ctx, row, startOrder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// publishSettings saves where this node gets its certificates, and returns what is then saved. It does so at the
// start, after a change of the files, and after a node without HTTPS has started. Otherwise the last node to save wins.
func (m *Manager) publishSettings(ctx context.Context) (sqldb.TLSSettings, error) {
	own := m.sources().settings()
	saved, err := m.service.db.Settings.TLS(ctx)
	if err != nil || own == m.published && saved != (sqldb.TLSSettings{}) {
		return saved, err
	}
	if err := m.service.db.Settings.SaveTLS(ctx, own); err != nil {
		return saved, err
	}
	m.published = own
	return own, nil
}

// addRows gives a row to each domain, and to each www. that a handshake has asked for.
func (m *Manager) addRows(ctx context.Context) error {
	var names []string
	for host := range m.service.domainHosts() {
		names = append(names, host)
	}
	for name := range m.askedFor.Range {
		names = append(names, name.(string))
	}
	rows := m.snapshot.Load().rows
	hasAdded := false
	for _, name := range names {
		if _, hasRow := rows[name]; hasRow || !m.isManaged(name) {
			m.askedFor.Delete(name)
			continue
		}
		if err := m.store.Add(ctx, name, time.Now()); err != nil {
			return err
		}
		hasAdded = true
	}
	if !hasAdded {
		return nil
	}
	return m.reload(ctx)
}

// isObsolete reports whether a row should be deleted. Those of a deleted domain are gone with it.
func (m *Manager) isObsolete(row sqldb.Certificate) bool {
	overdue := time.Since(row.NextAttemptAt)
	if !m.isManaged(row.Name) {
		return overdue > unusedRetention
	}
	isWWW := !m.service.domainHosts()[row.Name]
	return isWWW && !row.IsIssued() && row.Failures >= maxWWWFailures && overdue >= 0
}

// isDue reports whether this node should order a certificate for a row now.
func (m *Manager) isDue(row sqldb.Certificate, saved sqldb.TLSSettings) bool {
	switch {
	case !m.isManaged(row.Name):
		return false
	case row.Directory != m.directory && saved.ACMEDirectory == m.directory:
		// The authority has changed, as from staging to production. A node that still has the old one must not change
		// it back, so only the directory that was saved last counts.
		return true
	case mayBeMendedByFlags(row.ErrorType) && row.LastAttemptAt.Before(m.startedAt):
		return true
	default:
		return !time.Now().Before(row.NextAttemptAt)
	}
}
