package eventlog_test

import (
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
	"atajo/internal/testutil/servers"
)

func createOwners(t *testing.T, db *sqldb.DB, names ...string) []int64 {
	t.Helper()
	var ids []int64
	for _, name := range names {
		user, err := db.Users.Create(t.Context(), audit.Server(), name, auth.RoleMember)
		check(t, err)
		ids = append(ids, user.ID)
	}
	return ids
}

// createAnonymousLinks is createLinks with routes that say the same as the database.
func createAnonymousLinks(t *testing.T, db *sqldb.DB, n int) []*link.Route {
	t.Helper()
	routes := createLinks(t, db, n)
	for _, route := range routes {
		route.Owner = auth.NoOwner
	}
	return routes
}

func moveLink(t *testing.T, db *sqldb.DB, route *link.Route, to int64) {
	t.Helper()
	_, err := db.Links.Update(t.Context(), audit.Server(), 0, route.Code, func(l *link.Link) error {
		l.Owner = to
		return nil
	})
	check(t, err)
	route.Owner = to
}

func ofOwner(owner int64) click.Selection {
	selection := everything()
	selection.Owners = auth.OwnedBy(owner)
	return selection
}

// checkList is check for the one query whose answer shows each click. It ignores under whom a click is stored.
func (m model) checkList(t *testing.T, n *node, s click.Selection) {
	t.Helper()
	want := m.list(s)
	got, err := n.List(t.Context(), s, click.AfterAllEvents(), len(m)+1)
	check(t, err)
	for i := range min(len(got), len(want)) {
		got[i].Owner = want[i].Owner
	}
	checkEvents(t, "the list", got, want)
}

func (n *node) wantMoves(owner int64, want int) {
	n.t.Helper()
	moves, err := n.db.ClickLog.MovesOf(n.t.Context(), new(ofOwner(owner)))
	if err != nil || len(moves) != want {
		n.t.Fatalf("the moves are %v, %v; want %d", moves, err, want)
	}
}

func TestQueriesMatchTheModelWhileLinksChangeTheirOwners(t *testing.T) {
	t.Parallel()
	eachBackend(t, func(t *testing.T, n *node) {
		rng := rand.New(rand.NewPCG(3, 4))
		owners := createOwners(t, n.db, "ana", "bea", "cai")
		routes := createAnonymousLinks(t, n.db, 6)
		end := time.Now()

		var m model // Its clicks point to the routes, and so follow each move.
		for step := range 8 {
			clicks := randomClicks(rng, routes, end, pick(rng, 20, 300, 2500))
			onTheirWay := dbtest.Batches(t, end, clicks)
			for range 3 {
				moveLink(t, n.db, pick(rng, routes...), pick(rng, owners...))
			}
			_, err := n.db.Clicks.Record(t.Context(), slices.Concat(onTheirWay, onTheirWay))
			check(t, err)
			m = append(m, clicks...)
			if step%3 == 1 {
				n.settle()
			}
			n.makeReadable()

			route := pick(rng, routes...)
			moveLink(t, n.db, route, pick(rng, owners...))
			ofLink := ofOwner(route.Owner)
			ofLink.Links = []int64{route.ID}
			m.checkList(t, n, ofLink)
			m.checkList(t, n, ofOwner(pick(rng, owners...)))
		}

		status := n.settle()
		m.checkList(t, n, everything())
		for _, owner := range owners {
			m.checkList(t, n, ofOwner(owner))
			if n.url == "" {
				n.wantMoves(owner, 0)
				m.check(t, n, ofOwner(owner)) // The clicks are now stored under their owner.
			}
		}
		if n.url == "" && status.SegmentClicks != int64(len(m)) {
			t.Errorf("the settled log is %+v; want %d clicks in segments", status, len(m))
		}
	})
}

func testMovedLinkWhileAway(t *testing.T, url string) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	owners := createOwners(t, db, "ana", "bea")
	route := createAnonymousLinks(t, db, 1)[0]
	moveLink(t, db, route, owners[0])
	m := model(clicksAt(route, time.Now().Add(-time.Hour), 1))
	dbtest.Record(t, db, m)
	newNode(t, db, url).settle()

	without := newNode(t, db, "")
	without.settle()
	m = append(m, clicksAt(route, time.Now(), 1)...)
	dbtest.Record(t, db, m[1:])
	moveLink(t, db, route, owners[1])
	without.settle()
	m[1:].checkList(t, without, ofOwner(owners[1]))

	back := newNode(t, db, url)
	back.settle()
	for _, owner := range owners {
		m.checkList(t, back, ofOwner(owner))
	}
}

func TestMovesFromWhileTheLogHadATableAreAppliedOnceItIsForgotten(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t)
	n := newNode(t, db, "")
	owner := createOwners(t, db, "ana")[0]
	route := createAnonymousLinks(t, db, 1)[0]
	left := sqldb.Home{Table: "clicks", Instance: "original", LeftAt: time.Now().Unix() - 60}
	check(t, db.ClickLog.MoveHome(t.Context(), sqldb.Home{}, left, sqldb.Gap{}))

	m := model(slices.Concat(clicksAt(route, time.Now().Add(-time.Second), 1), clicksAt(route, time.Now(), 1)))
	dbtest.Record(t, db, m[:1])
	moveLink(t, db, route, owner)
	dbtest.Record(t, db, m[1:]) // Their segment is then newer than the move.
	n.settle()
	n.wantMoves(owner, 1)

	check(t, db.ClickLog.MoveHome(t.Context(), left, sqldb.Home{}, sqldb.Gap{}))
	n.settle()
	n.wantMoves(owner, 0)
	m.check(t, n, ofOwner(owner))
}

func testExpiredMoves(t *testing.T, url string) {
	db, path := openFile(t)
	owner := createOwners(t, db, "ana")[0]
	routes := createAnonymousLinks(t, db, 2)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now().Add(-40*day), 1))
	m := model(clicksAt(routes[1], time.Now().Add(-20*day), 1))
	dbtest.Record(t, db, m)
	newNode(t, db, url).settle()
	moveLink(t, db, routes[0], owner)
	dbtest.Exec(t, path, `UPDATE click_moves SET seq = seq - 39 * 86400000000`) // It moved 39 days ago.
	moveLink(t, db, routes[1], owner)

	n := newNode(t, db, url, keepFor(30*day))
	n.wantMoves(owner, 2)
	n.settle()
	n.wantMoves(owner, 1)
	m.checkList(t, n, ofOwner(owner))
}
