package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
)

// pools has a connection pool for each kind of work, so that no kind can starve the others of connections.
type pools struct {
	lookups *sql.DB // reads for redirects
	feed    *sql.DB // polling the change feed and the policy
	auth    *sql.DB // checking API keys, sessions and passwords
	reads   *sql.DB // other reads for the API and the command line
	lists   *sql.DB // lists of links and tags
	writes  *sql.DB // writes that a request waits for
	clicks  *sql.DB // recording, rolling up and pruning; on SQLite, the same pool as writes
}

// newPool returns a pool of at most size connections, all of which stay open while idle.
func newPool(connector driver.Connector, size int) *sql.DB {
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// PoolStats returns the statistics of each connection pool, by its name.
func (db *DB) PoolStats() map[string]sql.DBStats {
	stats := map[string]sql.DBStats{
		"lookups": db.lookups.Stats(),
		"feed":    db.feed.Stats(),
		"keys":    db.auth.Stats(),
		"reads":   db.reads.Stats(),
		"lists":   db.lists.Stats(),
		"writes":  db.writes.Stats(),
	}
	if db.clicks != db.writes {
		stats["clicks"] = db.clicks.Stats()
	}
	return stats
}

func (p pools) closePools() error {
	var errs []error
	for _, pool := range []*sql.DB{p.lookups, p.feed, p.auth, p.reads, p.lists, p.clicks, p.writes} {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}
