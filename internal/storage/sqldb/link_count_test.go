package sqldb_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestCountOfABlockAgreesWithTheStatusOfEachLink(t *testing.T) {
	const onHost = "https://spam.example/x"
	stopped := []link.Route{
		{URL: onHost},
		{URL: onHost, Disabled: true},
		{URL: "http://WWW.Spam.Example.:8080"},
		{Options: &link.Options{ExpiredURL: onHost}},
		{Options: &link.Options{Rules: []link.Rule{{URL: onHost}}}},
		{Options: &link.Options{Split: []link.Variant{{URL: onHost, Weight: 1}, {URL: onHost, Weight: 1}}}},
	}
	spared := []link.Route{
		{URL: "https://notspam.example/"},
		{URL: "https://spam.example.org/"},
		{URL: "https://shop.example/?from=https://spam.example/"},
		{Options: &link.Options{ExpiredURL: "https://shop.example/spam.example"}},
	}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for i, route := range append(spared, stopped...) {
			l := dbtest.NewLink(link.Alias, fmt.Sprint("link", i))
			if route.URL != "" {
				l.URL = route.URL
			}
			l.Options = route.Options
			l.Disabled = route.Disabled
			dbtest.Create(t, db, l)
		}
		gone := dbtest.NewLink(link.Alias, "gone")
		gone.URL = onHost
		dbtest.Create(t, db, gone)
		deleteLink(t, db, "gone")

		block := &link.Policy{Blocked: link.NewBlockSet("spam.example")}
		everybody := sqldb.LinkFilter{Owners: auth.AllOwners()}
		listed, err := db.Links.List(t.Context(),
			sqldb.LinkQuery{LinkFilter: everybody, Status: link.StatusBlocked, Policy: block, Limit: 100})
		check(t, err)
		count := db.Links.CountAffected(t.Context(), sqldb.CountQuery{
			Owners:  auth.AllOwners(),
			LeadsTo: block.Blocks,
			Host:    "spam.example",
			Policy:  &link.Policy{},
		})
		if count.Total != len(stopped) || count.Total != len(listed) || count.Active != count.Total-1 || count.Partial {
			t.Fatalf("got %#v, and %d links have the status; want %d", count, len(listed), len(stopped))
		}
		if len(count.Examples) != 5 || count.Examples[0].Link.ID != listed[0].ID || count.Examples[0].URL != onHost {
			t.Errorf("got the examples %+v; want the newest five, each with its blocked URL", count.Examples)
		}
	})
}

func TestCountSpansChunksAndGivesALowerBoundWhenTimeRunsOut(t *testing.T) {
	const links = sqldb.FirstChunkSize + 30
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.SetChunkSize(7)
		ana := addUser(t, db, "ana", auth.RoleMember)
		inserts := []*sqldb.LinkInsert{{Link: dbtest.NewLink(link.Alias, "anonymous")}}
		for i := range links {
			inserts = append(inserts, &sqldb.LinkInsert{Link: owned(ana, link.Alias, fmt.Sprint("link", i))})
		}
		check(t, db.Links.Create(t.Context(), inserts))
		query := sqldb.CountQuery{Owners: auth.OwnedBy(ana.ID), Policy: &link.Policy{}}
		if got := db.Links.CountAffected(t.Context(), query).String(); got != "530 links" {
			t.Errorf("got %q, want 530 links", got)
		}

		defer db.TakeScanSlots()()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if got := db.Links.CountAffected(ctx, query); !got.Partial || got.Total > sqldb.FirstChunkSize {
			t.Errorf("with no free slot: got %q, want a lower bound", got)
		}
	})
}
