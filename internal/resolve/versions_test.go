package resolve

// These tests check that the versions of values keep a node from using an outdated
// link from Redis or the replica.

import (
	"context"
	"crypto/rand"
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

// syncRedis makes a real Redis client synchronous, so that a test knows what Redis
// has offered a node. A Put has arrived when it returns, and a miss from Get means
// that Redis does not have the key, never that the client gave up.
type syncRedis struct {
	*redis.Client
	t *testing.T
}

// Get also asks for a sentinel value, and retries until that comes back.
func (r syncRedis) Get(epoch string, keys ...link.Key) []link.VersionedRoute {
	sentinel := link.VersionedRoute{
		Route:   &link.Route{Domain: -1, ExpiresAt: time.Now().Add(time.Minute)},
		Version: link.Version{Epoch: epoch},
	}
	var values []link.VersionedRoute
	eventually(r.t, "Redis answers", func() bool {
		r.Client.Put(sentinel)
		values = r.Client.Get(epoch, slices.Concat(keys, []link.Key{sentinel.Route.Key()})...)
		return values[len(keys)].Route != nil
	})
	return values[:len(keys)]
}

func (r syncRedis) Put(value link.VersionedRoute) {
	eventually(r.t, "Redis has the value", func() bool {
		r.Client.Put(value)
		// A Get in a new epoch waits for a new sentinel. Writes keep their order, so
		// after that no earlier write is still queued.
		r.Get(rand.Text())
		return reflect.DeepEqual(r.Get(value.Epoch, value.Route.Key())[0], value)
	})
}

// newRedisNode returns a node that shares Redis with the other nodes on db.
func newRedisNode(t *testing.T, db *sqldb.DB) *testNode {
	t.Helper()
	client, err := redis.Open(t.Context(), redis.Config{
		URL:      servers.Redis(t),
		Timeout:  time.Minute,
		Instance: db.Installation().ID,
		Log:      slog.New(slog.DiscardHandler),
		Metrics:  prometheus.NewRegistry(),
	})
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = client.Run(t.Context()) })
	t.Cleanup(running.Wait)

	n := newTestNode(t, db)
	n.config.Shared = syncRedis{Client: client, t: t}
	return n
}

// wantActiveInRedis checks that Redis still has the active link. A test uses it to
// prove that there is an outdated value for a node to reject.
func (n *testNode) wantActiveInRedis(epoch string, key link.Key) {
	n.t.Helper()
	if value := n.config.Shared.Get(epoch, key)[0]; value.Route == nil || value.Route.Disabled {
		n.t.Fatalf("Redis has %+v; want the active link", value.Route)
	}
}

func TestColdNodeLoadsFromRedisDespiteEditsToOtherLinks(t *testing.T) {
	db := dbtest.Open(t)
	first := newRedisNode(t, db)
	first.create(link.Alias, "Sale")
	first.create(link.Generated, "AbCdEfG")
	first.create(link.Alias, "other")
	first.wantStatus(link.StatusActive, "Sale", "AbCdEfG")
	first.disable("other")

	cold := newRedisNode(t, db)
	cold.wantStatus(link.StatusActive, "Sale", "AbCdEfG")
	cold.wantPrimaryReads(0)
}

func TestNotFoundStaysOutOfRedis(t *testing.T) {
	db := dbtest.Open(t)
	first := newRedisNode(t, db)
	second := newRedisNode(t, db)
	first.wantStatus(statusNotFound, "abcdefg")
	first.create(link.Generated, "abcdefg") // a generated link has no change of its own in the feed
	second.wantStatus(link.StatusActive, "abcdefg")
}

func TestOldValueInRedisCostsOneReadAndIsReplaced(t *testing.T) {
	db := dbtest.Open(t)
	n := newRedisNode(t, db)
	n.create(link.Alias, "Sale")
	n.wantStatus(link.StatusActive, "sale")
	n.disable("sale")

	second := newRedisNode(t, db)
	second.wantActiveInRedis(n.databaseEpoch(), saleKey)
	second.wantStatus(link.StatusDisabled, "sale")
	second.wantPrimaryReads(1)

	third := newRedisNode(t, db)
	third.wantStatus(link.StatusDisabled, "Sale")
	third.wantPrimaryReads(0)
}

