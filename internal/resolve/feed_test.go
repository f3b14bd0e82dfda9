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

func (n *node) epoch() string {
	n.t.Helper()
	feed, err := n.store.Feed.RecentChanges(n.t.Context(), 1)
	if err != nil {
		n.t.Fatal(err)
	}
	return feed.Epoch
}

// warmNode returns a node that has the alias "sale" cached, after change 1, and
// the file of its database.
func warmNode(t *testing.T) (n *node, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "atajo.db")
	n = newNode(t, dbtest.OpenFile(t, path))
	n.add(link.Alias, "sale")
	n.catchUp()
	n.want(link.StatusActive, "sale")
	return n, path
}

func TestRunFollowsAnotherProcess(t *testing.T) {
	n, path := warmNode(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() {
		if err := n.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	newNode(t, dbtest.OpenFile(t, path)).disable("sale")
	eventually(t, "the link is disabled", func() bool { return n.status("sale") == link.StatusDisabled })
}

func TestEachConcurrentWriterSeesItsOwnChange(t *testing.T) {
	n := newNode(t, dbtest.Open(t))
	var codes []string
	for i := range 30 {
		codes = append(codes, n.add(link.Alias, fmt.Sprint("alias", i)).Code)
	}
	n.catchUp()
	var writers sync.WaitGroup
	for _, code := range codes {
		writers.Go(func() {
			n.want(link.StatusActive, code)
			n.disable(code)
			n.catchUp()
			n.want(link.StatusDisabled, code)
		})
	}
	writers.Wait()
}

func TestChangeToAnotherLinkKeepsTheCache(t *testing.T) {
	n, _ := warmNode(t)
	n.add(link.Alias, "other")
	n.catchUp()
	n.want(link.StatusActive, "sale")
	n.wantReads(1)
}

func TestCatchUpReadsBeyondOnePage(t *testing.T) {
	n, path := warmNode(t)
	dbtest.Exec(t, path, fmt.Sprintf(`
		WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n <= %d)
		INSERT INTO changes (seq, nonce, domain_id, key, changed_at) SELECT n, n, 0, 'other', 0 FROM numbers;
		UPDATE feed_head SET seq = (SELECT MAX(seq) FROM changes)`, pollPage))
	n.disable("sale")
	n.catchUp()
	n.want(link.StatusDisabled, "sale")
}

func TestFeedThatWentBackwardsStartsANewEpoch(t *testing.T) {
	for name, laterChanges := range map[string]int{"behind the node": 0, "level again": 1, "ahead again": 2} {
		t.Run(name, func(t *testing.T) {
			n, path := warmNode(t)
			old := n.epoch()
			dbtest.Exec(t, path, `DELETE FROM links; DELETE FROM changes WHERE seq > 0; UPDATE feed_head SET seq = 0`)
			for i := range laterChanges {
				n.add(link.Alias, fmt.Sprint("later", i))
			}
			n.catchUp()
			n.want(unknown, "sale")
			if n.epoch() == old {
				t.Error("the epoch did not end")
			}

			n.add(link.Alias, "sale")
			n.catchUp()
			n.want(link.StatusActive, "sale")
		})
	}
}

func TestPrunedFeedDropsTheCachesAndKeepsTheEpoch(t *testing.T) {
	n, path := warmNode(t)
	old := n.epoch()
	n.disable("sale")
	n.add(link.Alias, "other")
	dbtest.Exec(t, path, `DELETE FROM changes WHERE seq < (SELECT seq FROM feed_head)`)
	n.catchUp()
	n.want(link.StatusDisabled, "sale")
	if n.epoch() != old {
		t.Error("the epoch ended")
	}
}

func TestNewEpochDiscardsEntriesAndRunningLoads(t *testing.T) {
	n, path := warmNode(t)
	n.add(link.Generated, "loading")
	n.duringLoad("loading", func() {
		dbtest.Exec(t, path, `UPDATE links SET disabled = TRUE`)
		if err := n.store.Feed.EndEpoch(t.Context(), n.epoch()); err != nil {
			t.Fatal(err)
		}
		n.catchUp()
	})
	n.want(link.StatusDisabled, "sale", "loading")
}

func TestCachesAreNotBelievedBeyondMaxStaleness(t *testing.T) {
	n, _ := warmNode(t)
	n.disable("sale")
	n.want(link.StatusActive, "sale")

	n.feed.heardAt.Add(-int64(n.config.MaxStaleness + time.Second))
	n.want(link.StatusDisabled, "sale")
	n.want(unknown, "other")

	n.catchUp()
	n.want(link.StatusDisabled, "sale")
	if n.Cached(link.DefaultDomain, "sale", time.Now()) == nil {
		t.Error("the cache is still out of use after catching up")
	}
}

func TestOutageIsServedFromCacheUntilMaxStaleness(t *testing.T) {
	n, _ := warmNode(t)
	if err := n.store.Close(); err != nil {
		t.Fatal(err)
	}
	n.want(link.StatusActive, "sale")

	n.feed.heardAt.Add(-int64(n.config.MaxStaleness + time.Second))
	if n.CatchUp(t.Context()) == nil {
		t.Error("caught up without a database")
	}
	if route, err := n.visit("sale"); err == nil || errs.KindOf(err) == errs.KindNotFound {
		t.Errorf("visit = %+v, %v; want no answer", route, err)
	}
}
