package eventlog_test

import (
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestFeedOutlastsCompactingAndShippingButNotErasing(t *testing.T) {
	eachBackend(t, func(t *testing.T, n *node) {
		routes := createLinks(t, n.db, 2)
		dbtest.Record(t, n.db, append(clicksAt(routes[0], time.Now(), 3), clicksAt(routes[1], time.Now(), 2)...))
		wantInFeed := func(want int) {
			t.Helper()
			status := n.settle()
			page, err := n.ReadFeed(t.Context(), sqldb.ClickFeedQuery{Owners: auth.AllOwners(), Limit: 10})
			check(t, err)
			if len(page.Events) != want || status.PendingClicks > 0 || status.HasTombstones {
				t.Fatalf("the feed has %d clicks, and the log is %+v; want %d, and no work",
					len(page.Events), status, want)
			}
		}
		wantInFeed(5)
		deleteLink(t, n.db, routes[0])
		wantInFeed(2)
	})
}
