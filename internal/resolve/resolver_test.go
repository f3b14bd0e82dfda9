package resolve

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// node is a Resolver that polls only when a test says so.
type node struct {
	*Resolver
	t     *testing.T
	store *sqldb.DB
	reads atomic.Int64
}

func newNode(t *testing.T, s *sqldb.DB) *node {
	t.Helper()
	r, err := New(t.Context(), Config{
		Store: s, CacheBytes: 1 << 20, MaxStaleness: time.Hour,
		Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	})
	if err != nil {
		t.Fatal(err)
	}
	n := &node{Resolver: r, t: t, store: s}
	r.primary.patience = time.Minute
	r.primary.lookUp = func(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
		n.reads.Add(1)
		return s.Links.Route(ctx, key)
	}
	return n
}

func (n *node) add(kind link.Kind, code string) *link.Link {
	n.t.Helper()
	return dbtest.Create(n.t, n.store, dbtest.NewLink(kind, code))
}

func (n *node) disable(code string) {
	n.t.Helper()
	if _, err := n.store.Links.Update(n.t.Context(), link.DefaultDomain, code, func(l *link.Link) error {
		l.Disabled = true
		return nil
	}); err != nil {
		n.t.Error(err)
	}
}

func (n *node) catchUp() {
	n.t.Helper()
	if err := n.CatchUp(n.t.Context()); err != nil {
		n.t.Error(err)
	}
}

// visit asks as the redirect handler does.
func (n *node) visit(code string) (*link.Route, error) {
	if route := n.Cached(link.DefaultDomain, code, time.Now()); route != nil {
		return route, nil
	}
	return n.Resolve(n.t.Context(), link.DefaultDomain, code)
}

const unknown link.Status = "unknown"

func (n *node) status(code string) link.Status {
	route, err := n.visit(code)
	switch {
	case errors.Is(err, link.ErrNotFound):
		return unknown
	case err != nil:
		return link.Status(err.Error())
	default:
		return route.Status(time.Now())
	}
}

func (n *node) want(status link.Status, codes ...string) {
	n.t.Helper()
	for _, code := range codes {
		if got := n.status(code); got != status {
			n.t.Errorf("%.40q is %s; want %s", code, got, status)
		}
	}
}

func (n *node) wantReads(want int64) {
	n.t.Helper()
	if got := n.reads.Load(); got != want {
		n.t.Errorf("%d database reads; want %d", got, want)
	}
}

// holdNextLoad makes the next look-up wait, once it has read the database.
func (n *node) holdNextLoad() (held <-chan struct{}, release func()) {
	var taken atomic.Bool
	reached, released, lookUp := make(chan struct{}), make(chan struct{}), n.primary.lookUp
	n.primary.lookUp = func(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
		found, err := lookUp(ctx, key)
		if !taken.Swap(true) {
			close(reached)
			<-released
		}
		return found, errors.Join(err, ctx.Err())
	}
	return reached, func() { close(released) }
}

// duringLoad calls do while a visit to code has read the database and has not
// yet stored the answer.
func (n *node) duringLoad(code string, do func()) {
	held, release := n.holdNextLoad()
	var visit sync.WaitGroup
	defer visit.Wait()
	defer release()
	visit.Go(func() { n.status(code) })
	<-held
	do()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := time.Tick(5 * time.Millisecond)
	for deadline := time.After(30 * time.Second); !holds(); {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestNearMisses(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Generated, "abcdefg")
	n.add(link.Generated, "MiXeD00")
	n.add(link.Alias, "mixed00")
	n.add(link.Alias, "Caf\u00e9")
	n.add(link.Imported, "abcdefg!")

	tests := map[string]string{
		"abcdefg": "abcdefg", "abcdefg).": "abcdefg", "abcdefg/": "abcdefg", "abcdefg!": "abcdefg!", "ABCDEFG": "",
		"MiXeD00": "MiXeD00", "MiXeD00,": "MiXeD00", "MIXED00": "mixed00", "mixed00": "mixed00",
		"Caf\u00e9": "Caf\u00e9", "CAFE\u0301.": "Caf\u00e9", "cafe": "",
	}
	for _, cache := range []string{"cold", "warm"} {
		for code, want := range tests {
			route, err := n.visit(code)
			if want == "" && !errors.Is(err, link.ErrNotFound) || want != "" && (err != nil || route.Code != want) {
				t.Errorf("%s: %q leads to %+v, %v; want %q", cache, code, route, err, want)
			}
		}
	}
}

func TestCachedAliasDoesNotTakeAColdCodesVisits(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Generated, "MiXeD00")
	n.add(link.Alias, "mixed00")
	n.want(link.StatusActive, "mixed00")
	if route := n.Cached(link.DefaultDomain, "MiXeD00", time.Now()); route != nil {
		t.Errorf("Cached = %+v", route)
	}
}

func TestImpossibleCodesCostNoRead(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.want(unknown, "", "a\x00b", "\xff", strings.Repeat("a", 5000))
	n.wantReads(0)
}

