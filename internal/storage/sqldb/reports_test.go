package sqldb_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/abuse"
	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// addReports adds reports whose reasons are a prefix and a number from 1.
func addReports(t *testing.T, db *sqldb.DB, route *link.Route, prefix string, count int) {
	t.Helper()
	for i := range count {
		check(t, db.Reports.Add(t.Context(), "address", fmt.Sprint(prefix, i+1), route))
	}
}

// wantReports compares the reasons of all stored reports, the oldest first.
func wantReports(t *testing.T, db *sqldb.DB, want string) {
	t.Helper()
	reports, err := db.Reports.List(t.Context(), sqldb.ReportQuery{Backward: true, Limit: 100})
	check(t, err)
	var reasons []string
	for _, r := range reports {
		reasons = append(reasons, r.Reason)
	}
	if got := strings.Join(reasons, " "); got != want {
		t.Errorf("got the reports %q, want %q", got, want)
	}
}

func TestFloodOfReportsDisplacesOnlyItsOwn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.Reports.SetBounds(3, 7, 2, 10)
		ana, eve := addUser(t, db, "ana", auth.RoleMember), addUser(t, db, "eve", auth.RoleMember)
		newRoute := func(owner auth.Account, code string) *link.Route {
			return &dbtest.Create(t, db, owned(owner, link.Alias, code)).Route
		}
		flooded := newRoute(eve, "Flooded")
		addReports(t, db, newRoute(ana, "real"), "real", 1)
		addReports(t, db, nil, "unknown", 5)
		addReports(t, db, flooded, "flood", 6)
		wantReports(t, db, "real1 unknown4 unknown5 flood1 flood2 flood6")

		// The one report of the second version outlasts a flood about the third.
		editLink(t, db, "flooded", func(l *link.Link) { l.URL = "https://phish.example/" })
		addReports(t, db, flooded, "phish", 1)
		editLink(t, db, "flooded", func(l *link.Link) { l.URL = "https://harmless.example/" })
		addReports(t, db, flooded, "cover", 4)
		wantReports(t, db, "real1 unknown4 unknown5 flood1 phish1 cover4")

		// In a full queue, the owner who has the most reports loses the oldest.
		for i := range 6 {
			addReports(t, db, newRoute(eve, fmt.Sprint("many", i)), fmt.Sprint("many", i, "-"), 1)
		}
		addReports(t, db, newRoute(ana, "late"), "late", 1)
		addReports(t, db, newRoute(eve, "last"), "last", 1)
		check(t, db.Reports.TrimQueue(t.Context()))
		wantReports(t, db, "real1 unknown4 unknown5 many2-1 many3-1 many4-1 many5-1 late1 last1")
	})
}

func TestConcurrentReportsKeepTheBound(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.Reports.SetBounds(3, 5, 2, 10)
		l := addLinkWithOwner(t, db)
		concurrently(8, func(i int) {
			if err := db.Reports.Add(t.Context(), fmt.Sprint("address", i), "same", &l.Route); err != nil {
				t.Error(err)
			}
		})
		wantReports(t, db, "same same same")
	})
}

func TestPruneDeletesOldAndSurplusReportsButNoOpenOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		db.Reports.SetBounds(10, 10, 10, 2)
		addReports(t, db, &addLinkWithOwner(t, db).Route, "r", 4)
		addReports(t, db, nil, "unknown", 1)
		for id := range int64(3) {
			_, err := db.Reports.Update(ctx, audit.Server(), id+1, sqldb.ReportChange{Status: abuse.StatusDismissed})
			check(t, err)
		}
		check(t, db.Reports.Age(ctx, sqldb.ReportRetention-time.Hour))
		check(t, db.Reports.Prune(ctx))
		wantReports(t, db, "r2 r3 r4 unknown1")

		check(t, db.Reports.Age(ctx, 2*time.Hour))
		check(t, db.Reports.Prune(ctx))
		wantReports(t, db, "r4")
	})
}

func TestFloodAboutOneMakersLinksSparesOtherAnonymousLinks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.Reports.SetBounds(3, 4, 2, 10)
		report := func(code, maker string, count int) *link.Route {
			insert := anonymousInsert(code, maker, 0)
			check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}))
			addReports(t, db, &insert.Link.Route, code, count)
			return &insert.Link.Route
		}
		early := report("early", otherMaker, 1)
		for _, code := range []string{"a", "b", "c", "d"} {
			report(code, someMaker, 1)
		}
		report("e", someMaker, 2)
		report("late", otherMaker, 1)
		for _, route := range []*link.Route{early, nil} {
			err := db.Reports.Add(t.Context(), "address", "more", route)
			if errs.KindOf(err) != errs.KindRateLimited {
				t.Errorf("at twice the bound, got %v, want a rate limit", err)
			}
		}
		check(t, db.Reports.TrimQueue(t.Context()))
		wantReports(t, db, "early1 d1 e2 late1")
		if got := db.Reports.Evicted(); got != 4 {
			t.Errorf("%d evictions were counted, want 4", got)
		}
	})
}
