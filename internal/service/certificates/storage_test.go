package certificates

import (
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStorageTreatsKeysAsPaths(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		s := storage{values: db.ACME}
		for _, key := range []string{"users/ana/json", "users/ana/key", "users/ben/key", "users2/key"} {
			check(t, s.Store(ctx, key, []byte(key)))
		}
		keys, err := s.List(ctx, "users", false)
		if err != nil || !slices.Equal(keys, []string{"users/ana", "users/ben"}) {
			t.Errorf("the folder has %q (%v)", keys, err)
		}
		if info, err := s.Stat(ctx, "users/ana"); err != nil || info.IsTerminal {
			t.Errorf("a folder is %+v (%v)", info, err)
		}
		if _, err := s.Load(ctx, "users/ana"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("loading a folder gives %v", err)
		}
		check(t, s.Delete(ctx, "users"))
		value, err := s.Load(ctx, "users2/key")
		if err != nil || string(value) != "users2/key" || s.Exists(ctx, "users/ben/key") {
			t.Errorf("the delete took the wrong keys; the other folder has %q (%v)", value, err)
		}
	})
}

func TestLockExcludesOtherNodesUntilItsHolderUnlocksOrCrashes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx := t.Context()
		one, other := newLocks(db.Leases), newLocks(db.Leases)
		check(t, one.Lock(ctx, "name"))
		for _, l := range []*locks{one, other} {
			if isLocked, err := l.tryLock(ctx, "name"); isLocked || err != nil {
				t.Fatalf("a lock that is held was taken: %t (%v)", isLocked, err)
			}
		}
		check(t, one.Unlock(ctx, "name"))

		one.duration = 100 * time.Millisecond
		check(t, one.Lock(ctx, "name"))
		crashed, _ := one.held.Load("name")
		crashed.(heldLock).stopRenewing()
		check(t, other.Lock(ctx, "name"))
		check(t, other.Unlock(ctx, "name"))
	})
}

func TestFloodOfChallengeRequestsSharesQueriesAndIsAnswered(t *testing.T) {
	db := dbtest.Open(t)
	c := &challenges{values: db.ACME}
	_, err := c.read(t.Context())
	check(t, err)
	challenge := []byte(`{"token": "abc", "identifier": {"value": "go.example"}}`)
	check(t, db.ACME.Put(t.Context(), "acme/authority/challenge_tokens/go.example.json", challenge))

	// While a query has its turn, all requests join the next one.
	c.queryMu.Lock()
	var started, finished sync.WaitGroup
	var mu sync.Mutex
	results := map[uintptr]any{}
	const requests = 200
	started.Add(requests)
	for range requests {
		finished.Go(func() {
			started.Done()
			open, err := c.read(t.Context())
			if err != nil || open["go.example"].Token != "abc" {
				t.Errorf("the open challenges are %v (%v)", open, err)
			}
			mu.Lock()
			defer mu.Unlock()
			results[reflect.ValueOf(open).Pointer()] = open
		})
	}
	started.Wait()
	c.queryMu.Unlock()
	finished.Wait()
	if len(results) > requests/10 {
		t.Errorf("%d requests took %d queries", requests, len(results))
	}
}
