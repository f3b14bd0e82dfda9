package sqldb_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// createNumbered stores links that were made a second apart, from noon on. prepare may change each before that.
func createNumbered(t *testing.T, db *sqldb.DB, count int, prepare func(*link.Link)) []*link.Link {
	t.Helper()
	links := make([]*link.Link, count)
	inserts := make([]*sqldb.LinkInsert, count)
	for i := range links {
		links[i] = dbtest.NewLink(link.Generated, fmt.Sprint("n", i))
		links[i].CreatedAt = noon.Add(time.Duration(i) * time.Second)
		prepare(links[i])
		inserts[i] = &sqldb.LinkInsert{Link: links[i]}
	}
	check(t, db.Links.Create(t.Context(), inserts))
	return links
}

// wantMatching expects the links of all owners that a filter selects, both from an export and from a list.
func wantMatching(t *testing.T, db *sqldb.DB, filter sqldb.LinkFilter, want []*link.Link) {
	t.Helper()
	filter.Owners = auth.AllOwners()
	var exported []*link.Link
	check(t, db.Links.EachMatching(t.Context(), filter, func(l *link.Link) error {
		exported = append(exported, l)
		return nil
	}))
	listed, err := db.Links.List(t.Context(), sqldb.LinkQuery{LinkFilter: filter, Limit: 1000})
	check(t, err)
	slices.Reverse(listed)
	isSame := func(a, b *link.Link) bool { return a.ID == b.ID }
	if !slices.EqualFunc(exported, want, isSame) || !slices.EqualFunc(listed, want, isSame) {
		t.Errorf("got %d links exported and %d listed; want the %d expected", len(exported), len(listed), len(want))
	}
}

func deleteAllDue(t *testing.T, db *sqldb.DB) {
	t.Helper()
	var pass sqldb.DeletionPass
	for more := true; more; {
		var err error
		more, err = db.Links.DeleteDue(t.Context(), &pass)
		check(t, err)
	}
}

func makeDue(l *link.Link) { l.SetOptions(link.Options{DeleteAt: time.Unix(1000, 0).UTC()}) }

func TestRangeOfCreationSpansChunksAndPages(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		links := createNumbered(t, db, 620, func(*link.Link) {})
		filter := sqldb.LinkFilter{CreatedFrom: links[10].CreatedAt, CreatedTo: links[600].CreatedAt}
		wantMatching(t, db, filter, links[10:601])
	})
}

func TestQueuedTotalsCountAsOpened(t *testing.T) {
	db := dbtest.Open(t)
	links := createNumbered(t, db, 300, func(*link.Link) {})
	clicks := make([]click.Click, len(links))
	for i, l := range links {
		clicks[i] = click.Click{Route: &l.Route, At: noon.Unix()}
		if i >= 200 {
			clicks[i].Bot = "curl"
		}
	}
	db.SetBusy(true)
	dbtest.Record(t, db, clicks)
	db.SetBusy(false)
	wantMatching(t, db, sqldb.LinkFilter{Opened: new(true)}, links[:200])
	wantMatching(t, db, sqldb.LinkFilter{Opened: new(false)}, links[200:])
}

func TestDeferredTotalsCountAsOpened(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	links := createNumbered(t, db, 2, func(*link.Link) {})
	dbtest.Record(t, db, []click.Click{{Route: &links[0].Route, At: noon.Unix(), Bot: "curl"}})
	dbtest.Hold(t, url, `SELECT FROM link_totals FOR UPDATE`)
	dbtest.Record(t, db, []click.Click{{Route: &links[0].Route, At: noon.Unix()}})
	wantMatching(t, db, sqldb.LinkFilter{Opened: new(true)}, links[:1])
	wantMatching(t, db, sqldb.LinkFilter{Opened: new(false)}, links[1:])
}

func TestLockedRowDelaysOnlyItsOwnDeletion(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	links := createNumbered(t, db, 10, makeDue)
	person := dbtest.Hold(t, url, `SELECT FROM links WHERE key = 'n3' FOR UPDATE`)
	deleteAllDue(t, db)
	wantMatching(t, db, sqldb.LinkFilter{}, links[3:4])
	person.Release()
	deleteAllDue(t, db)
	wantMatching(t, db, sqldb.LinkFilter{}, nil)
}

func TestDueLinksGoWithTheirClicks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		links := createNumbered(t, db, 260, makeDue)
		dbtest.Record(t, db, []click.Click{{Route: &links[255].Route, At: noon.Unix()}})
		deleteAllDue(t, db)
		wantMatching(t, db, sqldb.LinkFilter{}, nil)
		tombstones, err := db.ClickLog.Tombstones(t.Context(), nil)
		check(t, err)
		isDue, err := db.Links.HasDueDeletions(t.Context())
		check(t, err)
		if len(tombstones) != 1 || tombstones[links[255].ID] == 0 || isDue {
			t.Errorf("tombstones = %v, due = %t; want one for the clicked link, and nothing due", tombstones, isDue)
		}
	})
}
