package sqldb_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestFeedNamesTheStoredKeyOfEachChange(t *testing.T) {
	const marker = "" // A marker is a change that names no link.
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		start := feedHead(t, db).Head
		dbtest.Create(t, db, dbtest.NewLink(link.Generated, "AbCdEfG"))
		dbtest.Create(t, db, dbtest.NewLink(link.Imported, "Old"))
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "Sale"))
		editLink(t, db, "SALE", func(l *link.Link) { l.Disabled = true })
		deleteLink(t, db, "AbCdEfG")
		replacement := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Alias, "AbCdEfG"), ReplaceAnyDeleted: true}
		check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{replacement}))
		want := []string{
			marker, marker, // the two new links that are not aliases
			"sale",               // the new alias
			"sale",               // its edit
			"AbCdEfG",            // the deletion
			"AbCdEfG", "abcdefg", // the replaced link, and the alias that replaces it
		}

		feed, err := db.Feed.Changes(t.Context(), start+1, 100)
		check(t, err)
		var got []string
		for _, change := range feed.Changes {
			got = append(got, change.Key.Code)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("changed keys = %q; want %q", got, want)
		}

		recent, err := db.Feed.RecentChanges(t.Context(), 2)
		if err != nil || !slices.Equal(recent.Changes, feed.Changes[len(want)-2:]) {
			t.Errorf("RecentChanges = %+v, %v; want the last two in order", recent, err)
		}
		beyond, err := db.Feed.Changes(t.Context(), feed.Head+1, 100)
		if err != nil || beyond.Head != feed.Head || len(beyond.Changes) > 0 {
			t.Errorf("Changes beyond the head = %+v, %v; want only the head", beyond, err)
		}
	})
}

func TestPollerSeesNoGapAmongConcurrentChanges(t *testing.T) {
	const writers = 20
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		createAndEdit := func(i int) {
			code := fmt.Sprint("alias", i)
			insert := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Alias, code)}
			if err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}); err != nil {
				t.Error(err)
			}
			editLink(t, db, code, func(l *link.Link) { l.Disabled = true })
		}

		start := feedHead(t, db).Head
		cursor := start
		poll := func() {
			feed, err := db.Feed.Changes(t.Context(), cursor+1, 1000)
			check(t, err)
			for _, change := range feed.Changes {
				cursor++
				if change.Seq != cursor {
					t.Fatalf("the next change is %d; want %d", change.Seq, cursor)
				}
			}
			if cursor != feed.Head {
				t.Fatalf("the changes end at %d, and the head is %d", cursor, feed.Head)
			}
		}

		readDuring(func() { concurrently(writers, createAndEdit) }, poll)
		if got := cursor - start; got != 2*writers {
			t.Errorf("saw %d changes; want %d", got, 2*writers)
		}
	})
}

func TestRouteAndItsVersionComeFromOneSnapshot(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		// The link's URL is the number of edits so far, and each edit adds one change to the feed.
		l := dbtest.NewLink(link.Alias, "sale")
		l.URL = "0"
		dbtest.Create(t, db, l)
		start := feedHead(t, db)

		edit := func() {
			for i := range 50 {
				editLink(t, db, "sale", func(l *link.Link) { l.URL = strconv.Itoa(i + 1) })
			}
		}
		readDuring(edit, func() {
			found, err := db.Links.Route(t.Context(), l.Key())
			check(t, err)
			if found.Route.URL != fmt.Sprint(found.Seq-start.Head) || found.Epoch != start.Epoch {
				t.Fatalf("edit %s came with %+v, and the edits began at %+v", found.Route.URL, found, start)
			}
		})
	})
}

func TestCreatesAddMarkersAtABoundedRate(t *testing.T) {
	db := dbtest.Open(t)
	db.LimitMarkers(3)
	start := feedHead(t, db).Head
	for i := range 10 {
		dbtest.Create(t, db, dbtest.NewLink(link.Generated, fmt.Sprint("code", i)))
	}
	if markers := feedHead(t, db).Head - start; markers != 3 {
		t.Errorf("the feed has %d markers; want 3", markers)
	}
}

func TestEpochEndsOnlyOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		oldEpoch := feedHead(t, db).Epoch
		concurrently(8, func(int) {
			if err := db.Feed.EndEpoch(t.Context(), oldEpoch); err != nil {
				t.Error(err)
			}
		})
		newEpoch := feedHead(t, db).Epoch
		if newEpoch == oldEpoch {
			t.Error("the epoch did not end")
		}

		check(t, db.Feed.EndEpoch(t.Context(), oldEpoch))
		if feedHead(t, db).Epoch != newEpoch {
			t.Error("ending the old epoch again ended the new one")
		}
	})
}

func TestPruningTheFeedKeepsRecentChangesAndAlwaysTheNewest(t *testing.T) {
	const aliases = 1100 // more changes than one call of Prune deletes
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		inserts := make([]*sqldb.LinkInsert, aliases)
		for i := range inserts {
			inserts[i] = &sqldb.LinkInsert{Link: dbtest.NewLink(link.Alias, fmt.Sprint("a", i))}
		}
		check(t, db.Links.Create(t.Context(), inserts))
		readChanges := func() []link.Change {
			feed, err := db.Feed.Changes(t.Context(), 0, 10_000)
			check(t, err)
			return feed.Changes
		}
		all := readChanges()

		pruneAll(t, db.Feed.Prune, time.Now().Add(-time.Hour))
		if got := readChanges(); len(got) < aliases || !slices.Equal(got, all) {
			t.Errorf("%d of %d recent changes are left", len(got), len(all))
		}
		pruneAll(t, db.Feed.Prune, time.Now().Add(time.Hour))
		if got := readChanges(); !slices.Equal(got, all[len(all)-1:]) {
			t.Errorf("%d changes are left; want only the newest", len(got))
		}
	})
}