func TestNearMissLeavesNoneOfItsTextInTheCaches(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Alias, "too-long-to-fit-a-slot")
	tail := strings.Repeat(".", 16<<10)
	known, absent := "too-long-to-fit-a-slot"+tail, "other"+tail
	n.want(link.StatusActive, known)
	n.want(unknown, absent)

	c := n.caches.Load()
	for key := range c.found.Keys() {
		if unsafe.StringData(key.long) == unsafe.StringData(known) {
			t.Error("a found link keeps the whole visit in memory")
		}
	}
	for key := range c.missing.Keys() {
		if unsafe.StringData(key.Code) == unsafe.StringData(absent) {
			t.Error(`a "not found" keeps the whole visit in memory`)
		}
	}
}

func TestConcurrentVisitsToAColdCodeShareOneRead(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Generated, "AbCdEfG")
	held, release := n.holdNextLoad()
	var begun, visits sync.WaitGroup
	for range 5000 {
		begun.Add(1)
		visits.Go(func() {
			begun.Done()
			n.want(link.StatusActive, "AbCdEfG")
		})
	}
	begun.Wait()
	<-held
	release()
	visits.Wait()
	n.wantReads(1)
}

func TestLoadOutlivesTheVisitThatBeganIt(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Alias, "sale")
	held, release := n.holdNextLoad()
	ctx, cancel := context.WithCancel(t.Context())
	var visit sync.WaitGroup
	visit.Go(func() { _, _ = n.Resolve(ctx, link.DefaultDomain, "sale") })
	<-held
	cancel()
	release()
	visit.Wait()

	n.want(link.StatusActive, "sale")
	n.wantReads(1)
}

func TestDisabledLinkStaysDisabledAfterSlowCacheFill(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
	})
	n.want(link.StatusDisabled, "sale")
}

func TestVisitAfterAChangeDoesNotJoinAnOlderLoad(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		if route, err := n.Resolve(ctx, link.DefaultDomain, "sale"); err != nil || !route.Disabled {
			t.Errorf("Resolve = %+v, %v; want the disabled link", route, err)
		}
	})
	n.want(link.StatusDisabled, "sale")
}

func TestDisableStopsEverySpelling(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.add(link.Alias, "Sale")
	spellings := []string{"Sale", "sale", "SALE", "Sale/", "sALE)."}
	n.want(link.StatusActive, spellings...)
	n.disable("sale")
	n.catchUp()
	n.want(link.StatusDisabled, spellings...)
}

func TestCachedNotFoundEndsWhenTheAliasIsCreated(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	spellings := []string{"Sale", "sale", "SALE."}
	n.want(unknown, spellings...)
	n.add(link.Alias, "Sale")
	n.catchUp()
	n.want(link.StatusActive, spellings...)
}

func TestSlowNotFoundDoesNotHideANewAlias(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.duringLoad("sale", func() {
		n.add(link.Alias, "sale")
		n.catchUp()
	})
	n.want(link.StatusActive, "sale")
}

func TestNotFoundIsCachedButNotForLong(t *testing.T) {
	t.Parallel()
	n := newNode(t, dbtest.Open(t))
	begun := time.Now()
	n.want(unknown, "abcdefg", "abcdefg")
	if time.Since(begun) < missingLife {
		n.wantReads(1)
	}
	n.add(link.Generated, "abcdefg") // no change tells of it
	eventually(t, "the link is found", func() bool { return n.status("abcdefg") == link.StatusActive })
}

func TestErrorIsNeitherCachedNorNotFound(t *testing.T) {
	// A visit to "SALE." takes four look-ups, and any of them may fail.
	s := dbtest.Open(t)
	dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
	for _, failing := range []string{"SALE.", "sale.", "SALE", "sale"} {
		n := newNode(t, s)
		lookUp := n.primary.lookUp
		n.primary.lookUp = func(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
			if key.Code == failing {
				ended, cancel := context.WithCancel(ctx)
				cancel()
				ctx = ended
			}
			return lookUp(ctx, key)
		}
		if route, err := n.visit("SALE."); errs.KindOf(err) != errs.KindUnavailable || errors.Is(err, link.ErrNotFound) {
			t.Errorf("with %q failing: %+v, %v; want unavailable", failing, route, err)
		}
		n.primary.lookUp = lookUp
		n.want(link.StatusActive, "SALE.")
	}
}

func TestLoadsBeyondTheCapAreRefused(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.primary = newTier(n.primary.lookUp, 1, time.Minute)
	for _, code := range []string{"warm", "slow", "cold"} {
		n.add(link.Alias, code)
	}
	n.want(link.StatusActive, "warm")
	n.duringLoad("slow", func() {
		if _, err := n.visit("cold"); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("a load beyond the cap: %v; want unavailable", err)
		}
		n.want(link.StatusActive, "warm")
	})
	n.want(link.StatusActive, "cold")
}

func TestHungLoadEndsAtItsDeadline(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	n.primary = newTier(func(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
		<-ctx.Done()
		return n.store.Links.Route(ctx, key)
	}, 1, time.Millisecond)
	if _, err := n.visit("sale"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("visit: %v; want the deadline's error", err)
	}
}
