package sqldb

import (
	"context"
	"database/sql"

	"atajo/internal/core/link"
)

// Replica is a PostgreSQL standby that serves lookups for redirects. Its answers may be out of date.
type Replica struct {
	lookups *sql.DB
}

// OpenReplica returns a Replica that connects on first use, so a node can start while the standby is down.
func OpenReplica(p Postgres) (*Replica, error) {
	config, err := p.parseURL()
	if err != nil {
		return nil, err
	}
	return &Replica{lookups: p.openPool(config, "replica", p.lookupPoolSize())}, nil
}

// Route is LinkStore.Route on the data that the standby has replayed so far.
func (r *Replica) Route(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	return findRoute(ctx, r.lookups, key)
}

// Close closes all connections.
func (r *Replica) Close() error { return r.lookups.Close() }
