package sqldb_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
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
func recordHours(t *testing.T, s *sqldb.DB, l *link.Link, hours int64) {
	t.Helper()
	var clicks []click.Click
	for hour := range hours {
		clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix() + hour*click.HourSeconds})
	}
	dbtest.Record(t, s, clicks)
	dbtest.RollUpAll(t, s)
}

func rowsOf(t *testing.T, s *sqldb.DB, subject click.Subject) (rows int) {
	t.Helper()
	check(t, s.Rollups.Aggregates(t.Context(), subject, 0, 1<<40, func([]byte) error { rows++; return nil }))
	return rows
}

func TestOldBatchCountsOnceWhateverTheLedgerHasDropped(t *testing.T) {
	const early = 1100 // more than one step
	longAgo := time.Now().Add(-3 * sqldb.LedgerRetention)
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "sale")
		sealed := func(producer int64, second int) *click.Batch {
			at := longAgo.Add(time.Duration(second) * time.Second)
			batch := dbtest.Batches(t, at, []click.Click{{Route: &l.Route, At: at.Unix()}})[0]
			batch.Producer = producer
			return batch
		}
		want := func(what string, clicks int64, tooOld int, batches ...*click.Batch) {
			t.Helper()
			recorded, err := s.Clicks.Record(t.Context(), batches)
			if err != nil || recorded.Clicks != clicks || len(recorded.TooOld) != tooOld {
				t.Errorf("%s: %d clicks, %d too old, %v; want %d and %d", what, recorded.Clicks, len(recorded.TooOld), err, clicks, tooOld)
			}
		}
		counted := []*click.Batch{sealed(2, 5000)}
		for second := range early {
			counted = append(counted, sealed(1, second))
		}
		want("at first", early+1, 0, counted...)
		pruneAll(t, s.Clicks.PruneLedger, time.Now().Add(-sqldb.LedgerRetention))
		want("while they are listed, since they came late", 0, 0, counted...)
		pruneAll(t, s.Clicks.PruneLedger, time.Now().Add(time.Minute))
		want("once they are dropped", 0, early+1, counted...)
		want("batches that had waited", 2, 0, sealed(1, early), sealed(3, 0))
	})
}

func TestFeedLosesOnlyItsOldEndAndKeepsItsNewestChange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		drafts := make([]*sqldb.LinkInsert, 1100) // more than one step
		for i := range drafts {
			drafts[i] = &sqldb.LinkInsert{Link: dbtest.NewLink(link.Alias, fmt.Sprint("a", i))}
		}
		check(t, s.Links.Create(t.Context(), drafts))
		feed := func() link.Feed {
			feed, err := s.Feed.Changes(t.Context(), 0, 10_000)
			check(t, err)
			return feed
		}
		whole := feed().Changes

		pruneAll(t, s.Feed.Prune, time.Now().Add(-time.Hour))
		if got := feed().Changes; len(got) < len(drafts) || !slices.Equal(got, whole) {
			t.Errorf("%d of %d fresh changes are left", len(got), len(whole))
		}
		pruneAll(t, s.Feed.Prune, time.Now().Add(time.Hour))
		if got := feed().Changes; !slices.Equal(got, whole[len(whole)-1:]) {
			t.Errorf("%d changes are left; want only the newest", len(got))
		}
	})
}

func TestRetentionRemovesWholeOldRowsAndKeepsTheTotal(t *testing.T) {
	const hours = 12 + 24 + 24
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
		recordHours(t, s, l, hours)
		for _, test := range []struct {
			before time.Duration
			left   int64
		}{{time.Hour - time.Second, hours}, {35 * time.Hour, 25}, {38*time.Hour - time.Second, 23}, {hours * time.Hour, 0}} {
			pruneAll(t, s.Rollups.Prune, noon.Add(test.before))
			if got := tallied(t, s, click.OfLink(l.ID), hours); got != test.left {
				t.Errorf("%d clicks are left after %v; want %d", got, test.before, test.left)
			}
		}
		if got, err := s.Links.Find(t.Context(), l.Domain, l.Code); err != nil || got.Clicks != hours {
			t.Errorf("Link = %+v, %v; want %d clicks", got, err, hours)
		}
	})
}

func TestOnlyLinksDeletedLongAgoLoseTheirRows(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		gone := dbtest.Create(t, s, dbtest.NewLink(link.Alias, "gone"))
		kept := dbtest.Create(t, s, dbtest.NewLink(link.Alias, "kept"))
		recordHours(t, s, gone, 3)
		recordHours(t, s, kept, 2)
		deleteLink(t, s, "gone")
		for _, test := range []struct {
			after time.Duration
			left  int64
		}{{-time.Hour, 3}, {time.Hour, 0}} {
			pruneAll(t, s.Rollups.PruneDeletedLinks, time.Now().Add(test.after))
			got := []int64{tallied(t, s, click.OfLink(gone.ID), 24), tallied(t, s, click.OfLink(kept.ID), 24), tallied(t, s, click.Everything, 24)}
			if want := []int64{test.left, 2, 5}; !slices.Equal(got, want) {
				t.Errorf("the deleted link, the other and everything have %d clicks; want %d", got, want)
			}
		}
	})
}

func TestReadDuringCompetingFoldsShowsEachClickOnce(t *testing.T) {
	const hours = 10 * 24
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		l := dbtest.Create(t, s, owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale"))
		recordHours(t, s, l, hours)
		record(t, s, batchOf(t, l, noon, 1)) // late

		var done atomic.Bool
		var working sync.WaitGroup
		defer working.Wait()
		working.Go(func() {
			together(3, func(int) { dbtest.RollUpAll(t, s) })
			dbtest.RollUpAll(t, s) // what was skipped because another held its shard
			done.Store(true)
		})
		for last := false; !last; {
			last = done.Load()
			if got := tallied(t, s, click.OfLink(l.ID), hours); got != hours+1 {
				t.Fatalf("read %d clicks; want %d", got, hours+1)
			}
		}
		for _, subject := range []click.Subject{click.OfLink(l.ID), click.OfOwner(l.Owner), click.Everything} {
			if rows := rowsOf(t, s, subject); rows != hours {
				t.Errorf("subject %d has %d rows; want %d", subject, rows, hours)
			}
		}
	})
}

func TestDayRowOfFormatOneIsReadAndPruned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := dbtest.OpenFile(t, path)
	l := dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
	recordHours(t, s, l, 1)
	dbtest.Exec(t, path, `UPDATE tallies SET start = start - start % 86400, span = 86400`)
	recordHours(t, s, l, 2)
	for _, test := range []struct {
		before time.Duration
		left   int64
	}{{0, 3}, {11 * time.Hour, 1}, {12 * time.Hour, 0}} {
		pruneAll(t, s.Rollups.Prune, noon.Add(test.before))
		if got := tallied(t, s, click.OfLink(l.ID), 2); got != test.left {
			t.Errorf("%d clicks are left after %v; want %d", got, test.before, test.left)
		}
	}
}
