package e2e

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// lockWaiters is how many requests wait for a locked row at once. It is far more than a node has connections.
const lockWaiters = 50

func TestRowLockedInPsqlDelaysOnlyItsLink(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := newNode(newStorageOn(t, database))
	n.start()
	const target = "https://example.com/"
	useOtherLinks := func(alias string) {
		t.Helper()
		n.admin.create(object{"url": target})
		n.admin.create(object{"url": target, "alias": alias, "maxClicks": 1})
		n.admin.edit(alias, object{"title": "Edited"})
		n.visit(alias).expectRedirect(target)
		n.visit(alias).expect(http.StatusNotFound)
	}

	// Edits of a link whose row is locked wait, and succeed when the lock goes.
	n.admin.create(object{"url": target, "alias": "edited"})
	person := dbtest.Hold(t, database, `SELECT FROM links WHERE key = 'edited' FOR UPDATE`)
	var requests sync.WaitGroup
	defer requests.Wait()
	defer person.Release()
	for range lockWaiters {
		requests.Go(func() {
			r, err := n.admin.try("PATCH", linkPath("edited"), object{"title": "Waited"})
			if err != nil || r.status != http.StatusOK {
				t.Errorf("the edit of the locked link gives %d, %v", r.status, err)
			}
		})
	}
	person.AwaitWaiter()
	useOtherLinks("first")
	person.Release()
	requests.Wait()

	// Visits to a link whose click limit is locked get 503, which does not count as an outage of the database.
	const maxClicks = 3
	n.admin.create(object{"url": target, "alias": "limited", "maxClicks": maxClicks})
	person = dbtest.Hold(t, database, `UPDATE link_limits SET spent = 0 WHERE allowed > 1`)
	defer person.Release()
	var unavailable, redirected atomic.Int64
	for range lockWaiters {
		requests.Go(func() {
			r, err := n.visitor().try("GET", "/limited", nil)
			for err == nil && r.status == http.StatusServiceUnavailable {
				if strings.Contains(r.body, "being changed") {
					unavailable.Add(1)
				}
				r, err = n.visitor().try("GET", "/limited", nil)
			}
			if err == nil && r.status == http.StatusFound {
				redirected.Add(1)
			}
		})
	}
	eventually(t, "the visits give up", func() bool { return unavailable.Load() >= lockWaiters })
	useOtherLinks("second")
	person.Release()
	requests.Wait()
	equal(t, "redirects of the locked link", redirected.Load(), maxClicks)
}

func TestClicksOfALockedTotalSurviveAKillAndDelayNoOthers(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := newNode(newStorageOn(t, database))
	n.start()
	links := n.admin.createMany(2)
	locked, other := links[0].Code, links[1].Code
	n.visit(locked)
	n.admin.awaitClicks(locked, 1)

	person := dbtest.Hold(t, database, `SELECT FROM link_totals FOR UPDATE`)
	for round := 1; round <= 2; round++ {
		n.visitAll(links)
		n.admin.awaitClicks(other, round)
	}
	eventually(t, "the statistics have every click", func() bool { return n.admin.stats(locked, "").Clicks == 3 })

	n.kill()
	person.Release()
	n.start()
	n.admin.awaitClicks(locked, 3)
	n.visit(other)
	n.admin.awaitClicks(other, 3)
	equal(t, "the total of the locked link", n.admin.getLink(locked).Clicks, 3)
}
