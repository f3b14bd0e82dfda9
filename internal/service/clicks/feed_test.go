package clicks_test

import (
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/clicks"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

// follow reads the feed to its end, advances the query's cursor, and returns the times of the clicks.
func (s *site) follow(q *clicks.FeedQuery) []int {
	s.t.Helper()
	var seconds []int
	for {
		page, err := s.Clicks.ReadFeed(s.t.Context(), *q)
		servicetest.Check(s.t, err)
		seconds = append(seconds, s.seconds(page.Clicks)...)
		q.Cursor = page.Next
		if !page.More {
			return seconds
		}
	}
}

func (s *site) followAll(firstOnly bool) []int {
	s.t.Helper()
	return s.follow(&clicks.FeedQuery{Owners: auth.AllOwners(), FirstOnly: firstOnly, Limit: 7})
}

func (s *site) botClickAt(l *link.Link, seconds int) click.Click {
	c := s.clickAt(l, seconds)
	c.Bot = "curl"
	return c
}

func (s *site) wantExpired(cursor string) {
	s.t.Helper()
	_, err := s.Clicks.ReadFeed(s.t.Context(), clicks.FeedQuery{Owners: auth.AllOwners(), Cursor: cursor})
	if !errors.Is(err, clicks.ErrCursorExpired) {
		s.t.Fatalf("got %v; want an expired cursor", err)
	}
}

func TestFeedGivesEachClickOnceInTheOrderRecorded(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ana := s.AddMember("ana")
		all := []*link.Link{s.AddLink(ana, "a", links.Fields{}), s.AddLink(ana, "b", links.Fields{})}
		all = append(all, s.AddLink(s.Admin, "c", links.Fields{}))
		rng := rand.New(rand.NewPCG(1, 2))
		query := clicks.FeedQuery{Owners: auth.OwnedBy(ana.Account.ID)}
		var got, want []int
		for round := range 12 {
			var batch []click.Click
			for i := range 10 {
				l := all[rng.IntN(len(all))]
				at := 1000 - 10*round + i // Each batch is older than the one before.
				batch = append(batch, s.clickAt(l, at))
				if l.Owner == ana.Account.ID {
					want = append(want, at)
				}
			}
			s.record(batch...)
			if round%4 == 0 {
				dbtest.CompactClickLog(t, s.DB)
			}
			query.Limit = 1 + rng.IntN(8)
			page, err := s.Clicks.ReadFeed(t.Context(), query)
			servicetest.Check(t, err)
			got = append(got, s.seconds(page.Clicks)...)
			query.Cursor = page.Next
		}
		wantEqual(t, "ana's clicks", append(got, s.follow(&query)...), want)
		head, err := s.Clicks.FeedHead(t.Context())
		servicetest.Check(t, err)
		wantEqual(t, "the last cursor", query.Cursor, head)
	})
}

func TestFeedCursorOutlivesErasingDeletingAndMoving(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ctx := t.Context()
		ana := s.AddMember("ana")
		bea := s.AddMember("bea")
		erased := s.AddLink(ana, "erased", links.Fields{})
		deleted := s.AddLink(ana, "deleted", links.Fields{})
		moved := s.AddLink(ana, "moved", links.Fields{})
		kept := s.AddLink(ana, "kept", links.Fields{})
		s.record(s.clickAt(kept, 1), s.clickAt(erased, 2), s.clickAt(kept, 3), s.clickAt(erased, 4),
			s.clickAt(deleted, 5), s.clickAt(moved, 6))
		s.record(s.clickAt(erased, 7))
		page, err := s.Clicks.ReadFeed(ctx, clicks.FeedQuery{Owners: auth.AllOwners()})
		servicetest.Check(t, err)

		servicetest.Check(t, s.Clicks.Erase(ctx, ana, erased))
		servicetest.Check(t, s.Links.Delete(ctx, ana, link.Ref{Code: "deleted"}))
		_, err = s.Links.Edit(ctx, s.Admin, link.Ref{Code: "moved"}, links.Fields{Owner: new("bea")})
		servicetest.Check(t, err)
		s.record(s.clickAt(erased, 8))
		for _, when := range []string{"at once", "after the purge"} {
			from := func(p auth.Principal, cursor string) []int {
				return s.follow(&clicks.FeedQuery{Owners: auth.OwnedBy(p.Account.ID), Cursor: cursor})
			}
			wantEqual(t, "ana's clicks "+when, from(ana, page.CursorAfter(1)), []int{3, 8})
			wantEqual(t, "bea's clicks "+when, from(bea, page.CursorAfter(1)), []int{6})
			wantEqual(t, "those after an emptied block "+when, from(ana, page.Next), []int{8})
			wantEqual(t, "the first clicks "+when, s.followAll(true), []int{1, 6, 8})
			dbtest.CompactClickLog(t, s.DB)
		}
		status, err := s.DB.ClickLog.Status(ctx)
		servicetest.Check(t, err)
		wantEqual(t, "tombstones are left", status.HasTombstones, false)
	})
}

