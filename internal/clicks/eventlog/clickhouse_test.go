package eventlog_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func keepFor(retention time.Duration) func(*eventlog.Config) {
	return func(c *eventlog.Config) { c.Retention = retention }
}

func TestShipping(t *testing.T) {
	t.Parallel()
	// Each subtest has an installation of its own in this one database, and must see no other's clicks.
	url := servers.ClickHouse(t)
	for name, test := range map[string]func(*testing.T, string){
		"a replay after a crash counts once":              testReplay,
		"segments from before the flag are moved":         testMovingSegments,
		"retention follows the flag":                      testRetention,
		"erasure outlasts a late insert":                  testErasure,
		"a query never lacks clicks that are on the way":  testAwaitingClicks,
		"a node without the flag leaves the log alone":    testNodeWithoutFlag,
		"the log moves out with a gap, and back without":  testMovingOutAndBack,
		"a link that moves meanwhile takes all along":     testMovedLinkWhileAway,
		"a move is forgotten with its clicks":             testExpiredMoves,
		"a ClickHouse without the table leaves a gap":     testMissingTable,
		"a copy of the database gets a copy of the table": testCopyOfDatabase,
		"two instances on one database share a table":     testTwoInstancesOnOneDatabase,
	} {
		t.Run(name, func(t *testing.T) { test(t, url) })
	}
}

func testReplay(t *testing.T, url string) {
	db, path := openFile(t)
	n := newNode(t, db, url)
	dbtest.Record(t, db, clicksAt(createLinks(t, db, 1)[0], time.Now(), 7))
	n.makeReadable()
	servers.QueryClickHouse(t, url, "SYSTEM STOP MERGES "+n.table())

	// The crash came after the insert, and before the database learned of it.
	dbtest.Exec(t, path, `UPDATE click_log SET done_seq = 0`)
	n = newNode(t, db, url)
	n.settle()
	if rows := servers.QueryClickHouse(t, url, "SELECT count() FROM "+n.table()); rows != "14" {
		t.Fatalf("the table has %s rows; want each click twice", rows)
	}
	n.wantClicks(7)
	exported := 0
	check(t, n.Export(t.Context(), everything(), countEvents(&exported)))
	if exported != 7 {
		t.Errorf("%d clicks are exported; want 7", exported)
	}
}

func testMovingSegments(t *testing.T, url string) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	routes := createLinks(t, db, 3)
	builtIn := newNode(t, db, "")
	for i, route := range routes {
		dbtest.Record(t, db, clicksAt(routes[0], time.Now().Add(-time.Duration(i)*day), 10))
		dbtest.Record(t, db, clicksAt(route, time.Now().Add(-time.Duration(i)*day), 1))
	}
	builtIn.settle()
	deleteLink(t, db, routes[1])
	builtIn.settle() // The segments now have a higher number than any block.
	deleteLink(t, db, routes[2])

	n := newNode(t, db, url)
	if status := n.settle(); status.SegmentBytes > 0 || status.HasGarbage || status.HasTombstones {
		t.Errorf("the database still has %+v", status)
	}
	n.wantClicks(31)
	n.wantStored(31)
	n.wantGap(sqldb.GapAge)
}

func testRetention(t *testing.T, url string) {
	db := dbtest.Open(t)
	route := createLinks(t, db, 1)[0]
	for _, age := range []time.Duration{40 * day, 20 * day, 10 * time.Minute, 0} {
		dbtest.Record(t, db, clicksAt(route, time.Now().Add(-age), 1))
	}
	for i, retention := range []time.Duration{90 * day, 30 * day, day, 8 * time.Minute, 0} {
		n := newNode(t, db, url, keepFor(retention))
		n.settle()
		n.wantStored(4 - i)
	}
	gap, err := newNode(t, db, url).Gap(t.Context())
	check(t, err)
	if gap.Until < time.Now().Add(-5*time.Minute).Unix() {
		t.Errorf("under a longer retention the gap is %+v; want it to cover what was deleted", gap)
	}
}

func testErasure(t *testing.T, url string) {
	db := dbtest.Open(t)
	n := newNode(t, db, url)
	routes := createLinks(t, db, 2)
	dbtest.Record(t, db, clicksAt(routes[0], time.Now(), 5))
	dbtest.Record(t, db, clicksAt(routes[1], time.Now(), 3))
	n.settle()
	rows := servers.QueryClickHouse(t, url, "SELECT * FROM "+n.table()+" FORMAT Values")

	deleteLink(t, db, routes[0])
	n.wantClicks(3)
	n.wantStored(8)
	for range 2 {
		check(t, n.worker.Sweep(t.Context(), time.Hour))
		n.wantStored(3)
	}

	servers.QueryClickHouse(t, url, "INSERT INTO "+n.table()+" SETTINGS async_insert = 0 VALUES "+rows)
	n.wantStored(8)
	n.wantClicks(3)
	check(t, n.worker.Sweep(t.Context(), 0))
	if n.status().HasTombstones {
		t.Error("the tombstone has outlasted its grace")
	}
	n.wantStored(3)
}

func testAwaitingClicks(t *testing.T, url string) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	n := newNode(t, db, url)
	route := createLinks(t, db, 1)[0]
	n.settle()
	dbtest.Record(t, db, clicksAt(route, time.Now().Add(-time.Hour), 1))

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if _, err := n.Summarize(ctx, everything()); !errors.Is(err, eventlog.ErrNotShipped) {
		t.Errorf("while nothing ships, the error is %v", err)
	}
	if got := countClicks(t, n, time.Now().Unix()); got != 0 {
		t.Errorf("a range that has nothing on its way has %d clicks", got)
	}

	stop := n.start(n.worker.Run)
	for i := range int64(3) {
		n.wantClicks(1 + i)
		dbtest.Record(t, db, clicksAt(route, time.Now(), 1))
	}
	stop()
	n.wantClicks(4)
}

func TestLogStaysWithinItsSizeWhileClickHouseHangs(t *testing.T) {
	t.Parallel()
	const maxBytes = 64 << 10
	server := servers.OwnClickHouse(t)
	db := dbtest.Open(t)
	n := newNode(t, db, server.URL, func(c *eventlog.Config) { c.MaxBytes = maxBytes })
	route := createLinks(t, db, 1)[0]
	n.settle()
	check(t, server.Hang())

	start := time.Now().Add(-time.Hour)
	for i := range 30 {
		dbtest.Record(t, db, clicksAt(route, start.Add(time.Duration(i)*time.Second), 200))
	}
	n.start(n.worker.Run)
	waitFor(t, "the log to be trimmed", func() bool { return n.status().PendingBytes <= maxBytes })
	n.wantGap(sqldb.GapSize)
	_, err := n.Summarize(t.Context(), everything())
	if !errors.Is(err, clickhouse.ErrDown) || strings.Contains(err.Error(), "atajo:") {
		t.Errorf("the error is %v; want that ClickHouse is down, without its user", err)
	}

	check(t, server.Resume())
	waitFor(t, "the rest to be shipped", func() bool { return n.status().PendingClicks == 0 })
	waitFor(t, "an answer", func() bool {
		_, err := n.Summarize(t.Context(), everything())
		return err == nil
	})
	from := n.status().Gap.Until
	if got, want := countClicks(t, n, from), (start.Unix()+30-from)*200; got != want || want == 0 {
		t.Errorf("%d clicks follow the gap; want %d", got, want)
	}
}
