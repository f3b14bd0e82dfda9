package resolve

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/maypok86/otter/v2"
	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/link"
	"atajo/internal/storage/redis"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

var saleKey = link.Key{Domain: link.DefaultDomain, Code: "sale"}

// promptRedis is real Redis with the luck taken out: a Put has arrived when it
// returns, and a miss is a true one. So a test knows what Redis offered.
type promptRedis struct {
	*redis.Client
	t *testing.T
}

func (r promptRedis) Get(epoch string, keys ...link.Key) (values []link.VersionedRoute) {
	witness := link.VersionedRoute{Route: &link.Route{Domain: -1, ExpiresAt: time.Now().Add(time.Minute)}, Version: link.Version{Epoch: epoch}}
	eventually(r.t, "Redis answers", func() bool {
		r.Client.Put(witness)
		values = r.Client.Get(epoch, slices.Concat(keys, []link.Key{witness.Route.Key()})...)
		return values[len(keys)].Route != nil
	})
	return values[:len(keys)]
}

func (r promptRedis) Put(value link.VersionedRoute) {
	eventually(r.t, "Redis has the value", func() bool {
		r.Client.Put(value)
		// Writes keep their order, so once a new witness is there, none is still queued.
		r.Get(rand.Text())
		return reflect.DeepEqual(r.Get(value.Epoch, value.Route.Key())[0], value)
	})
}

// newRedisNode returns a node that shares Redis with the others on its store.
func newRedisNode(t *testing.T, s *sqldb.DB) *node {
	t.Helper()
	client, err := redis.Open(t.Context(), redis.Config{
		URL: servers.Redis(t), Timeout: time.Minute, Instance: s.Installation().ID,
		Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	})
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = client.Run(t.Context()) })
	t.Cleanup(running.Wait)

	n := newNode(t, s)
	n.config.Shared = promptRedis{Client: client, t: t}
	return n
}

