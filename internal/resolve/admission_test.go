package resolve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestOnlyLookupsThatFindNothingUseUpTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission(ratelimit.Rate{N: 100, Per: time.Second})
		timeFor := func(count int, missed bool) time.Duration {
			start := time.Now()
			for range count {
				must(t, a.acquire(t.Context(), 0))
				a.release(missed)
			}
			return time.Since(start)
		}
		if took := timeFor(10_000, false); took > 0 {
			t.Errorf("look-ups of links waited for %v", took)
		}
		if took := timeFor(300, true).Round(time.Second); took != 2*time.Second {
			t.Errorf("a burst and 200 more unknown codes took %v; want 2s", took)
		}
	})
}

func TestVisitorsGoAheadOfScannersWhoAreShedInTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const scanners = 1000
		a := newAdmission(ratelimit.Rate{N: 100, Per: time.Second})
		var (
			scan           sync.WaitGroup
			admitted, shed atomic.Int64
		)
		for range scanners {
			scan.Go(func() {
				if err := a.acquire(t.Context(), laneFor(Hints{ConnectionMissed: true}, true)); err != nil {
					shed.Add(1)
					return
				}
				admitted.Add(1)
				a.release(true)
			})
		}
		synctest.Wait()

		for name, lane := range map[string]int{
			"a new connection":     laneFor(Hints{}, true),
			"another form of code": laneFor(Hints{ConnectionMissed: true}, false),
			"the most suspicious":  laneFor(Hints{ConnectionMissed: true, AddressMissed: true}, true),
		} {
			before := admitted.Load()
			must(t, a.acquire(t.Context(), lane))
			if ahead := admitted.Load() - before; ahead > 1 {
				t.Errorf("%s: %d scanners went first", name, ahead)
			}
			a.release(false)
			synctest.Wait()
		}

		scan.Wait()
		if want := int64(100 + 100*admissionTimeout/time.Second); admitted.Load() > want || shed.Load() == 0 {
			t.Errorf("%d were admitted and %d shed; want at most %d admitted", admitted.Load(), shed.Load(), want)
		}
		if a.waiting != 0 || a.running != 0 {
			t.Errorf("%d still wait, and %d run", a.waiting, a.running)
		}
	})
}

func TestFewLookupsRunAtOnceWhileMostFindNothing(t *testing.T) {
	for missed, want := range map[bool]int{false: maxAdmitted, true: maxAdmittedInScan} {
		synctest.Test(t, func(t *testing.T) {
			a := newAdmission(ratelimit.Rate{})
			for range missShareWindow {
				must(t, a.acquire(t.Context(), 0))
				a.release(missed)
			}
			running := 0
			for a.acquire(t.Context(), 0) == nil {
				running++
			}
			if running != want {
				t.Errorf("missed is %t: %d look-ups ran at once; want %d", missed, running, want)
			}
		})
	}
}

func TestWithoutTokensOnlyIssuedCodesAndCachedAnswersAreServed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		n := newTestNode(t, db)
		n.admission = newAdmission(ratelimit.Rate{N: 2, Per: 24 * time.Hour})
		n.create(link.Alias, "sale")
		n.create(link.Alias, "cold")
		id, err := db.Links.ReserveIDs(t.Context(), 0)
		must(t, err)
		issued, err := n.issued.encoders[code.MinLength].Encode(id + sqldb.IDBlock + 1) // in a block yet to be reserved
		must(t, err)
		n.create(link.Generated, issued)
		n.catchUp()
		must(t, n.reloadIDs(t.Context()))

		n.wantStatus(link.StatusActive, "SALE", "sale") // These use up no token.
		n.wantStatus(statusNotFound, "absent")
		n.wantStatus(link.StatusActive, "sale...") // A misspelling of a cached link does.

		ended, cancel := context.WithCancel(t.Context()) // so that a visit which has to wait is shed at once
		cancel()
		for text, want := range map[string]error{issued: nil, "sale": nil, "cold": ErrShed, "zzzzzzz": ErrShed} {
			ctx := t.Context()
			if want != nil {
				ctx = ended
			}
			_, err := n.ResolveVisit(ctx, link.DefaultDomain, text, Hints{Issued: n.IsIssued(text)})
			if !errors.Is(err, want) {
				t.Errorf("%s: %v; want %v", text, err, want)
			}
		}
	})
}

func TestLargeLinksAreLeftOutOfBatchesAndReadAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		large := dbtest.NewLink(link.Alias, "Large")
		rule := link.Rule{If: link.Conditions{Country: []string{"DE"}}, URL: strings.Repeat("a", link.LargeBytes)}
		large.SetOptions(link.Options{Rules: []link.Rule{rule}})
		dbtest.Create(t, db, large)

		routes, err := db.Routes.Read(t.Context(), []link.Key{large.Key()})
		must(t, err)
		if _, err := routes.Get(large.Key()); !errors.Is(err, sqldb.ErrLargeRoute) {
			t.Errorf("a batch gave the error %v for a large link", err)
		}
		for _, spelling := range []string{"large", "Large", "LARGE."} {
			route, err := newTestNode(t, db).visit(spelling)
			must(t, err)
			if !slices.Equal(slices.Collect(route.Targets()), []string{large.URL, rule.URL}) {
				t.Errorf("%s: the link is not whole: %.200s", spelling, fmt.Sprint(route.Options))
			}
		}
	})
}
