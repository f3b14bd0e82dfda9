package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/auth"
	"atajo/internal/click"
	"atajo/internal/link"
	"atajo/internal/store"
	"atajo/internal/store/storetest"
)

// pruneAll repeats a step of pruning to its end. Any goroutine may call it.
func pruneAll(t *testing.T, step func(context.Context, time.Time) (bool, error), before time.Time) {
	t.Helper()
	for more := true; more; {
		var err error
		if more, err = step(t.Context(), before); err != nil {
			t.Error(err)
			return
		}
	}
}

// recordHours stores and folds one click in each hour from noon.
func recordHours(t *testing.T, s *store.Store, l *link.Link, hours int64) {
	t.Helper()
	var clicks []click.Click
	for hour := range hours {
		clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix() + hour*click.HourSeconds})
	}
	storetest.Record(t, s, clicks)
	storetest.FoldAll(t, s)
}

func rowsOf(t *testing.T, s *store.Store, subject click.Subject) (rows int) {
	t.Helper()
	check(t, s.Tallies(t.Context(), subject, 0, 1<<40, func([]byte) error { rows++; return nil }))
	return rows
}

func TestLedgerForgetsOnlyOldBatches(t *testing.T) {
	const old = 1100 // more than one step
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		l := storetest.NewLink(link.Alias, "sale")
		batches := []*click.Batch{batchOf(t, l, noon, 5000)}
		for range old {
			batches = append(batches, batchOf(t, l, noon.Add(-time.Millisecond), 1))
		}
		record(t, s, batches...)
		pruneAll(t, s.PruneLedger, noon)
		if forgotten := record(t, s, batches...); forgotten != old {
			t.Errorf("%d clicks were new again; want %d", forgotten, old)
		}
	})
}

func TestFeedLosesOnlyItsOldEndAndKeepsItsNewestChange(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		drafts := make([]*store.Draft, 1100) // more than one step
		for i := range drafts {
			drafts[i] = &store.Draft{Link: storetest.NewLink(link.Alias, fmt.Sprint("a", i))}
		}
		check(t, s.CreateLinks(t.Context(), drafts))
		feed := func() link.Feed {
			feed, err := s.Changes(t.Context(), 0, 10_000)
			check(t, err)
			return feed
		}
		whole := feed().Changes

		pruneAll(t, s.PruneChanges, time.Now().Add(-time.Hour))
		if got := feed().Changes; len(got) < len(drafts) || !slices.Equal(got, whole) {
			t.Errorf("%d of %d fresh changes are left", len(got), len(whole))
		}
		pruneAll(t, s.PruneChanges, time.Now().Add(time.Hour))
		if got := feed().Changes; !slices.Equal(got, whole[len(whole)-1:]) {
			t.Errorf("%d changes are left; want only the newest", len(got))
		}
	})
}

func TestRetentionRemovesWholeOldRowsAndKeepsTheTotal(t *testing.T) {
	const hours = 12 + 24 + 24
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		l := storetest.Create(t, s, storetest.NewLink(link.Alias, "sale"))
		recordHours(t, s, l, hours)
		pruneAll(t, s.MergeDays, noon.Add(36*time.Hour))
		for _, test := range []struct {
			before time.Duration
			left   int64
		}{{11 * time.Hour, hours}, {35 * time.Hour, 48}, {38*time.Hour - time.Second, 23}, {hours * time.Hour, 0}} {
			pruneAll(t, s.PruneTallies, noon.Add(test.before))
			if got := tallied(t, s, click.OfLink(l.ID), hours); got != test.left {
				t.Errorf("%d clicks are left after %v; want %d", got, test.before, test.left)
			}
		}
		if got, err := s.Link(t.Context(), l.Domain, l.Code); err != nil || got.Clicks != hours {
			t.Errorf("Link = %+v, %v; want %d clicks", got, err, hours)
		}
	})
}

func TestOnlyLinksDeletedLongAgoLoseTheirRows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		gone := storetest.Create(t, s, storetest.NewLink(link.Alias, "gone"))
		kept := storetest.Create(t, s, storetest.NewLink(link.Alias, "kept"))
		recordHours(t, s, gone, 3)
		recordHours(t, s, kept, 2)
		deleteLink(t, s, "gone")
		for _, test := range []struct {
			after time.Duration
			left  int64
		}{{-time.Hour, 3}, {time.Hour, 0}} {
			pruneAll(t, s.PruneDeletedLinks, time.Now().Add(test.after))
			got := []int64{tallied(t, s, click.OfLink(gone.ID), 24), tallied(t, s, click.OfLink(kept.ID), 24), tallied(t, s, click.Everything, 24)}
			if want := []int64{test.left, 2, 5}; !slices.Equal(got, want) {
				t.Errorf("the deleted link, the other and everything have %d clicks; want %d", got, want)
			}
		}
	})
}

func TestReadDuringMergesAndFoldsShowsEachClickOnce(t *testing.T) {
	const days, hours = 10, 10*24 - 12
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		l := storetest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		recordHours(t, s, l, hours)
		record(t, s, batchOf(t, l, noon, 1)) // late
		end := noon.Add(hours * time.Hour)

		var done atomic.Bool
		var working sync.WaitGroup
		defer working.Wait()
		working.Go(func() {
			together(3, func(i int) {
				if i == 0 {
					storetest.FoldAll(t, s)
				}
				pruneAll(t, s.MergeDays, end)
			})
			storetest.FoldAll(t, s) // what was skipped because another held its shard
			pruneAll(t, s.MergeDays, end)
			done.Store(true)
		})
		for last := false; !last; {
			last = done.Load()
			if got := tallied(t, s, click.OfLink(l.ID), hours); got != hours+1 {
				t.Fatalf("read %d clicks; want %d", got, hours+1)
			}
		}
		for _, subject := range []click.Subject{click.OfLink(l.ID), click.OfOwner(l.Owner), click.Everything} {
			if rows := rowsOf(t, s, subject); rows != days {
				t.Errorf("subject %d has %d rows; want %d", subject, rows, days)
			}
		}
	})
}
