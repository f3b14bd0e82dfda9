package certificates

import (
	"context"
	"crypto/tls"

	"atajo/internal/storage/sqldb"
)

// snapshot is a node's copy of the stored certificates. It does not change once it is shared.
type snapshot struct {
	revision int64
	rows     map[string]sqldb.Certificate
	pairs    map[string]*tls.Certificate // of the rows that are issued
	replaced chan struct{}               // closed when there is a newer snapshot
}

func newSnapshot(revision int64) *snapshot {
	return &snapshot{revision: revision, pairs: map[string]*tls.Certificate{}, replaced: make(chan struct{})}
}

// reload replaces the snapshot if the database has changed. It reads only the keys of rows that have.
func (m *Manager) reload(ctx context.Context) error {
	old := m.snapshot.Load()
	revision, err := m.store.Revision(ctx)
	if err != nil || revision == old.revision {
		return err
	}
	next := newSnapshot(revision)
	next.rows, err = m.store.All(ctx)
	if err != nil {
		return err
	}
	for name, row := range next.rows {
		if !row.IsIssued() {
			continue
		}
		next.pairs[name] = old.pairs[name]
		if row.Revision == old.rows[name].Revision {
			continue
		}
		stored, err := m.store.KeyPair(ctx, name)
		if err != nil {
			return err
		}
		pair, err := parseKeyPair(stored)
		if err != nil {
			m.log.Error("a stored certificate is damaged", "name", name, "error", err)
			continue
		}
		next.pairs[name] = pair
	}
	m.snapshot.Store(next)
	close(old.replaced)
	return nil
}

func parseKeyPair(pair sqldb.KeyPair) (*tls.Certificate, error) {
	parsed, err := tls.X509KeyPair([]byte(pair.Chain), []byte(pair.PrivateKey))
	if err != nil {
		return nil, err
	}
	return &parsed, nil
}
