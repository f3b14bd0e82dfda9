package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func member() auth.Principal { return auth.Principal{Scope: auth.ScopeWrite} }

// counter makes requests that have the same response, and counts how many of them are served.
type counter struct {
	response []byte
	served   atomic.Int64
}

func (c *counter) request(name string, lifetime time.Duration) Request {
	serve := func() []byte {
		c.served.Add(1)
		return c.response
	}
	return Request{Fingerprint: sha256.Sum256([]byte(name)), Lifetime: lifetime, Serve: serve}
}

func (c *counter) wantServed(t *testing.T, want int64) {
	t.Helper()
	if got := c.served.Load(); got != want {
		t.Errorf("%d requests were served, want %d", got, want)
	}
}

func do(t *testing.T, s *Service, p auth.Principal, request Request) []byte {
	t.Helper()
	response, err := s.Do(t.Context(), p, request)
	if err != nil {
		t.Error(err)
	}
	return response
}

func TestConcurrentRepeatsOnSeveralNodesGetTheFirstResponse(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const nodes = 10
		c := &counter{response: []byte("a new secret")}
		request := c.request("create", time.Hour)
		var (
			group    sync.WaitGroup
			replayed atomic.Int64
		)
		for range nodes {
			group.Go(func() {
				if bytes.Equal(do(t, New(db), member(), request), c.response) {
					replayed.Add(1)
				}
			})
		}
		group.Wait()
		c.wantServed(t, 1)
		if got := replayed.Load(); got != nodes-1 {
			t.Errorf("%d repeats got the response, want %d", got, nodes-1)
		}

		stored, found, err := db.Idempotency.Find(t.Context(), derive("id", request.Fingerprint))
		if err != nil || !found || bytes.Contains(stored, c.response) {
			t.Errorf("the database has %q (found: %t, error: %v), want the response encrypted", stored, found, err)
		}
	})
}

func TestRequestIsServedAgainIfItDidNothingOrHasExpired(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := New(db)
		rejected := &counter{}
		expired := &counter{response: []byte("done")}
		for range 2 {
			do(t, s, member(), rejected.request("rejected", time.Hour))
			do(t, s, member(), expired.request("expired", 0))
		}
		rejected.wantServed(t, 2)
		expired.wantServed(t, 2)
	})
}

func TestPruningForgetsOnlyExpiredRequests(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := New(db)
		brief := &counter{response: []byte("done")}
		lasting := &counter{response: []byte("done")}
		for range 2 {
			do(t, s, member(), brief.request("brief", time.Hour))
			do(t, s, member(), lasting.request("lasting", 3*time.Hour))
			if _, err := db.Idempotency.Prune(t.Context(), time.Now().Add(2*time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		brief.wantServed(t, 2)
		lasting.wantServed(t, 1)
	})
}

func TestRepeatOfARequestWhoseNodeCrashedIsNotServed(t *testing.T) {
	db := dbtest.Open(t)
	c := &counter{}
	request := c.request("create", time.Hour)
	_, err := db.Idempotency.Claim(t.Context(), derive("id", request.Fingerprint), time.Now().Add(time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := New(db).Do(ctx, member(), request); !errors.Is(err, ErrUnfinished) {
		t.Errorf("got the error %v, want ErrUnfinished", err)
	}
	c.wantServed(t, 0)
}

func TestAnonymousFloodIsServedWithoutBeingRecorded(t *testing.T) {
	const requests = 3 * anonymousPerMinuteAndAddress
	db := dbtest.Open(t)
	s := New(db)
	c := &counter{response: []byte("done")}
	recorded := 0
	for i := range requests {
		request := c.request(fmt.Sprint(i), time.Hour)
		do(t, s, auth.Principal{}, request)
		if _, found, _ := db.Idempotency.Find(t.Context(), derive("id", request.Fingerprint)); found {
			recorded++
		}
	}
	c.wantServed(t, requests)
	if recorded < anonymousPerMinuteAndAddress || recorded == requests {
		t.Errorf("%d of %d requests were recorded, want about %d", recorded, requests, anonymousPerMinuteAndAddress)
	}
}