func TestLateWriteToRedisRevivesNoLink(t *testing.T) {
	db := dbtest.Open(t)
	slow := newRedisNode(t, db)
	other := newRedisNode(t, db)
	slow.create(link.Alias, "sale")
	slow.duringLoad("sale", func() {
		other.disable("sale")
		other.catchUp()
		newRedisNode(t, db).wantStatus(link.StatusDisabled, "sale")
	})
	other.wantActiveInRedis(other.databaseEpoch(), saleKey)
	other.wantStatus(link.StatusDisabled, "sale")
}

func TestLateCallOfCreatedRevivesNoLink(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	kept := dbtest.NewLink(link.Generated, "kept000")
	edited := dbtest.NewLink(link.Generated, "edited0")
	inserts := []*sqldb.LinkInsert{{Link: kept}, {Link: edited}}
	must(t, n.db.Links.Create(t.Context(), inserts))
	n.disable(edited.Code)
	n.catchUp()
	for _, insert := range inserts {
		n.Created(insert.Stored)
	}

	n.wantStatus(link.StatusActive, kept.Code)
	n.wantPrimaryReads(0)
	n.wantStatus(link.StatusDisabled, edited.Code)
}

// An edit commits while a look-up is waiting to read the feed's head. If the look-up
// had already read the link, it would pair the old link with the new version, and
// every node would accept that value.
func TestVersionIsNoNewerThanItsLink(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	loading := newRedisNode(t, db)
	other := newRedisNode(t, db)
	loading.create(link.Alias, "sale")

	editor, err := pgx.Connect(t.Context(), url)
	must(t, err)
	var visit sync.WaitGroup
	defer visit.Wait()
	defer editor.Close(context.Background())
	_, err = editor.Exec(t.Context(), `BEGIN; LOCK feed_state;
		UPDATE links SET disabled = TRUE;
		INSERT INTO changes (seq, nonce, domain_id, key, changed_at) SELECT MAX(seq) + 1, 1, 0, 'sale', 0 FROM changes`)
	must(t, err)
	visit.Go(func() { loading.status("sale") })
	const editorBlocksAQuery = `SELECT EXISTS (
		SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`
	eventually(t, "the look-up waits", func() bool {
		var blocked bool
		must(t, editor.QueryRow(t.Context(), editorBlocksAQuery).Scan(&blocked))
		return blocked
	})
	_, err = editor.Exec(t.Context(), `COMMIT`)
	must(t, err)
	visit.Wait()

	other.catchUp()
	other.wantStatus(link.StatusDisabled, "sale")
}

// A load can begin at the very moment that the local entry is removed.
func TestOldValueInRedisIsRejectedBeforeTheLocalEntryIsRemoved(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	c := n.caches.Load()
	removals := 0
	c.routes = otter.Must(&otter.Options[inlineKey, *link.Route]{
		OnAtomicDeletion: func(otter.DeletionEvent[inlineKey, *link.Route]) {
			removals++
			if route, _ := n.loadFromShared(c, saleKey); route != nil {
				t.Errorf("a load that begins now takes %+v from Redis, and keeps it for good", route)
			}
		},
	})
	n.wantStatus(link.StatusActive, "sale")
	n.wantActiveInRedis(c.epoch, saleKey)

	n.disable("sale")
	n.catchUp()
	if removals != 1 {
		t.Errorf("the entry was removed %d times; want once", removals)
	}
	n.wantStatus(link.StatusDisabled, "sale")
}

func TestChangeDiscardsARunningLoadAndItsWriteToRedis(t *testing.T) {
	n := newRedisNode(t, dbtest.Open(t))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.duringLoad("sale", func() {
		n.disable("sale")
		n.catchUp()
	})
	n.wantStatus(link.StatusDisabled, "sale")
	n.wantPrimaryReads(2)
}

