package resolve

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestCodeIsFoundDespiteTrailingPunctuationOrAnAliasInAnotherCase(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Generated, "abcdefg")
	n.create(link.Generated, "MiXeD00")
	n.create(link.Alias, "mixed00")
	n.create(link.Alias, "Caf\u00e9")
	n.create(link.Imported, "abcdefg!")

	// This maps a visited code to the code of its link, or to "" for "not found".
	tests := map[string]string{
		"abcdefg":     "abcdefg",
		"abcdefg).":   "abcdefg",
		"abcdefg/":    "abcdefg",
		"abcdefg!":    "abcdefg!",
		"ABCDEFG":     "",
		"MiXeD00":     "MiXeD00",
		"MiXeD00,":    "MiXeD00",
		"MIXED00":     "mixed00",
		"mixed00":     "mixed00",
		"Caf\u00e9":   "Caf\u00e9",
		"CAFE\u0301.": "Caf\u00e9",
		"cafe":        "",
	}
	for _, cache := range []string{"cold", "warm"} {
		for code, want := range tests {
			route, err := n.visit(code)
			if want == "" {
				if !errors.Is(err, link.ErrNotFound) {
					t.Errorf("%s: %q leads to %+v, %v; want not found", cache, code, route, err)
				}
			} else if err != nil || route.Code != want {
				t.Errorf("%s: %q leads to %+v, %v; want %q", cache, code, route, err, want)
			}
		}
	}
}

func TestCachedAliasDoesNotHideAnUncachedCodeInAnotherCase(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Generated, "MiXeD00")
	n.create(link.Alias, "mixed00")
	n.wantStatus(link.StatusActive, "mixed00")
	if route := n.Cached(link.DefaultDomain, "MiXeD00", time.Now()); route != nil {
		t.Errorf("Cached = %+v; want nil", route)
	}
}

func TestImpossibleCodesCostNoRead(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.wantStatus(statusNotFound, "", "a\x00b", "\xff", strings.Repeat("a", 5000))
	n.wantPrimaryReads(0)
}

func TestCacheKeysDoNotRetainTrimmedPunctuation(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "too-long-to-be-inlined")
	tail := strings.Repeat(".", 16<<10)
	known := "too-long-to-be-inlined" + tail
	absent := "other" + tail
	n.wantStatus(link.StatusActive, known)
	n.wantStatus(statusNotFound, absent)

	c := n.caches.Load()
	for key := range c.routes.Keys() {
		if unsafe.StringData(key.longCode) == unsafe.StringData(known) {
			t.Error("a found link keeps the untrimmed code in memory")
		}
	}
	for key := range c.notFound.Keys() {
		if unsafe.StringData(key.Code) == unsafe.StringData(absent) {
			t.Error(`a "not found" keeps the untrimmed code in memory`)
		}
	}
}

func TestConcurrentVisitsToAColdCodeShareOneRead(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Generated, "AbCdEfG")
	paused, resume := n.pauseNextLoad()
	var started, visits sync.WaitGroup
	for range 5000 {
		started.Add(1)
		visits.Go(func() {
			started.Done()
			n.wantStatus(link.StatusActive, "AbCdEfG")
		})
	}
	started.Wait()
	<-paused
	resume()
	visits.Wait()
	n.wantPrimaryReads(1)
}

func TestLoadContinuesAfterItsFirstVisitIsCanceled(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	paused, resume := n.pauseNextLoad()
	ctx, cancel := context.WithCancel(t.Context())
	var visit sync.WaitGroup
	visit.Go(func() { _, _ = n.ResolveVisit(ctx, link.DefaultDomain, "sale", Hints{}) })
	<-paused
	cancel()
	resume()
	visit.Wait()

	n.wantStatus(link.StatusActive, "sale")
	n.wantPrimaryReads(1)
}

func TestDisabledLinkStaysDisabledAfterSlowCacheFill(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
	})
	n.wantStatus(link.StatusDisabled, "sale")
}

func TestVisitAfterAChangeDoesNotJoinAnOlderLoad(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		match, err := n.ResolveVisit(ctx, link.DefaultDomain, "sale", Hints{})
		if err != nil || !match.Route.Disabled {
			t.Errorf("Resolve = %+v, %v; want the disabled link", match.Route, err)
		}
	})
	n.wantStatus(link.StatusDisabled, "sale")
}

func TestDisablingALinkAffectsEverySpelling(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "Sale")
	spellings := []string{"Sale", "sale", "SALE", "Sale/", "sALE)."}
	n.wantStatus(link.StatusActive, spellings...)
	n.disable("sale")
	n.catchUp()
	n.wantStatus(link.StatusDisabled, spellings...)
}

func TestCachedNotFoundEndsWhenTheAliasIsCreated(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	spellings := []string{"Sale", "sale", "SALE."}
	n.wantStatus(statusNotFound, spellings...)
	n.create(link.Alias, "Sale")
	n.catchUp()
	n.wantStatus(link.StatusActive, spellings...)
}

func TestSlowNotFoundDoesNotHideANewAlias(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.duringLoad("sale", func() {
		n.create(link.Alias, "sale")
		n.catchUp()
	})
	n.wantStatus(link.StatusActive, "sale")
}

func TestNotFoundIsCachedButNotForLong(t *testing.T) {
	t.Parallel()
	n := newTestNode(t, dbtest.Open(t))
	start := time.Now()
	n.wantStatus(statusNotFound, "abcdefg", "abcdefg")
	if time.Since(start) < notFoundTTL {
		n.wantPrimaryReads(1)
	}
	n.create(link.Generated, "abcdefg") // a generated link has no change of its own in the feed
	eventually(t, "the link is found", func() bool { return n.status("abcdefg") == link.StatusActive })
}

func TestErrorIsNeitherCachedNorNotFound(t *testing.T) {
	// A visit to "SALE." takes four look-ups, and any of them may fail.
	db := dbtest.Open(t)
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	for _, failing := range []string{"SALE.", "sale.", "SALE", "sale"} {
		n := newTestNode(t, db)
		query := n.primary.query
		n.primary.query = func(ctx context.Context, keys []link.Key) (sqldb.RouteSet, error) {
			routes, err := query(ctx, keys)
			routes.Found[link.Key{Code: failing}] = sqldb.FoundRoute{Err: errs.Unavailable("the look-up failed")}
			return routes, err
		}
		route, err := n.visit("SALE.")
		if errs.KindOf(err) != errs.KindUnavailable || errors.Is(err, link.ErrNotFound) {
			t.Errorf("with %q failing: %+v, %v; want unavailable", failing, route, err)
		}
		n.primary.query = query
		n.wantStatus(link.StatusActive, "SALE.")
	}
}

func TestLookupsBeyondTheConcurrencyLimitAreRejected(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.primary = newSource(n.db.Routes, 1, time.Minute, n.config.Log)
	for _, code := range []string{"warm", "slow", "cold"} {
		n.create(link.Alias, code)
	}
	n.wantStatus(link.StatusActive, "warm")
	n.duringLoad("slow", func() {
		if _, err := n.visit("cold"); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("a load beyond the limit: %v; want unavailable", err)
		}
		n.wantStatus(link.StatusActive, "warm")
	})
	n.wantStatus(link.StatusActive, "cold")
}

func TestHungLookupTimesOut(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.primary.timeout = time.Millisecond
	n.primary.query = func(ctx context.Context, keys []link.Key) (sqldb.RouteSet, error) {
		<-ctx.Done()
		return n.db.Routes.Read(ctx, keys)
	}
	if _, err := n.visit("sale"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("visit: %v; want a timeout", err)
	}
}
