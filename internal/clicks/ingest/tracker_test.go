package ingest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

const roomy = 64 << 20

// rig is the whole pipeline, with one link to click.
type rig struct {
	*Tracker
	t        *testing.T
	store    *sqldb.DB
	link     *link.Link
	dir      string
	registry *prometheus.Registry
}

func newRig(t *testing.T, spoolBytes int64) *rig {
	t.Helper()
	r := &rig{t: t, store: dbtest.Open(t), dir: filepath.Join(t.TempDir(), "spool")}
	r.link = dbtest.Create(t, r.store, dbtest.NewLink(link.Alias, "sale"))
	r.restart(spoolBytes)
	return r
}

// restart forgets all that is in memory, as a new process does.
func (r *rig) restart(spoolBytes int64) {
	r.t.Helper()
	s, err := spool.Open(r.dir, spoolBytes)
	r.check(err)
	log := slog.New(slog.DiscardHandler)
	r.registry = prometheus.NewRegistry()
	r.Tracker, err = New(Config{
		Installation: r.store.Installation(), Spool: s, Sink: NewRecorder(r.store, s, log, r.registry),
		Log: log, Metrics: r.registry,
	})
	r.check(err)
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// run starts the Tracker, and returns the function that stops it cleanly.
func (r *rig) run() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		r.check(<-done)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) click(n int) {
	for range n {
		r.Add(&Visit{Route: &r.link.Route, At: time.Now().Unix()})
	}
}

func (r *rig) batch(installation string, sealedAt time.Time, clicks int) []byte {
	visits := slices.Repeat([]click.Click{{Route: &r.link.Route, At: sealedAt.Unix()}}, clicks)
	return dbtest.EncodeBatches(installation, sealedAt, visits)[0]
}

func (r *rig) goodBatch(clicks int) []byte {
	return r.batch(r.config.Installation.ID, time.Now(), clicks)
}

func (r *rig) stored() int64 {
	r.t.Helper()
	l, err := r.store.Links.Find(r.t.Context(), r.link.Domain, r.link.Code)
	r.check(err)
	return l.Clicks
}

func (r *rig) counter(name string) int64 {
	r.t.Helper()
	families, err := r.registry.Gather()
	r.check(err)
	for _, family := range families {
		if family.GetName() == name {
			return int64(family.GetMetric()[0].GetCounter().GetValue())
		}
	}
	r.t.Fatalf("there is no metric %s", name)
	return 0
}

func (r *rig) dropped() int64 { return r.counter("atajo_clicks_dropped_total") }

// wantSettled checks the counts, and that nothing waits in the spool.
func (r *rig) wantSettled(stored, dropped int64) {
	r.t.Helper()
	if r.stored() != stored || r.dropped() != dropped || r.config.Spool.Size() != 0 {
		r.t.Errorf("%d clicks stored, %d dropped, %d bytes spooled; want %d, %d, 0",
			r.stored(), r.dropped(), r.config.Spool.Size(), stored, dropped)
	}
}

func (r *rig) files(folder string) []string {
	r.t.Helper()
	paths, err := filepath.Glob(filepath.Join(r.dir, folder, "*.spool"))
	r.check(err)
	return paths
}

type sinkFunc func(context.Context, [][]byte) error

func (f sinkFunc) Deliver(ctx context.Context, batches [][]byte) error { return f(ctx, batches) }

var errSinkDown = errors.New("the sink is down")