func TestFeedCursorExpiresOnlyIfItWouldSkipClicks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ctx := t.Context()
		l := s.AddLink(s.Admin, "a", links.Fields{})
		idle := clicks.FeedQuery{Owners: auth.OwnedBy(s.AddMember("ana").Account.ID)}
		s.follow(&idle)
		beforeAll := idle.Cursor
		s.record(s.clickAt(l, 1), s.clickAt(l, 2))
		s.follow(&idle)
		inside, err := s.Clicks.ReadFeed(ctx, clicks.FeedQuery{Owners: auth.AllOwners(), Limit: 1})
		servicetest.Check(t, err)

		dbtest.CompactClickLog(t, s.DB)
		s.record(s.clickAt(l, 3)) // This one is pending, and so must stay.
		bounds := sqldb.FeedBounds{RecordedFrom: math.MaxInt64, MaxBytes: math.MaxInt64}
		_, err = s.DB.ClickLog.TrimFeed(ctx, bounds)
		servicetest.Check(t, err)

		s.wantExpired(beforeAll)
		s.wantExpired(inside.Next)
		idle.Owners = auth.AllOwners()
		wantEqual(t, "the clicks after the idle owner's cursor", s.follow(&idle), []int{3})
		wantEqual(t, "the clicks without a cursor", s.followAll(false), []int{3})

		other := newSite(t, servicetest.New(t))
		other.wantExpired(idle.Cursor)
		other.record(other.clickAt(other.AddLink(other.Admin, "a", links.Fields{}), 4))
		other.wantExpired(idle.Cursor)
	})
}

func TestFeedKeepsToItsShareOfTheLog(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		const (
			maxBytes = 8000
			batches  = 30
		)
		l := s.AddLink(s.Admin, "a", links.Fields{})
		for i := range batches {
			s.record(s.clickAt(l, i))
		}
		config := eventlog.Config{Retention: math.MaxInt64, MaxBytes: maxBytes, Log: slog.Default()}
		servicetest.Check(t, eventlog.NewWorker(s.DB, config).Settle(t.Context()))
		status, err := s.DB.ClickLog.FeedStatus(t.Context())
		servicetest.Check(t, err)
		got := s.followAll(false)
		if status.Bytes > maxBytes/4 || len(got) < 5 || len(got) == batches || got[len(got)-1] != batches-1 {
			t.Errorf("the feed has %v in %d bytes; want the newest that fit in a quarter", got, status.Bytes)
		}
		wantEqual(t, "the listed clicks", len(s.all(s.Admin, clicks.Query{})), batches)
	})
}

func TestFirstClickIsThatOfAPersonAndComesOnce(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		a := s.AddLink(s.Admin, "a", links.Fields{})
		b := s.AddLink(s.Admin, "b", links.Fields{})
		old := s.AddLink(s.Admin, "old", links.Fields{})
		sumsOnly := dbtest.Batches(t, time.Now(), []click.Click{s.clickAt(old, 0)})
		sumsOnly[0].Block = nil
		twice := dbtest.Batches(t, time.Now(), []click.Click{
			s.botClickAt(a, 20), s.clickAt(a, 22), s.clickAt(a, 21), s.botClickAt(b, 23), s.clickAt(old, 24),
		})
		s.record(s.botClickAt(a, 10))
		for _, batches := range [][]*click.Batch{sumsOnly, twice, twice} {
			_, err := s.DB.Clicks.Record(t.Context(), batches)
			servicetest.Check(t, err)
		}
		s.record(s.clickAt(a, 1), s.clickAt(b, 30))
		wantEqual(t, "the first clicks", s.followAll(true), []int{21, 30})
	})
}

func TestFirstClickComesOnceFromConcurrentAndQueuedTotals(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		var (
			batch []click.Click
			want  []int
		)
		for i := range 200 { // That many are queued on SQLite.
			batch = append(batch, s.clickAt(s.AddLink(s.Admin, "link-"+strconv.Itoa(i), links.Fields{}), i))
			want = append(want, i)
		}
		s.DB.SetBusy(true)
		var recorders sync.WaitGroup
		for range 4 {
			batches := dbtest.Batches(t, time.Now(), batch)
			recorders.Go(func() {
				if _, err := s.DB.Clicks.Record(t.Context(), batches); err != nil {
					t.Error(err)
				}
			})
		}
		recorders.Wait()

		// An erasure makes the process forget which links are opened, so that it must read the totals.
		other := s.AddLink(s.Admin, "other", links.Fields{})
		s.record(s.clickAt(other, 0))
		servicetest.Check(t, s.Clicks.Erase(t.Context(), s.Admin, other))
		s.record(batch...)
		wantEqual(t, "the first clicks", slices.Sorted(slices.Values(s.followAll(true))), want)
	})
}

func TestFirstClickComesOnceWhileItsTotalIsLocked(t *testing.T) {
	t.Parallel()
	database := sqldb.Postgres{URL: servers.Postgres(t)}
	s := newSite(t, servicetest.On(t, dbtest.OpenPostgres(t, database)))
	otherNode := dbtest.OpenPostgres(t, database)
	l := s.AddLink(s.Admin, "a", links.Fields{})
	s.record(s.botClickAt(l, 1))

	session := dbtest.Hold(t, database.URL, `SELECT FROM link_totals FOR UPDATE`)
	s.record(s.clickAt(l, 2))
	session.Release()
	dbtest.Record(t, otherNode, []click.Click{s.clickAt(l, 3)}) // The click before is still deferred.
	wantEqual(t, "the first clicks", s.followAll(true), []int{2})
}

func TestAnAccountHasOnlySoManyWaitingReaders(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	open := func(p auth.Principal, waits bool) (*clicks.FeedReader, error) {
		return s.Clicks.OpenFeed(t.Context(), p, clicks.FeedRequest{Waits: waits})
	}
	var last *clicks.FeedReader
	for range clicks.MaxFeedWaiters {
		var err error
		last, err = open(s.Admin, true)
		servicetest.Check(t, err)
	}
	_, err := open(s.Admin, true)
	servicetest.WantError(t, err, errs.KindRateLimited, "close one")
	_, err = open(s.Admin, false)
	servicetest.Check(t, err)
	_, err = open(s.AddMember("ana"), true)
	servicetest.Check(t, err)
	last.Close()
	_, err = open(s.Admin, true)
	servicetest.Check(t, err)
}
