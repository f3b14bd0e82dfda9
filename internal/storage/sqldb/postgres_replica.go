package sqldb

import "database/sql"

// Replica is a PostgreSQL standby that serves lookups for redirects. Its answers may be out of date.
type Replica struct {
	Routes *RouteReader // reads the data that the standby has replayed so far
}

// OpenReplica returns a Replica that connects on first use, so a node can start while the standby is down.
func OpenReplica(p Postgres) (*Replica, error) {
	replica, err := p.newEndpoint()
	if err != nil {
		return nil, err
	}
	replica.isReplica = true
	pool := replica.openPool("replica", p.poolSizes().lookups)
	return &Replica{Routes: newRouteReader(pool, postgresDialect())}, nil
}

// Close closes all connections.
func (r *Replica) Close() error { return r.Routes.pool.Close() }

// PoolStats returns the statistics of the replica's connection pool.
func (r *Replica) PoolStats() sql.DBStats { return r.Routes.pool.Stats() }