func TestValueOlderThanTheChangeLogIsRejected(t *testing.T) {
	// Each function returns a node whose change log lacks all but the newest change.
	tests := map[string]func(n *testNode, path string) *testNode{
		"pruned before the node started": func(n *testNode, path string) *testNode {
			pruneFeed(n.t, path)
			return newRedisNode(n.t, n.db)
		},
		"evicted by later changes": func(n *testNode, _ string) *testNode {
			n.caches.Load().changes = newChangeLog(1, n.feed.cursor.Seq)
			n.catchUp()
			return n
		},
	}
	for name, truncateLog := range tests {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			n := newRedisNode(t, dbtest.OpenFile(t, path))
			n.create(link.Alias, "sale")
			n.catchUp()
			n.wantStatus(link.StatusActive, "sale")
			n.disable("sale")
			n.create(link.Alias, "other")

			n = truncateLog(n, path)
			n.wantActiveInRedis(n.databaseEpoch(), saleKey)
			n.wantStatus(link.StatusDisabled, "sale")
		})
	}
}

// After a restore, the versions in Redis have a higher Seq than any in the feed.
func TestRedisValuesOfAnEndedEpochAreIgnored(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	n := newRedisNode(t, dbtest.OpenFile(t, path))
	n.create(link.Alias, "sale")
	n.create(link.Alias, "loading")
	n.catchUp()
	n.wantStatus(link.StatusActive, "sale")
	oldEpoch := n.databaseEpoch()

	n.duringLoad("loading", func() {
		restoreEmptyBackup(t, path)
		n.catchUp()
	})
	n.wantActiveInRedis(oldEpoch, saleKey)
	n.wantStatus(statusNotFound, "sale", "loading")
	newRedisNode(t, n.db).wantStatus(statusNotFound, "sale", "loading")
}

func TestLaggingReplicaServesOnlyUnchangedLinks(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newTestNode(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: primary.URL}))
	for _, code := range []string{"kept", "sale", "flushed"} {
		n.create(link.Alias, code)
	}
	replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: servers.OwnStandby(t, primary, time.Hour).URL})
	must(t, err)
	defer replica.Close()
	n.replica = newSource(replica.Routes, maxReplicaLookups, time.Minute, n.config.Log)

	n.disable("sale")
	n.create(link.Generated, "newcode")
	n.catchUp()
	if old, err := n.replica.lookUpOne(saleKey); err != nil || old.Route == nil || old.Route.Disabled {
		t.Fatalf("the replica has %+v, %v; want the active link", old.Route, err)
	}
	n.wantStatus(link.StatusActive, "kept")
	n.wantPrimaryReads(0)
	n.wantStatus(link.StatusDisabled, "sale")
	n.wantStatus(link.StatusActive, "newcode")
	n.wantPrimaryReads(2)

	must(t, n.db.Feed.EndEpoch(t.Context(), n.databaseEpoch()))
	n.catchUp()
	n.wantStatus(link.StatusActive, "flushed")
	n.wantPrimaryReads(3)
}

func TestLostLinkInRedisIsRejectedThoughNoNodeSawTheRestore(t *testing.T) {
	// The value has the version of change 1. After the restore the feed gets this many new ones.
	tests := map[string]int{"feed behind the value": 0, "feed level with the value": 1, "feed ahead of the value": 2}
	for name, laterChanges := range tests {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "atajo.db")
			before := newRedisNode(t, dbtest.OpenFile(t, path))
			lost := before.create(link.Generated, "lost000")
			before.wantStatus(link.StatusActive, lost.Code)

			restoreEmptyBackup(t, path)
			before.advanceFeed(laterChanges)
			after := newRedisNode(t, before.db)
			after.wantActiveInRedis(after.databaseEpoch(), lost.Key())
			after.wantStatus(statusNotFound, lost.Code)
		})
	}
}

func TestLinkThatIsLostBetweenTwoPollsLeavesTheLocalCache(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	n := newTestNode(t, dbtest.OpenFile(t, path))
	n.create(link.Generated, "lost000")
	n.wantStatus(link.StatusActive, "lost000")
	restoreEmptyBackup(t, path)
	eventually(t, "the link is gone", func() bool {
		n.catchUp()
		return n.status("lost000") == statusNotFound
	})
}

func TestRedisValueThatIsAheadOfTheNodeServesInAnOutage(t *testing.T) {
	db := dbtest.Open(t)
	behind := newRedisNode(t, db)
	writer := newRedisNode(t, db)
	writer.create(link.Generated, "fresh00")
	writer.wantStatus(link.StatusActive, "fresh00")
	must(t, db.Close())
	behind.wantStatus(link.StatusActive, "fresh00")
}
