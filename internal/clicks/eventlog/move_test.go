package eventlog_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func openFile(t *testing.T) (db *sqldb.DB, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "atajo.db")
	return dbtest.OpenFile(t, path), path
}

func countEvents(count *int) func([]*click.Event) error {
	return func(page []*click.Event) error {
		*count += len(page)
		return nil
	}
}

func testNodeWithoutFlag(t *testing.T, url string) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	with := newNode(t, db, url)
	with.settle()
	stopPresence := with.start(func(ctx context.Context) error {
		return with.clickHouse.RunPresence(ctx, slog.Default())
	})
	waitFor(t, "the presence", func() bool {
		isHeld, err := db.Leases.IsAnyHeld(t.Context(), "clickhouse")
		return err == nil && isHeld
	})
	routes := createLinks(t, db, 2)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 3))
	dbtest.Record(t, db, clicksAt(routes[1], time.Now(), 1))
	deleteLink(t, db, routes[1])

	wantHandsOff := func(n *node) {
		t.Helper()
		if status := n.settle(); status.PendingClicks != 4 || !status.HasTombstones {
			t.Errorf("the log is %+v; want it as it was", status)
		}
		_, summaryErr := n.Summarize(t.Context(), everything())
		_, listErr := n.List(t.Context(), everything(), click.AfterAllEvents(), 1)
		exportErr := n.Export(t.Context(), everything(), countEvents(new(int)))
		for _, err := range []error{summaryErr, listErr, exportErr} {
			if !errors.Is(err, eventlog.ErrInClickHouse) {
				t.Errorf("a query's error is %v; want one that asks for the flag", err)
			}
		}
	}
	wantHandsOff(newNode(t, db, ""))
	stopPresence()
	wantHandsOff(newNode(t, db, "", func(c *eventlog.Config) { c.IsShortLived = true }))

	without := newNode(t, db, "")
	without.settle()
	without.wantClicks(3)
}

func testMovingOutAndBack(t *testing.T, url string) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	routes := createLinks(t, db, 2)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 5))
	dbtest.Record(t, db, clicksAt(routes[1], time.Now(), 3))
	newNode(t, db, url).settle()

	without := newNode(t, db, "")
	without.settle()
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 2))
	deleteLink(t, db, routes[1])
	if status := without.settle(); status.SegmentClicks != 2 || status.HasTombstones {
		t.Errorf("the built-in log is %+v; want the 2 new clicks", status)
	}
	without.wantClicks(2)
	without.wantGap(sqldb.GapMoved)

	back := newNode(t, db, url)
	back.makeReadable()
	back.wantClicks(7)
	back.wantGap(sqldb.GapAge)
	back.settle()
	back.wantStored(7)

	// Once all that the table holds has expired, it is forgotten, and the gap is for good.
	newNode(t, db, "", keepFor(0)).settle()
	home, err := db.ClickLog.Home(t.Context())
	if err != nil || home != (sqldb.Home{}) {
		t.Errorf("the home is %+v, %v; want none", home, err)
	}
	without.wantGap(sqldb.GapMoved)
}

func testMissingTable(t *testing.T, url string) {
	db := dbtest.Open(t)
	route := createLinks(t, db, 1)[0]
	n := newNode(t, db, url)
	dbtest.Record(t, db, clicksAt(route, time.Now(), 5))
	n.settle()
	servers.QueryClickHouse(t, url, "DROP TABLE "+n.table())

	dbtest.Record(t, db, clicksAt(route, time.Now(), 2))
	n.start(n.worker.Run)
	n.wantClicks(2)
	n.wantGap(sqldb.GapMoved)
}

func testCopyOfDatabase(t *testing.T, url string) {
	db, path := openFile(t)
	routes := createLinks(t, db, 2)
	original := newNode(t, db, url)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now().Add(-day), 5))
	dbtest.Record(t, db, clicksAt(routes[1], time.Now(), 3))
	original.settle()
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 1))

	copyPath := filepath.Join(t.TempDir(), "atajo.db")
	dbtest.Exec(t, path, `VACUUM INTO '`+copyPath+`'`)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 100))
	original.settle()

	copied := dbtest.OpenFile(t, copyPath)
	staging := newNode(t, copied, url, func(c *eventlog.Config) { c.Instance = "staging" })
	staging.settle()
	staging.wantClicks(9)
	staging.wantGap(sqldb.GapAge)
	dbtest.Record(t, copied, clicksAt(routes[0], time.Now(), 20))
	deleteLink(t, copied, routes[1])
	staging.settle()
	staging.wantClicks(26)
	staging.wantStored(26)

	original.wantClicks(109)
	original.wantStored(109)
}

func testTwoInstancesOnOneDatabase(t *testing.T, url string) {
	db := dbtest.Open(t)
	start := func(folder string) *node {
		instance, err := db.Instances.Register(t.Context(), folder, "")
		check(t, err)
		n := newNode(t, db, url, func(c *eventlog.Config) { c.Instance = instance })
		n.makeReadable()
		return n
	}
	earlier := start("one path")
	later := start("another path")
	table := later.table()
	dbtest.Record(t, db, clicksAt(createLinks(t, db, 1)[0], time.Now(), 2))
	earlier.makeReadable()
	later.wantClicks(2)
	if got := later.table(); got != table {
		t.Errorf("the log has moved from %s to %s", table, got)
	}
}
