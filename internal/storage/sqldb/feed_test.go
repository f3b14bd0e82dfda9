package sqldb_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func head(t *testing.T, s *sqldb.DB) link.Feed {
	t.Helper()
	feed, err := s.Feed.RecentChanges(t.Context(), 1)
	check(t, err)
	return feed
}

func TestFeedNamesTheStoredKeyOfEachChange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		start := head(t, s).Head
		dbtest.Create(t, s, dbtest.NewLink(link.Generated, "AbCdEfG"))
		dbtest.Create(t, s, dbtest.NewLink(link.Imported, "Old"))
		dbtest.Create(t, s, dbtest.NewLink(link.Alias, "Sale"))
		editLink(t, s, "SALE", func(l *link.Link) { l.Disabled = true })
		deleteLink(t, s, "AbCdEfG")
		check(t, s.Links.Create(t.Context(), []*sqldb.LinkInsert{{Link: dbtest.NewLink(link.Alias, "AbCdEfG"), ReplaceAnyDeleted: true}}))

		feed, err := s.Feed.Changes(t.Context(), start+1, 100)
		check(t, err)
		var got []string
		for _, change := range feed.Changes {
			got = append(got, change.Key.Code) // a new link that is no alias has a marker, which names none
		}
		if want := []string{"", "", "sale", "sale", "AbCdEfG", "AbCdEfG", "abcdefg"}; !slices.Equal(got, want) {
			t.Fatalf("changed keys = %q; want %q", got, want)
		}
		if recent, err := s.Feed.RecentChanges(t.Context(), 2); err != nil || !slices.Equal(recent.Changes, feed.Changes[5:]) {
			t.Errorf("RecentChanges = %+v, %v; want the last two in order", recent, err)
		}
		if beyond, err := s.Feed.Changes(t.Context(), feed.Head+1, 100); err != nil || beyond.Head != feed.Head || len(beyond.Changes) > 0 {
			t.Errorf("Changes beyond the head = %+v, %v; want only the head", beyond, err)
		}
	})
}

func TestPollerSeesNoGapAmongConcurrentChanges(t *testing.T) {
	const writers = 20
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		start := head(t, s).Head
		var (
			writing sync.WaitGroup
			written atomic.Bool
		)
		defer writing.Wait()
		writing.Go(func() {
			defer written.Store(true)
			together(writers, func(i int) {
				code := fmt.Sprint("alias", i)
				if err := s.Links.Create(t.Context(), []*sqldb.LinkInsert{{Link: dbtest.NewLink(link.Alias, code)}}); err != nil {
					t.Error(err)
				}
				editLink(t, s, code, func(l *link.Link) { l.Disabled = true })
			})
		})

		cursor := start
		for last := false; !last; {
			last = written.Load()
			feed, err := s.Feed.Changes(t.Context(), cursor+1, 1000)
			check(t, err)
			for _, change := range feed.Changes {
				if cursor++; change.Seq != cursor {
					t.Fatalf("change %d stands where %d should", change.Seq, cursor)
				}
			}
			if cursor != feed.Head {
				t.Fatalf("the changes end at %d, and the head is %d", cursor, feed.Head)
			}
		}
		if cursor-start != 2*writers {
			t.Errorf("saw %d changes; want %d", cursor-start, 2*writers)
		}
	})
}

func TestStampIsExactlyAsOldAsTheRow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "sale")
		l.URL = "0" // the number of edits so far
		dbtest.Create(t, s, l)
		start := head(t, s)
		var (
			editing sync.WaitGroup
			edited  atomic.Bool
		)
		defer editing.Wait()
		editing.Go(func() {
			defer edited.Store(true)
			for i := range 50 {
				editLink(t, s, "sale", func(l *link.Link) { l.URL = strconv.Itoa(i + 1) })
			}
		})
		for !edited.Load() {
			found, err := s.Links.Route(t.Context(), l.Key())
			check(t, err)
			if found.Route.URL != fmt.Sprint(found.Seq-start.Head) || found.Epoch != start.Epoch {
				t.Fatalf("edit %s came with %+v, and the edits began at %+v", found.Route.URL, found, start)
			}
		}
	})
}

func TestCreatesAddMarkersAtABoundedRate(t *testing.T) {
	s := dbtest.Open(t)
	s.LimitMarkers(3)
	start := head(t, s).Head
	for i := range 10 {
		dbtest.Create(t, s, dbtest.NewLink(link.Generated, fmt.Sprint("code", i)))
	}
	if markers := head(t, s).Head - start; markers != 3 {
		t.Errorf("the feed has %d markers; want 3", markers)
	}
}

func TestEpochEndsOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		old := head(t, s).Epoch
		together(8, func(int) {
			if err := s.Feed.EndEpoch(t.Context(), old); err != nil {
				t.Error(err)
			}
		})
		fresh := head(t, s).Epoch
		if fresh == old {
			t.Error("the epoch did not end")
		}
		check(t, s.Feed.EndEpoch(t.Context(), old))
		if head(t, s).Epoch != fresh {
			t.Error("ending the old epoch again ended the new one")
		}
	})
}
