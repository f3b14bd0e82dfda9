package eventlog_test

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// node is the click log of one process.
type node struct {
	t  *testing.T
	db *sqldb.DB
	// url is that of ClickHouse, or empty.
	url string
	*eventlog.Log
	worker     *eventlog.Worker
	clickHouse *eventlog.ClickHouse
}

// newNode returns a node that keeps clicks for 90 days with no limit on their size, unless options change that.
func newNode(t *testing.T, db *sqldb.DB, url string, options ...func(*eventlog.Config)) *node {
	t.Helper()
	config := eventlog.Config{Retention: 90 * day, MaxBytes: noLimit, Instance: "original", Log: slog.Default()}
	if url != "" {
		parsed, err := clickhouse.ParseURL(url)
		check(t, err)
		config.ClickHouse = eventlog.NewClickHouse(db, parsed)
	}
	for _, option := range options {
		option(&config)
	}
	return &node{
		t: t, db: db, url: url,
		Log:        eventlog.NewLog(db, eventlog.NewBackend(db, config.ClickHouse), config.Retention),
		worker:     eventlog.NewWorker(db, config),
		clickHouse: config.ClickHouse,
	}
}

// eachBackend runs test on the built-in log in every database, and on ClickHouse.
func eachBackend(t *testing.T, test func(t *testing.T, n *node)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) { test(t, newNode(t, db, "")) })
	t.Run("clickhouse", func(t *testing.T) { test(t, newNode(t, dbtest.Open(t), servers.ClickHouse(t))) })
}

func (n *node) settle() sqldb.ClickLogStatus {
	n.t.Helper()
	check(n.t, n.worker.Settle(n.t.Context()))
	return n.status()
}

func (n *node) status() sqldb.ClickLogStatus {
	n.t.Helper()
	status, err := n.db.ClickLog.Status(n.t.Context())
	check(n.t, err)
	return status
}

// makeReadable does the least work after which queries can be answered.
func (n *node) makeReadable() {
	n.t.Helper()
	if n.url != "" {
		check(n.t, n.worker.Ship(n.t.Context()))
	}
}

// start calls run in the background, until the result is called or the test ends.
func (n *node) start(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(n.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			n.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	n.t.Cleanup(stop)
	return stop
}

func (n *node) wantClicks(want int64) {
	n.t.Helper()
	if got := countClicks(n.t, n, 0); got != want {
		n.t.Fatalf("%d clicks show; want %d", got, want)
	}
}

// wantGap checks why the log is not complete. One that is complete begins where its retention does.
func (n *node) wantGap(want sqldb.GapCause) {
	n.t.Helper()
	gap, err := n.Gap(n.t.Context())
	check(n.t, err)
	if gap.Cause != want {
		n.t.Fatalf("the gap is %+v; want the cause %q", gap, want)
	}
}

// table returns the name of the log's table, for servers.QueryClickHouse.
func (n *node) table() string {
	n.t.Helper()
	home, err := n.db.ClickLog.Home(n.t.Context())
	check(n.t, err)
	return "$db." + home.Table
}

// wantStored checks how many distinct clicks the log's table holds, whether or not queries hide them.
func (n *node) wantStored(want int) {
	n.t.Helper()
	got := servers.QueryClickHouse(n.t, n.url, "SELECT count() FROM "+n.table()+" FINAL")
	if got != strconv.Itoa(want) {
		n.t.Fatalf("ClickHouse holds %s clicks; want %d", got, want)
	}
}

func waitFor(t *testing.T, what string, isDone func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !isDone(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
