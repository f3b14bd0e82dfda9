package ingest

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// These are capacities of a spool, in bytes.
const (
	largeSpool = 64 << 20 // no test fills it
	fullSpool  = 0        // it rejects every write
)

// fixture is a Tracker with a real spool and a Recorder as its sink, and a database that holds one link.
type fixture struct {
	*Tracker
	t        *testing.T
	db       *sqldb.DB
	link     *link.Link
	spoolDir string
	registry *prometheus.Registry
}

func newFixture(t *testing.T, maxSpoolBytes int64) *fixture {
	t.Helper()
	db := dbtest.Open(t)
	f := &fixture{
		t:        t,
		db:       db,
		link:     dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale")),
		spoolDir: filepath.Join(t.TempDir(), "spool"),
	}
	f.restart(maxSpoolBytes)
	return f
}

// restart replaces the Tracker and the metrics, as a new process would. The spool's files and the database remain.
func (f *fixture) restart(maxSpoolBytes int64) {
	f.t.Helper()
	s, err := spool.Open(f.spoolDir, maxSpoolBytes)
	must(f.t, err)
	log := slog.New(slog.DiscardHandler)
	f.registry = prometheus.NewRegistry()
	f.Tracker, err = New(Config{
		Installation: f.db.Installation(),
		Spool:        s,
		Sink:         NewRecorder(f.db, s, log, f.registry),
		Log:          log,
		Metrics:      f.registry,
	})
	must(f.t, err)
}

// start runs the Tracker in the background, and returns a function that shuts it down gracefully.
func (f *fixture) start() (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan error, 1)
	go func() { done <- f.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(f.t, <-done)
	})
	f.t.Cleanup(stop)
	return stop
}

// startAndStop runs the Tracker through its shutdown, in which it flushes and ships all that it can.
func (f *fixture) startAndStop() {
	stop := f.start()
	stop()
}

// addVisits adds n visits to the fixture's link.
func (f *fixture) addVisits(n int) {
	for range n {
		f.Add(&Visit{Route: &f.link.Route, At: time.Now().Unix()})
	}
}

// flushLargeClicks flushes one click on each of n links. Their codes are so long that each click takes about 100 kB.
func (f *fixture) flushLargeClicks(n int) {
	code := strings.Repeat("x", 100_000)
	for i := range n {
		f.Add(&Visit{Route: &link.Route{ID: int64(i + 1), Code: code}, At: time.Now().Unix()})
	}
	f.flush()
}

// encodeBatch returns a batch with n clicks on the fixture's link.
func (f *fixture) encodeBatch(installation string, closedAt time.Time, n int) []byte {
	clicks := slices.Repeat([]click.Click{{Route: &f.link.Route, At: closedAt.Unix()}}, n)
	return dbtest.EncodeBatches(installation, closedAt, clicks)[0]
}

// validBatch returns a batch with n clicks that the Recorder accepts.
func (f *fixture) validBatch(n int) []byte {
	return f.encodeBatch(f.config.Installation.ID, time.Now(), n)
}

// storedClicks returns the link's total in the database.
func (f *fixture) storedClicks() int64 {
	f.t.Helper()
	l, err := f.db.Links.Find(f.t.Context(), f.link.Domain, f.link.Code)
	must(f.t, err)
	return l.Clicks
}

func (f *fixture) droppedClicks() int64 { return f.counter("atajo_clicks_dropped_total") }

// counter returns the value of a Prometheus counter.
func (f *fixture) counter(name string) int64 {
	f.t.Helper()
	families, err := f.registry.Gather()
	must(f.t, err)
	for _, family := range families {
		if family.GetName() == name {
			return int64(family.GetMetric()[0].GetCounter().GetValue())
		}
	}
	f.t.Fatalf("there is no metric %s", name)
	return 0
}

// wantTotals checks the numbers of stored and dropped clicks, and that the spool is empty.
func (f *fixture) wantTotals(stored, dropped int64) {
	f.t.Helper()
	if got := f.storedClicks(); got != stored {
		f.t.Errorf("%d clicks are stored; want %d", got, stored)
	}
	if got := f.droppedClicks(); got != dropped {
		f.t.Errorf("%d clicks are dropped; want %d", got, dropped)
	}
	if size := f.config.Spool.Size(); size != 0 {
		f.t.Errorf("%d bytes are still in the spool", size)
	}
}

// spoolFiles returns the paths of the files in a subdirectory of the spool, oldest first.
func (f *fixture) spoolFiles(subdir string) []string {
	f.t.Helper()
	paths, err := filepath.Glob(filepath.Join(f.spoolDir, subdir, "*.spool"))
	must(f.t, err)
	return paths
}

// sinkFunc adapts a function to the Sink interface.
type sinkFunc func(context.Context, [][]byte) error

func (f sinkFunc) Deliver(ctx context.Context, batches [][]byte) error { return f(ctx, batches) }

var errSinkDown = errors.New("the sink is down")

type failingSink struct{}

func (failingSink) Deliver(context.Context, [][]byte) error { return errSinkDown }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until the condition holds, and fails the test if that takes too long.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	poll := time.Tick(5 * time.Millisecond)
	timeout := time.After(30 * time.Second)
	for !condition() {
		select {
		case <-poll:
		case <-timeout:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