func downSink(context.Context, [][]byte) error { return errSinkDown }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := time.Tick(5 * time.Millisecond)
	for deadline := time.After(30 * time.Second); !holds(); {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestCleanStopLosesNoClick(t *testing.T) {
	t.Parallel()
	r := newRig(t, roomy)
	stop := r.run()
	var visitors sync.WaitGroup
	for range 8 {
		visitors.Go(func() { r.click(1000) })
	}
	visitors.Wait()
	eventually(t, "the running tracker stores the clicks", func() bool { return r.stored() == 8000 })
	r.click(5)
	stop()
	r.wantSettled(8005, 0)
}

func TestClicksThatRaceWithSealingCountOnce(t *testing.T) {
	r := newRig(t, roomy)
	var visitors sync.WaitGroup
	for range 4 {
		visitors.Go(func() { r.click(20_000) })
	}
	for range 20 {
		r.seal()
	}
	visitors.Wait()
	r.run()()
	r.wantSettled(80_000, 0)
}

func TestStuckSinkHoldsUpNeitherAddNorSealing(t *testing.T) {
	t.Parallel()
	r := newRig(t, roomy)
	recorder, stuck, freed := r.config.Sink, make(chan struct{}), make(chan struct{})
	reportStuck := sync.OnceFunc(func() { close(stuck) })
	r.config.Sink = sinkFunc(func(ctx context.Context, batches [][]byte) error {
		reportStuck()
		select {
		case <-freed:
		case <-ctx.Done():
		}
		return recorder.Deliver(ctx, batches)
	})
	r.click(1)
	r.seal()
	stop := r.run()
	<-stuck

	before := r.config.Spool.Size()
	r.click(1000)
	eventually(t, "the new clicks are spooled", func() bool { return r.config.Spool.Size() > before })
	close(freed)
	stop()
	r.wantSettled(1001, 0)
}

func TestFullBufferDropsAndCounts(t *testing.T) {
	r := newRig(t, roomy)
	room := int64(10 * len(r.buffer.shards))
	r.buffer = newBuffer(int(room) * int(unsafe.Sizeof(packed{})))
	r.click(10_000)
	r.run()()
	r.wantSettled(room, 10_000-room)
}

func TestClicksOutliveAStopWithTheSinkDown(t *testing.T) {
	r := newRig(t, roomy)
	r.config.Sink = sinkFunc(downSink)
	r.click(7)
	r.run()()

	r.restart(roomy)
	r.run()()
	r.wantSettled(7, 0)
}

func TestLostAcknowledgementDoublesNoClick(t *testing.T) {
	r := newRig(t, roomy)
	recorder := r.config.Sink
	r.config.Sink = sinkFunc(func(ctx context.Context, batches [][]byte) error {
		return errors.Join(recorder.Deliver(ctx, batches), errSinkDown)
	})
	r.click(7)
	r.run()()
	if r.stored() != 7 || r.config.Spool.Size() == 0 {
		t.Fatal("the batch should be both recorded and still spooled")
	}

	r.restart(roomy)
	r.run()()
	r.wantSettled(7, 0)
}

func TestStopWithAFullSpoolShipsDirectly(t *testing.T) {
	r := newRig(t, 0)
	r.click(7)
	r.run()()
	r.wantSettled(7, 0)
}

func TestStopWithAFullSpoolAndTheSinkDownCountsTheLoss(t *testing.T) {
	r := newRig(t, 0)
	r.config.Sink = sinkFunc(downSink)
	r.click(7)
	r.run()()
	r.wantSettled(0, 7)
}

// sealBulk seals one click for each of n links, which takes about n*100 kB.
func (r *rig) sealBulk(n int) {
	code := strings.Repeat("x", 100_000)
	for i := range n {
		r.Add(&Visit{Route: &link.Route{ID: int64(i + 1), Code: code}, At: time.Now().Unix()})
	}
	r.seal()
}

func TestFullSpoolHoldsBoundedMemoryAndCountsTheRest(t *testing.T) {
	const clicks = 400
	r := newRig(t, 0)
	r.sealBulk(clicks)

	size, held := 0, int64(0)
	for _, data := range r.backlog.batches {
		batch, err := click.DecodeBatch(data)
		r.check(err)
		size, held = size+len(data), held+batch.Clicks()
	}
	if size > maxBacklogBytes || held == 0 || held+r.dropped() != clicks {
		t.Errorf("%d clicks are held in %d bytes, and %d of %d are dropped", held, size, r.dropped(), clicks)
	}
}

func TestBacklogLargerThanTheSpoolDrainsOnceTheSinkIsBack(t *testing.T) {
	const seconds = 15
	r := newRig(t, 1<<20)
	for range seconds {
		r.sealBulk(2)
	}
	for range seconds {
		r.check(r.ship(t.Context()))
		r.seal()
	}
	if recorded := r.counter("atajo_clicks_recorded_total"); recorded != 2*seconds || len(r.backlog.batches) > 0 {
		t.Errorf("%d of %d clicks are recorded, and %d batches are still held", recorded, 2*seconds, len(r.backlog.batches))
	}
}

func TestDeliveriesStayWithinAParcel(t *testing.T) {
	r := newRig(t, roomy)
	r.config.Sink = sinkFunc(func(_ context.Context, batches [][]byte) error {
		if size := len(slices.Concat(batches...)); size > parcelBytes {
			t.Errorf("a delivery of %d bytes", size)
		}
		return nil
	})
	r.sealBulk(50)
	r.check(r.ship(t.Context()))
}

func TestTornSpoolFileLosesOnlyItsTail(t *testing.T) {
	r := newRig(t, roomy)
	r.check(r.config.Spool.Append([][]byte{r.goodBatch(1), r.goodBatch(2), r.goodBatch(4)}))
	r.check(r.config.Spool.Append([][]byte{r.goodBatch(8)}))
	torn := r.files("")[0]
	info, err := os.Stat(torn)
	r.check(err)
	r.check(os.Truncate(torn, info.Size()-1))

	r.restart(roomy)
	r.check(r.ship(t.Context()))
	r.wantSettled(1+2+8, 0)
	if damaged := r.counter("atajo_spool_damaged_files_total"); damaged != 1 {
		t.Errorf("%d damaged files; want 1", damaged)
	}
}

func TestUnusableBatchesAreSetAsideOnceAndBlockNothing(t *testing.T) {
	r := newRig(t, roomy)
	forgotten := r.batch(r.config.Installation.ID, time.Now().Add(-2*sqldb.LedgerRetention), 4)
	r.check(r.config.Sink.Deliver(t.Context(), [][]byte{forgotten}))
	_, err := r.store.Clicks.PruneLedger(t.Context(), time.Now().Add(time.Minute))
	r.check(err)
	r.check(r.config.Spool.Append([][]byte{
		[]byte("not a batch"),
		r.goodBatch(1),
		r.batch("another installation", time.Now(), 2),
		forgotten,
		r.goodBatch(8),
	}))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r.ship(ended) == nil {
		t.Fatal("shipped without reaching the database")
	}

	r.check(r.ship(t.Context()))
	r.wantSettled(4+1+8, 0)
	if counted, kept := r.counter("atajo_click_batches_set_aside_total"), len(r.files("aside")); counted != 3 || kept != 3 {
		t.Errorf("%d batches are counted as set aside, and %d are kept; want 3", counted, kept)
	}
}

func TestClicksThatWaitedInTheSpoolForWeeksCount(t *testing.T) {
	r := newRig(t, roomy)
	r.check(r.config.Spool.Append([][]byte{r.batch(r.config.Installation.ID, time.Now().Add(-40*day), 4)}))
	r.run()()
	r.wantSettled(4, 0)
}

func TestRunningTrackerShipsPastAFullSpool(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	stop := r.run()
	for _, total := range []int64{7, 14} {
		r.click(7)
		eventually(t, "the clicks are stored", func() bool { return r.stored() == total })
	}
	if r.counter("atajo_spool_errors_total") == 0 {
		t.Error("no metric tells that the spool fails")
	}
	stop()
	r.wantSettled(14, 0)
}

const day = 24 * time.Hour
