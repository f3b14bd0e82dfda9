package resolve

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// newWarmNode returns a node that has applied change 1 and has cached the alias
// "sale". It also returns the path of its SQLite database.
func newWarmNode(t *testing.T) (n *testNode, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "atajo.db")
	n = newTestNode(t, dbtest.OpenFile(t, path))
	n.create(link.Alias, "sale")
	n.catchUp()
	n.wantStatus(link.StatusActive, "sale")
	return n, path
}

func TestRunAppliesAChangeFromAnotherProcess(t *testing.T) {
	n, path := newWarmNode(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		if err := n.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	newTestNode(t, dbtest.OpenFile(t, path)).disable("sale")
	eventually(t, "the link is disabled", func() bool { return n.status("sale") == link.StatusDisabled })
}

func TestEachConcurrentWriterSeesItsOwnChange(t *testing.T) {
	n := newTestNode(t, dbtest.Open(t))
	var codes []string
	for i := range 30 {
		codes = append(codes, n.create(link.Alias, fmt.Sprint("alias", i)).Code)
	}
	n.catchUp()
	var writers sync.WaitGroup
	for _, code := range codes {
		writers.Go(func() {
			n.wantStatus(link.StatusActive, code)
			n.disable(code)
			n.catchUp()
			n.wantStatus(link.StatusDisabled, code)
		})
	}
	writers.Wait()
}

func TestChangeToAnotherLinkKeepsTheCache(t *testing.T) {
	n, _ := newWarmNode(t)
	n.create(link.Alias, "other")
	n.catchUp()
	n.wantStatus(link.StatusActive, "sale")
	n.wantPrimaryReads(1)
}

func TestCatchUpReadsBeyondOnePage(t *testing.T) {
	n, path := newWarmNode(t)
	// This fills a page with changes to another key.
	dbtest.Exec(t, path, fmt.Sprintf(`
		WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n <= %d)
		INSERT INTO changes (seq, nonce, domain_id, key, changed_at)
		SELECT n, n, 0, 'other', 0 FROM numbers`, feedPageSize))
	n.disable("sale")
	n.catchUp()
	n.wantStatus(link.StatusDisabled, "sale")
}

func TestFeedThatWentBackwardsStartsANewEpoch(t *testing.T) {
	// The node has seen one change. After the restore the feed gets this many new ones.
	tests := map[string]int{"feed behind the node": 0, "feed level with the node": 1, "feed ahead of the node": 2}
	for name, laterChanges := range tests {
		t.Run(name, func(t *testing.T) {
			n, path := newWarmNode(t)
			oldEpoch := n.databaseEpoch()
			restoreEmptyBackup(t, path)
			n.advanceFeed(laterChanges)
			n.catchUp()
			n.wantStatus(statusNotFound, "sale")
			if n.databaseEpoch() == oldEpoch {
				t.Error("the epoch did not end")
			}

			n.create(link.Alias, "sale")
			n.catchUp()
			n.wantStatus(link.StatusActive, "sale")
		})
	}
}

func TestPrunedFeedDropsTheCachesAndKeepsTheEpoch(t *testing.T) {
	n, path := newWarmNode(t)
	oldEpoch := n.databaseEpoch()
	n.disable("sale")
	n.create(link.Alias, "other")
	pruneFeed(t, path)
	n.catchUp()
	n.wantStatus(link.StatusDisabled, "sale")
	if n.databaseEpoch() != oldEpoch {
		t.Error("the epoch ended")
	}
}

func TestNewEpochDiscardsEntriesAndRunningLoads(t *testing.T) {
	n, path := newWarmNode(t)
	n.create(link.Generated, "loading")
	n.duringLoad("loading", func() {
		dbtest.Exec(t, path, `UPDATE links SET disabled = TRUE`)
		must(t, n.db.Feed.EndEpoch(t.Context(), n.databaseEpoch()))
		n.catchUp()
	})
	n.wantStatus(link.StatusDisabled, "sale", "loading")
}

// exceedMaxStaleness makes the node's last poll look older than Config.MaxStaleness.
func (n *testNode) exceedMaxStaleness() {
	n.feed.syncedAt.Add(-int64(n.config.MaxStaleness + time.Second))
}

func TestCachesAreBypassedBeyondMaxStaleness(t *testing.T) {
	n, _ := newWarmNode(t)
	n.disable("sale")
	n.wantStatus(link.StatusActive, "sale")

	n.exceedMaxStaleness()
	n.wantStatus(link.StatusDisabled, "sale")
	n.wantStatus(statusNotFound, "other")

	n.catchUp()
	n.wantStatus(link.StatusDisabled, "sale")
	if n.Cached(link.DefaultDomain, "sale", time.Now()) == nil {
		t.Error("the cache is still bypassed after catching up")
	}
}

func TestOutageIsServedFromCacheUntilMaxStaleness(t *testing.T) {
	n, _ := newWarmNode(t)
	must(t, n.db.Close())
	n.wantStatus(link.StatusActive, "sale")

	n.exceedMaxStaleness()
	if n.CatchUp(t.Context()) == nil {
		t.Error("caught up without a database")
	}
	if route, err := n.visit("sale"); err == nil || errs.KindOf(err) == errs.KindNotFound {
		t.Errorf("visit = %+v, %v; want an error other than not found", route, err)
	}
}
