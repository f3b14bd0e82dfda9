package resolve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// statusNotFound stands for link.ErrNotFound among the statuses that tests expect.
const statusNotFound link.Status = "not found"

// testNode is a Resolver that polls the change feed only when a test calls catchUp.
type testNode struct {
	*Resolver
	t            *testing.T
	db           *sqldb.DB
	primaryReads atomic.Int64
}

func newTestNode(t *testing.T, db *sqldb.DB) *testNode {
	t.Helper()
	r, err := New(t.Context(), Config{
		Store:        db,
		CacheBytes:   1 << 20,
		MaxStaleness: time.Hour,
		Log:          slog.New(slog.DiscardHandler),
		Metrics:      prometheus.NewRegistry(),
	})
	must(t, err)

	n := &testNode{Resolver: r, t: t, db: db}
	r.primary.timeout = time.Minute // so that a slow machine does not fail the test
	r.primary.query = func(ctx context.Context, keys []link.Key) (sqldb.RouteSet, error) {
		n.primaryReads.Add(1)
		return db.Routes.Read(ctx, keys)
	}
	r.primary.querySubtree = func(ctx context.Context, root link.Key, limit int) (sqldb.Subtree, error) {
		n.primaryReads.Add(1)
		return db.Routes.ReadSubtree(ctx, root, limit)
	}
	return n
}

// create stores a link in the database, without telling the node.
func (n *testNode) create(kind link.Kind, code string) *link.Link {
	n.t.Helper()
	return dbtest.Create(n.t, n.db, dbtest.NewLink(kind, code))
}

// disable disables a link in the database, without telling the node.
func (n *testNode) disable(code string) {
	n.t.Helper()
	_, err := n.db.Links.Update(n.t.Context(), audit.Server(), link.DefaultDomain, code, func(l *link.Link) error {
		l.Disabled = true
		return nil
	})
	if err != nil {
		n.t.Error(err)
	}
}

func (n *testNode) catchUp() {
	n.t.Helper()
	if err := n.CatchUp(n.t.Context()); err != nil {
		n.t.Error(err)
	}
}

// databaseEpoch returns the database's epoch, which the node may not have seen yet.
func (n *testNode) databaseEpoch() string {
	n.t.Helper()
	feed, err := n.db.Feed.RecentChanges(n.t.Context(), 1)
	must(n.t, err)
	return feed.Epoch
}

// visit looks up a code in the same way as the redirect handler.
func (n *testNode) visit(code string) (*link.Route, error) {
	if route := n.Cached(link.DefaultDomain, code, time.Now()); route != nil {
		return route, nil
	}
	match, err := n.ResolveVisit(n.t.Context(), link.DefaultDomain, code, Hints{})
	return match.Route, err
}

// status visits a code, and returns the link's status or the text of the error.
func (n *testNode) status(code string) link.Status {
	route, err := n.visit(code)
	switch {
	case errors.Is(err, link.ErrNotFound):
		return statusNotFound
	case err != nil:
		return link.Status(err.Error())
	default:
		return route.Status(time.Now())
	}
}

// wantStatus visits each code, and checks the status of its link.
func (n *testNode) wantStatus(want link.Status, codes ...string) {
	n.t.Helper()
	for _, code := range codes {
		if got := n.status(code); got != want {
			n.t.Errorf("%.40q is %s; want %s", code, got, want)
		}
	}
}

// wantLinks visits each key of want, and checks that it leads to the link with that code. "" stands for "not found".
func (n *testNode) wantLinks(want map[string]string) {
	n.t.Helper()
	for visited, code := range want {
		route, err := n.visit(visited)
		if errors.Is(err, link.ErrNotFound) && code == "" {
			continue
		}
		if err != nil || route.Code != code {
			n.t.Errorf("%+.40q leads to %+v, %v; want %+q", visited, route, err, code)
		}
	}
}

// wantPrimaryReads checks how many queries have reached the primary so far.
func (n *testNode) wantPrimaryReads(want int64) {
	n.t.Helper()
	if got := n.primaryReads.Load(); got != want {
		n.t.Errorf("%d reads of the primary; want %d", got, want)
	}
}

// pauseNextLoad makes the next look-up pause after it has read the primary. The
// channel paused is closed at that point, and the look-up goes on after resume.
func (n *testNode) pauseNextLoad() (paused <-chan struct{}, resume func()) {
	var used atomic.Bool
	reached := make(chan struct{})
	resumed := make(chan struct{})
	query := n.primary.query
	n.primary.query = func(ctx context.Context, keys []link.Key) (sqldb.RouteSet, error) {
		value, err := query(ctx, keys)
		if !used.Swap(true) {
			close(reached)
			<-resumed
		}
		return value, errors.Join(err, ctx.Err())
	}
	return reached, func() { close(resumed) }
}

// duringLoad starts a visit to code, and calls action when the visit has read the
// database but has not yet cached the result.
func (n *testNode) duringLoad(code string, action func()) {
	paused, resume := n.pauseNextLoad()
	var visit sync.WaitGroup
	defer visit.Wait()
	defer resume()
	visit.Go(func() { n.status(code) })
	<-paused
	action()
}

// restoreEmptyBackup imitates the restore of a backup that was made before the
// first link was created. path is the file of a SQLite database.
func restoreEmptyBackup(t *testing.T, path string) {
	t.Helper()
	dbtest.Exec(t, path, `DELETE FROM links; DELETE FROM changes WHERE seq > 0`)
}

// pruneFeed deletes all changes but the newest from the SQLite database at path.
func pruneFeed(t *testing.T, path string) {
	t.Helper()
	dbtest.Exec(t, path, `DELETE FROM changes WHERE seq < (SELECT MAX(seq) FROM changes)`)
}

// advanceFeed adds count changes to the feed, by creating aliases.
func (n *testNode) advanceFeed(count int) {
	n.t.Helper()
	for i := range count {
		n.create(link.Alias, fmt.Sprint("later", i))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until condition returns true.
func eventually(t *testing.T, description string, condition func() bool) {
	t.Helper()
	tick := time.Tick(5 * time.Millisecond)
	timeout := time.After(30 * time.Second)
	for !condition() {
		select {
		case <-tick:
		case <-timeout:
			t.Fatalf("gave up waiting until %s", description)
		}
	}
}
