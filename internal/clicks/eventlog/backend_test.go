package eventlog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// createLinks stores some links, and returns their routes. Those have varied owners and domains, which the log takes
// from the route alone.
func createLinks(t *testing.T, db *sqldb.DB, n int) []*link.Route {
	t.Helper()
	var (
		inserts []*sqldb.LinkInsert
		routes  []*link.Route
	)
	for i := range n {
		inserts = append(inserts, &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))})
	}
	check(t, db.Links.Create(t.Context(), inserts))
	for i, insert := range inserts {
		route := insert.Link.Route
		route.Owner = int64(i%3) << 40
		route.Domain = int64(i % 2)
		routes = append(routes, &route)
	}
	return routes
}

func deleteLink(t *testing.T, db *sqldb.DB, route *link.Route) {
	t.Helper()
	check(t, db.Links.Delete(t.Context(), audit.Server(), 0, route.Code, func(*link.Link) error { return nil }))
}

func everything() click.Selection { return click.Selection{Owners: auth.AllOwners(), To: 1 << 40} }

func TestQueriesMatchTheModelThroughCompactionAndErasure(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, n *node) {
		db := n.db
		rng := rand.New(rand.NewPCG(1, 2))
		routes := createLinks(t, db, 30)
		end := time.Now()

		var m model
		for step := range 24 {
			clicks := randomClicks(rng, routes, end, pick(rng, 1, 20, 300, 2500))
			batches := dbtest.Batches(t, end, clicks)
			_, err := db.Clicks.Record(t.Context(), slices.Concat(batches, batches))
			check(t, err)
			m = append(m, clicks...)
			if step%2 == 0 {
				n.makeReadable() // A tombstone then meets these clicks in ClickHouse, and otherwise on their way.
			}

			if step%5 == 4 {
				// The link stays among the routes, as clicks can arrive after a deletion.
				erased := routes[step/5]
				deleteLink(t, db, erased)
				m = slices.DeleteFunc(m, func(c click.Click) bool { return c.Route == erased })
			}
			if rng.IntN(3) == 0 {
				n.settle()
			}
			n.makeReadable()
			m.check(t, n, randomSelection(rng, routes, end))
			if n.url == "" { // A query of ClickHouse takes many times as long.
				m.check(t, n, randomSelection(rng, routes, end))
			}
		}
		m.check(t, n, everything())

		status := n.settle()
		m.check(t, n, everything())
		inSegments := int64(len(m))
		if n.url != "" {
			n.wantStored(len(m))
			inSegments = 0
		}
		if status.SegmentClicks != inSegments || status.PendingClicks > 0 || status.HasTombstones || status.HasGarbage {
			t.Errorf("the settled log is %+v; want only %d clicks in segments", status, inSegments)
		}
	})
}