// wantActiveInRedis makes sure that a test has a stale value to refuse.
func (n *node) wantActiveInRedis(epoch string, key link.Key) {
	n.t.Helper()
	if value := n.config.Shared.Get(epoch, key)[0]; value.Route == nil || value.Route.Disabled {
		n.t.Fatalf("Redis has %+v; want the active link", value.Route)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestColdNodeFillsFromRedisAlsoAfterEditsToOtherLinks(t *testing.T) {
	s := dbtest.Open(t)
	first := newRedisNode(t, s)
	first.add(link.Alias, "Sale")
	first.add(link.Generated, "AbCdEfG")
	first.add(link.Alias, "other")
	first.want(link.StatusActive, "Sale", "AbCdEfG")
	first.disable("other")

	cold := newRedisNode(t, s)
	cold.want(link.StatusActive, "Sale", "AbCdEfG")
	cold.wantReads(0)
}

func TestNotFoundStaysOutOfRedis(t *testing.T) {
	s := dbtest.Open(t)
	first, second := newRedisNode(t, s), newRedisNode(t, s)
	first.want(unknown, "abcdefg")
	first.add(link.Generated, "abcdefg") // no change tells of it
	second.want(link.StatusActive, "abcdefg")
}

func TestOldValueInRedisCostsOneReadAndIsReplaced(t *testing.T) {
	s := dbtest.Open(t)
	n := newRedisNode(t, s)
	n.add(link.Alias, "Sale")
	n.want(link.StatusActive, "sale")
	n.disable("sale")

	second := newRedisNode(t, s)
	second.wantActiveInRedis(n.epoch(), saleKey)
	second.want(link.StatusDisabled, "sale")
	second.wantReads(1)

	third := newRedisNode(t, s)
	third.want(link.StatusDisabled, "Sale")
	third.wantReads(0)
}

func TestLateWriteToRedisRevivesNoLink(t *testing.T) {
	s := dbtest.Open(t)
	slow, other := newRedisNode(t, s), newRedisNode(t, s)
	slow.add(link.Alias, "sale")
	slow.duringLoad("sale", func() {
		other.disable("sale")
		other.catchUp()
		newRedisNode(t, s).want(link.StatusDisabled, "sale")
	})
	other.wantActiveInRedis(other.epoch(), saleKey)
	other.want(link.StatusDisabled, "sale")
}

func TestLateWriteThroughRevivesNoLink(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	kept, edited := dbtest.NewLink(link.Generated, "kept000"), dbtest.NewLink(link.Generated, "edited0")
	drafts := []*sqldb.LinkInsert{{Link: kept}, {Link: edited}}
	must(t, n.store.Links.Create(t.Context(), drafts))
	n.disable(edited.Code)
	n.catchUp()
	for _, draft := range drafts {
		n.Created(draft.Stored)
	}

	n.want(link.StatusActive, kept.Code)
	n.wantReads(0)
	n.want(link.StatusDisabled, edited.Code)
}

// The edit commits while the look-up waits for the feed's head. Had it read the
// row already, it would give the old row a stamp that every node accepts.
func TestStampIsNoNewerThanItsRow(t *testing.T) {
	url := servers.Postgres(t)
	s := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	loading, other := newRedisNode(t, s), newRedisNode(t, s)
	loading.add(link.Alias, "sale")

	editor, err := pgx.Connect(t.Context(), url)
	must(t, err)
	var visit sync.WaitGroup
	defer visit.Wait()
	defer editor.Close(context.Background())
	_, err = editor.Exec(t.Context(), `BEGIN; LOCK feed_head;
		UPDATE links SET disabled = TRUE;
		UPDATE feed_head SET seq = seq + 1;
		INSERT INTO changes (seq, nonce, domain_id, key, changed_at) SELECT seq, 1, 0, 'sale', 0 FROM feed_head`)
	must(t, err)
	visit.Go(func() { loading.status("sale") })
	eventually(t, "the look-up waits", func() (waits bool) {
		must(t, editor.QueryRow(t.Context(), `
			SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&waits))
		return waits
	})
	_, err = editor.Exec(t.Context(), `COMMIT`)
	must(t, err)
	visit.Wait()

	other.catchUp()
	other.want(link.StatusDisabled, "sale")
}

// A load can begin at the very moment that the local entry goes.
func TestRedisIsDistrustedBeforeTheLocalEntryGoes(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	n.add(link.Alias, "sale")
	n.catchUp()
	c, removals := n.caches.Load(), 0
	c.found = otter.Must(&otter.Options[slot, *link.Route]{
		OnAtomicDeletion: func(otter.DeletionEvent[slot, *link.Route]) {
			removals++
			if route, _ := n.askShared(c, saleKey); route != nil {
				t.Errorf("a load that begins now takes %+v from Redis, and keeps it for good", route)
			}
		},
	})
	n.want(link.StatusActive, "sale")
	n.wantActiveInRedis(c.epoch, saleKey)

	n.disable("sale")
	n.catchUp()
	if removals != 1 {
		t.Errorf("the entry was removed %d times; want once", removals)
	}
	n.want(link.StatusDisabled, "sale")
}

func TestChangeDiscardsARunningLoadAndItsWriteToRedis(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	n.add(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
	})
	n.want(link.StatusDisabled, "sale")
	n.wantReads(2)
}

func TestValueOlderThanTheNodesMemoryIsRefused(t *testing.T) {
	for name, forget := range map[string]func(n *node, path string) *node{
		"pruned before its start": func(n *node, path string) *node {
			dbtest.Exec(n.t, path, `DELETE FROM changes WHERE seq < (SELECT seq FROM feed_head)`)
			return newRedisNode(n.t, n.store)
		},
		"pushed out by later changes": func(n *node, _ string) *node {
			n.caches.Load().changed = newChangeLog(1, n.feed.cursor.Seq)
			n.catchUp()
			return n
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			n := newRedisNode(t, dbtest.OpenFile(t, path))
			n.add(link.Alias, "sale")
			n.catchUp()
			n.want(link.StatusActive, "sale")
			n.disable("sale")
			n.add(link.Alias, "other")

			n = forget(n, path)
			n.wantActiveInRedis(n.epoch(), saleKey)
			n.want(link.StatusDisabled, "sale")
		})
	}
}

// After a restore the stamps in Redis are higher than any that the feed has.
func TestRedisOfAnEndedEpochIsNotBelieved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	n := newRedisNode(t, dbtest.OpenFile(t, path))
	n.add(link.Alias, "sale")
	n.add(link.Alias, "loading")
	n.catchUp()
	n.want(link.StatusActive, "sale")
	old := n.epoch()

	n.duringLoad("loading", func() {
		dbtest.Exec(t, path, `DELETE FROM links; DELETE FROM changes WHERE seq > 0; UPDATE feed_head SET seq = 0`)
		n.catchUp()
	})
	n.wantActiveInRedis(old, saleKey)
	n.want(unknown, "sale", "loading")
	newRedisNode(t, n.store).want(unknown, "sale", "loading")
}

func TestLaggingReplicaIsBelievedOnlyWhereNothingChanged(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newNode(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: primary.URL}))
	for _, code := range []string{"kept", "sale", "flushed"} {
		n.add(link.Alias, code)
	}
	replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: servers.OwnStandby(t, primary, time.Hour).URL})
	must(t, err)
	defer replica.Close()
	n.replica = newTier(replica.Route, replicaLoads, time.Minute)

	n.disable("sale")
	n.add(link.Generated, "newcode")
	n.catchUp()
	if old, err := replica.Route(t.Context(), saleKey); err != nil || old.Route == nil || old.Route.Disabled {
		t.Fatalf("the replica has %+v, %v; want the active link", old.Route, err)
	}
	n.want(link.StatusActive, "kept")
	n.wantReads(0)
	n.want(link.StatusDisabled, "sale")
	n.want(link.StatusActive, "newcode")
	n.wantReads(2)

	must(t, n.store.Feed.EndEpoch(t.Context(), n.epoch()))
	n.catchUp()
	n.want(link.StatusActive, "flushed")
	n.wantReads(3)
}

// restoreTo takes a SQLite database back to an earlier change, without the links.
func restoreTo(t *testing.T, path string, seq int64) {
	t.Helper()
	dbtest.Exec(t, path, fmt.Sprintf(`DELETE FROM links; DELETE FROM changes WHERE seq > %d; UPDATE feed_head SET seq = %[1]d`, seq))
}

func TestLostLinkInRedisIsRefusedThoughNoNodeSawTheRestore(t *testing.T) {
	for name, laterChanges := range map[string]int{"behind the value": 0, "level again": 1, "ahead again": 2} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			before := newRedisNode(t, dbtest.OpenFile(t, path))
			lost := before.add(link.Generated, "lost000")
			before.want(link.StatusActive, lost.Code)

			restoreTo(t, path, 0)
			for i := range laterChanges {
				before.add(link.Alias, fmt.Sprint("later", i))
			}
			after := newRedisNode(t, before.store)
			after.wantActiveInRedis(after.epoch(), lost.Key())
			after.want(unknown, lost.Code)
		})
	}
}

func TestLinkThatIsLostBetweenTwoPollsLeavesTheLocalCache(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	n := newNode(t, dbtest.OpenFile(t, path))
	n.add(link.Generated, "lost000")
	n.want(link.StatusActive, "lost000")
	restoreTo(t, path, 0)
	eventually(t, "the link is gone", func() bool {
		n.catchUp()
		return n.status("lost000") == unknown
	})
}

func TestRedisValueThatIsAheadOfTheNodeServesInAnOutage(t *testing.T) {
	s := dbtest.Open(t)
	behind, writer := newRedisNode(t, s), newRedisNode(t, s)
	writer.add(link.Generated, "fresh00")
	writer.want(link.StatusActive, "fresh00")
	must(t, s.Close())
	behind.want(link.StatusActive, "fresh00")
}
