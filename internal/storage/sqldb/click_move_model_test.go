package sqldb_test

import (
	"fmt"
	"maps"
	"math"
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

// finishMoves does what the rollup worker does. It may be called from any goroutine.
func finishMoves(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for {
		more, err := db.Rollups.FollowMoves(t.Context())
		if err != nil {
			t.Error(err)
		}
		if err != nil || !more {
			return
		}
	}
}

// wantSingleClicks checks how many single clicks an owner has on each link. The routes of the clicks say who owns them.
func wantSingleClicks(t *testing.T, db *sqldb.DB, clicks []click.Click, owner int64) {
	t.Helper()
	want := map[int64]int64{}
	for _, c := range clicks {
		if c.Route.Owner == owner {
			want[c.Route.ID]++
		}
	}
	summary, err := db.ClickLog.Summarize(t.Context(), click.Selection{To: math.MaxInt32, Owners: auth.OwnedBy(owner)})
	check(t, err)
	got := map[int64]int64{}
	for _, l := range summary.Links.Top {
		got[l.Key] = l.Clicks
	}
	if !maps.Equal(got, want) {
		t.Fatalf("owner %d has the single clicks %v; want %v", owner, got, want)
	}
}

// moveModel does random things to some links, and knows which clicks their owners must have.
type moveModel struct {
	t      *testing.T
	db     *sqldb.DB
	random *rand.Rand
	owners []int64

	// links are as they are now. The recorded clicks point to their routes, and so follow each move.
	links []*link.Link
	// stale holds each link as it has been at any time, which is how a node may still know it.
	stale map[int64][]link.Link
	// summed holds the clicks that the overviews count, and logged those that the click log has.
	summed, logged []click.Click
	isQueued       bool // whether the overviews may lag
}

func (m *moveModel) addLink() *link.Link {
	l := dbtest.NewLink(link.Alias, fmt.Sprint("link", len(m.stale)))
	if len(m.stale)%3 > 0 {
		l.Owner = m.owners[m.random.IntN(len(m.owners))]
	}
	dbtest.Create(m.t, m.db, l)
	m.stale[l.ID] = []link.Link{*l}
	return l
}

func (m *moveModel) staleCopy(l *link.Link) *link.Link {
	return &m.stale[l.ID][m.random.IntN(len(m.stale[l.ID]))]
}

// record records clicks that each name any owner whom their link has had.
func (m *moveModel) record() {
	clicks := randomClicks(m.random, m.links)
	m.summed = append(m.summed, clicks...)
	m.logged = append(m.logged, clicks...)
	for i := range clicks {
		clicks[i].Route = &m.staleCopy(&link.Link{Route: *clicks[i].Route}).Route
	}
	recordSomeInHalves(m.t, m.db, m.random, clicks)
	m.isQueued = true // Half of a batch may lack the former owner's entry.
}

func (m *moveModel) move(l *link.Link, crashes bool) {
	to := m.owners[m.random.IntN(len(m.owners))]
	if crashes {
		check(m.t, m.db.MoveAndCrash(m.t.Context(), []int64{l.ID}, l.Owner, to))
		m.isQueued = true
	} else {
		editLink(m.t, m.db, l.Code, func(l *link.Link) { l.Owner = to })
	}
	l.Owner = to
	m.stale[l.ID] = append(m.stale[l.ID], *l)
}

func (m *moveModel) erase(l *link.Link, crashes bool) {
	if crashes {
		check(m.t, m.db.EraseClicksAndCrash(m.t.Context(), m.staleCopy(l)))
		m.isQueued = true
	} else {
		check(m.t, m.db.Links.EraseClicks(m.t.Context(), audit.Server(), m.staleCopy(l)))
	}
	m.summed = withoutLink(m.summed, l)
	m.logged = withoutLink(m.logged, l)
}

func (m *moveModel) replace(l *link.Link) {
	deleteLink(m.t, m.db, l.Code)
	pruneAll(m.t, m.db.Rollups.PruneDeletedLinks, time.Now().Add(time.Hour))
	m.logged = withoutLink(m.logged, l)
	m.links[slices.Index(m.links, l)] = m.addLink()
}

func (m *moveModel) finish() {
	concurrently(3, func(i int) {
		if i == 0 {
			finishErasures(m.t, m.db)
		} else {
			finishMoves(m.t, m.db)
		}
	})
	m.isQueued = false
}

func (m *moveModel) step() {
	l := m.links[m.random.IntN(len(m.links))]
	switch n := m.random.IntN(20); n {
	case 0, 1:
		dbtest.RollUpAll(m.t, m.db)
		dbtest.BuildAllDailyRollups(m.t, m.db, noon.AddDate(0, 0, 7))
	case 2, 3:
		dbtest.CompactClickLog(m.t, m.db)
	case 4, 5:
		m.erase(l, n == 4)
	case 6:
		m.replace(l)
	case 7, 8, 9, 10, 11, 12:
		m.move(l, n > 8)
	case 13:
		_, err := m.db.Rollups.FollowMoves(m.t.Context())
		check(m.t, err)
	case 14, 15:
		m.finish()
	default:
		m.record()
	}
}

func (m *moveModel) check() {
	for _, owner := range m.owners {
		wantSingleClicks(m.t, m.db, m.logged, owner)
	}
	if m.isQueued {
		return
	}
	subjects := []click.Subject{click.Everything}
	for _, owner := range m.owners {
		subjects = append(subjects, click.OfOwner(owner))
	}
	for _, l := range m.links {
		subjects = append(subjects, click.OfLink(l.ID))
	}
	wantStats(m.t, m.db, m.summed, subjects...)
}

func TestClicksMovesErasuresAndDeletionsAgreeWithANaiveModel(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		m := &moveModel{t: t, db: db, random: rand.New(rand.NewPCG(1, 2)), stale: map[int64][]link.Link{}}
		for _, name := range []string{"ana", "bea", "cai"} {
			m.owners = append(m.owners, addUser(t, db, name, auth.RoleMember).ID)
		}
		for range 4 {
			m.links = append(m.links, m.addLink())
		}
		for range 160 {
			m.step()
			m.check()
		}

		m.finish()
		dbtest.CompactClickLog(t, db)
		m.check()
		for _, owner := range m.owners {
			moves, err := db.ClickLog.MovesOf(t.Context(), &click.Selection{Owners: auth.OwnedBy(owner)})
			if err != nil || len(moves) > 0 {
				t.Errorf("the settled log has the moves %v, %v; want none", moves, err)
			}
		}
	})
}
