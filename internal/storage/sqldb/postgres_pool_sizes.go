package sqldb

import "cmp"

// These are numbers of connections that one process may open to the primary.
const (
	// DefaultLookupConnections is the default size of the pool that serves redirects.
	DefaultLookupConnections = 8
	// DefaultOtherConnections is the default size of all other pools together.
	DefaultOtherConnections = 16
	// MinOtherConnections is the least that the other pools need.
	MinOtherConnections = 8
	// MinConnections is the least total, which leaves two connections for redirects.
	MinConnections = MinOtherConnections + 2
)

// poolSizes has the size of each of the pools.
type poolSizes struct {
	lookups, feed, auth, reads, lists, writes, clicks int
}

// poolSizes divides p.Connections among the pools.
func (p Postgres) poolSizes() poolSizes {
	lookups := cmp.Or(p.LookupConnections, DefaultLookupConnections)
	others := DefaultOtherConnections
	if p.Connections != 0 {
		lookups = cmp.Or(p.LookupConnections, max(1, min(p.Connections/3, p.Connections-MinOtherConnections)))
		others = p.Connections - lookups
	}

	// At the least, a read can pass a long scan, and a write can pass one that waits for a lock.
	sizes := poolSizes{lookups: lookups, feed: 1, auth: 1, reads: 2, lists: 1, writes: 2, clicks: 1}
	// Further connections are dealt out in this order. The first eight make up the default sizes.
	turns := []*int{
		&sizes.lists, &sizes.auth, &sizes.clicks, &sizes.writes, &sizes.reads, &sizes.lists, &sizes.reads, &sizes.lists,
		&sizes.writes, &sizes.auth, &sizes.reads, &sizes.writes,
	}
	for i := range others - MinOtherConnections {
		*turns[i%len(turns)]++
	}
	return sizes
}

// TotalConnections returns how many connections one process may open to the primary.
func (p Postgres) TotalConnections() int {
	s := p.poolSizes()
	return s.lookups + s.feed + s.auth + s.reads + s.lists + s.writes + s.clicks
}

// scans returns how many long scans may run at once. They may take half of the reads pool.
func (s poolSizes) scans() int { return min(maxPostgresScans, s.reads/2) }
