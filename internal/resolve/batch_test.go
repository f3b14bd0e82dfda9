package resolve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestMissesThatArriveTogetherShareOneQuery(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		n := newTestNode(t, db)
		n.advanceFeed(10)
		// The visits find this batch open for as long as they take to arrive.
		b, _ := n.primary.join(nil)
		b.openedAt = time.Now().Add(time.Hour)

		var visits sync.WaitGroup
		for i := range 10 {
			visits.Go(func() { n.wantStatus(link.StatusActive, fmt.Sprint("later", i)) })
			visits.Go(func() { n.wantStatus(statusNotFound, fmt.Sprint("absent", i)) })
		}
		eventually(t, "all visits have joined", func() bool {
			n.primary.mu.Lock()
			defer n.primary.mu.Unlock()
			return len(b.keys) == 20
		})
		n.primary.run(b)
		visits.Wait()
		n.wantPrimaryReads(1)
	})
}

func TestHungQueryDelaysNoLaterBatch(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.duringLoad("hung", func() { n.wantStatus(link.StatusActive, "sale") })
}

func TestLookupThatWaitsForAConnectionKeepsItsOwnTimeout(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	synctest.Test(t, func(t *testing.T) {
		s := newSource(n.db.Routes, maxPrimaryLookups, primaryLookupTimeout, n.config.Log)
		for range cap(s.connections) {
			s.connections <- struct{}{}
		}
		var lookups sync.WaitGroup
		for range 3 {
			lookups.Go(func() {
				start := time.Now()
				_, err := s.lookUp(saleKey)
				timedOut := errors.Is(err, context.DeadlineExceeded) && errs.KindOf(err) == errs.KindUnavailable
				if waited := time.Since(start); !timedOut || waited != primaryLookupTimeout {
					t.Errorf("%v after %v; want a timeout after %v", err, waited, primaryLookupTimeout)
				}
			})
			time.Sleep(primaryLookupTimeout / 4) // on synctest's fake clock
		}
		lookups.Wait()
	})
}

func TestLoneLookupWaitsForNobodyAndThoseBehindItShareAQuery(t *testing.T) {
	const queryTime = maxBatchDelay / 2
	n := newTestNode(t, dbtest.Open(t))
	synctest.Test(t, func(t *testing.T) {
		s := newSource(n.db.Routes, maxPrimaryLookups, primaryLookupTimeout, n.config.Log)
		start := time.Now()
		var queries []string
		s.query = func(_ context.Context, keys []link.Key) (sqldb.RouteSet, error) {
			queries = append(queries, fmt.Sprint(len(keys), " at ", time.Since(start)))
			time.Sleep(queryTime) // on synctest's fake clock
			return sqldb.RouteSet{}, nil
		}
		var lookups sync.WaitGroup
		for range 4 {
			lookups.Go(func() { _, _ = s.lookUp(saleKey) })
			time.Sleep(queryTime / 5)
		}
		lookups.Wait()
		if want := []string{"1 at 0s", fmt.Sprint("3 at ", queryTime)}; !slices.Equal(queries, want) {
			t.Errorf("the queries are %q; want %q", queries, want)
		}
	})
}
