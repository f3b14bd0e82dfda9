package sqldb_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

const (
	someMaker  = "0123456789abcdef"
	otherMaker = "fedcba9876543210"
)

func anonymousInsert(code, maker string, age time.Duration) *sqldb.LinkInsert {
	l := dbtest.NewLink(link.Generated, code)
	l.CreatedAt = l.CreatedAt.Add(-age)
	return &sqldb.LinkInsert{Link: l, Maker: maker}
}

func addAnonymous(t *testing.T, db *sqldb.DB, code string, age time.Duration) *link.Link {
	t.Helper()
	insert := anonymousInsert(code, someMaker, age)
	check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}))
	return insert.Link
}

func refuseUntil(t *testing.T, db *sqldb.DB, until time.Time) {
	t.Helper()
	_, err := db.Makers.SetRefusal(t.Context(), audit.Server(), someMaker, func(sqldb.Maker) time.Time { return until })
	check(t, err)
}

func setMakerRetention(t *testing.T, db *sqldb.DB, retention time.Duration) {
	t.Helper()
	check(t, db.Settings.SaveServer(t.Context(), sqldb.ServerSettings{MakerRetention: retention}))
}

func pruneMakers(t *testing.T, db *sqldb.DB) {
	t.Helper()
	_, err := db.Makers.Prune(t.Context())
	check(t, err)
}

func (q query) anonymous(wanted bool) query {
	q.Anonymous = &wanted
	return q
}

func (q query) madeBy(maker string) query {
	q.Maker = maker
	return q
}

func wantMakersLinks(t *testing.T, db *sqldb.DB, q query, want ...string) {
	t.Helper()
	q.Limit = 10
	found, err := db.Links.List(t.Context(), q.LinkQuery)
	check(t, err)
	var got []string
	for _, l := range found {
		got = append(got, l.Code)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the list has %v; want %v", got, want)
	}
}

// wantOnlyLink checks that someMaker is known by one link.
func wantOnlyLink(t *testing.T, db *sqldb.DB, l *link.Link) {
	t.Helper()
	m, err := db.Makers.Find(t.Context(), someMaker)
	if err != nil || m.Links != 1 || !m.FirstLinkAt.Equal(l.CreatedAt) || !m.LastLinkAt.Equal(l.CreatedAt) {
		t.Errorf("the maker is %+v, %v; want one link, made at %s", m, err, l.CreatedAt)
	}
	wantMakersLinks(t, db, everybody().madeBy(someMaker), l.Code)
}

func TestMakerIsHiddenWhenDueAndThenDeleted(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		old := addAnonymous(t, db, "old", sqldb.DefaultMakerRetention+time.Minute)
		young := addAnonymous(t, db, "young", sqldb.DefaultMakerRetention-time.Minute)
		young.Maker = someMaker
		wantFound(t, db, old)
		wantFound(t, db, young)
		wantOnlyLink(t, db, young)
		pruneMakers(t, db)
		wantRowCount(t, db, `link_makers`, 1)
		wantOnlyLink(t, db, young)

		setMakerRetention(t, db, 0)
		addAnonymous(t, db, "new", 0)
		wantRowCount(t, db, `link_makers`, 1)
		if _, err := db.Makers.Find(t.Context(), someMaker); !errors.Is(err, sqldb.ErrNoMaker) {
			t.Errorf("with the retention off, Find = %v", err)
		}
		pruneMakers(t, db)
		wantRowCount(t, db, `link_makers`, 0)
		wantRowCount(t, db, `makers`, 0)
		wantMakersLinks(t, db, everybody().anonymous(true), "new", "young", "old")
	})
}

func TestMakerGoesWithADeletedLinkAndWhenALinkGetsAnOwner(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		kept := addAnonymous(t, db, "kept", time.Hour)
		addAnonymous(t, db, "given", time.Minute)
		addAnonymous(t, db, "deleted", time.Second)
		editLink(t, db, "kept", func(l *link.Link) { l.Locked = true })
		editLink(t, db, "given", func(l *link.Link) { l.Owner, l.OwnerName = ana.ID, ana.Name })
		deleteLink(t, db, "deleted")

		wantOnlyLink(t, db, kept)
		wantRowCount(t, db, `link_makers`, 1)
		wantRowCount(t, db, `ownerless_links`, 1)
		wantMakersLinks(t, db, everybody().anonymous(false), "given")
		deleteLink(t, db, "kept")
		wantRowCount(t, db, `makers`, 0)
	})
}

func TestRefusalFailsOnlyItsMakersCreatesAndOutlastsTheirLinks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addAnonymous(t, db, "first", 0)
		refuseUntil(t, db, time.Now().Add(time.Hour))
		deleteLink(t, db, "first")
		pruneMakers(t, db)

		inserts := []*sqldb.LinkInsert{anonymousInsert("refused", someMaker, 0), anonymousInsert("b", otherMaker, 0)}
		check(t, db.Links.Create(t.Context(), inserts))
		if errs.KindOf(inserts[0].Err) != errs.KindForbidden {
			t.Errorf("the create of a refused maker has the error %v", inserts[0].Err)
		}
		wantMakersLinks(t, db, everybody(), "b")

		refuseUntil(t, db, time.Now().Add(-time.Second))
		check(t, db.Makers.CheckRefusal(t.Context(), someMaker))
		pruneMakers(t, db)
		wantRowCount(t, db, `makers`, 1)
		addAnonymous(t, db, "again", 0)
	})
}

func TestAnonymousLinksAreListedBeforeAndAfterTheBackfillAndThenByAnIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		addManyLinks(t, db)
		for i, code := range []string{"older", "newer"} {
			insert := anonymousInsert(code, someMaker, 0)
			insert.Link.CreatedAt = noon.Add(time.Duration(2*i-1) * time.Hour)
			insert.Link.Title = code
			check(t, db.Links.Create(ctx, []*sqldb.LinkInsert{insert}))
		}
		setMakerRetention(t, db, 100*365*24*time.Hour)
		check(t, db.Exec(ctx, `DELETE FROM ownerless_links`))
		check(t, db.Exec(ctx, `INSERT INTO ownerless_backfill SELECT MAX(created_at) + 1, 0 FROM links`))

		for more := true; more; {
			wantMakersLinks(t, db, everybody().anonymous(true), "newer", "older")
			var err error
			more, err = db.Links.BackfillOwnerless(ctx)
			check(t, err)
		}
		wantRowCount(t, db, `ownerless_links`, 2)

		for table, q := range map[string]query{
			"ownerless_links": everybody().anonymous(true),
			"link_makers":     everybody().madeBy(someMaker),
		} {
			wantMakersLinks(t, db, q.search("older"), "older")
			wantMakersLinks(t, db, q.tag("all"))
			for _, q.ByClicks = range []bool{false, true} {
				wantMakersLinks(t, db, q, "newer", "older")
				q.Limit = 10
				plans, err := db.ExplainLinks(ctx, q.LinkQuery)
				check(t, err)
				plan := fmt.Sprint(plans)
				if strings.Contains(plan, "links_by_age") || strings.Contains(plan, "SCAN l") {
					t.Errorf("the list goes through all links, and not through %s:\n%s", table, plan)
				}
			}
		}
	})
}
