package ingest

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/click"
)

func TestGracefulShutdownLosesNoClicks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, largeSpool)
	stop := f.start()
	var visitors sync.WaitGroup
	for range 8 {
		visitors.Go(func() { f.addVisits(1000) })
	}
	visitors.Wait()
	eventually(t, "the running tracker stores the clicks", func() bool { return f.storedClicks() == 8000 })

	f.addVisits(5)
	stop()
	f.wantTotals(8005, 0)
}

func TestVisitsAddedDuringAFlushCountOnce(t *testing.T) {
	f := newFixture(t, largeSpool)
	var visitors sync.WaitGroup
	for range 4 {
		visitors.Go(func() { f.addVisits(20_000) })
	}
	for range 20 {
		f.flush()
	}
	visitors.Wait()
	f.startAndStop()
	f.wantTotals(80_000, 0)
}

func TestBlockedSinkDelaysNeitherAddNorFlush(t *testing.T) {
	t.Parallel()
	f := newFixture(t, largeSpool)
	recorder := f.config.Sink
	blocked := make(chan struct{})
	unblock := make(chan struct{})
	reportBlocked := sync.OnceFunc(func() { close(blocked) })
	f.config.Sink = sinkFunc(func(ctx context.Context, batches [][]byte) error {
		reportBlocked()
		select {
		case <-unblock:
		case <-ctx.Done():
		}
		return recorder.Deliver(ctx, batches)
	})
	f.addVisits(1)
	f.flush()
	stop := f.start()
	<-blocked

	sizeBefore := f.config.Spool.Size()
	f.addVisits(1000)
	eventually(t, "the new clicks are spooled", func() bool { return f.config.Spool.Size() > sizeBefore })
	close(unblock)
	stop()
	f.wantTotals(1001, 0)
}

func TestFullBufferDropsVisitsAndCountsThem(t *testing.T) {
	f := newFixture(t, largeSpool)
	f.buffer = newBuffer(2)
	// However the visits are spread over the shards, they are more than fit.
	visits := (f.buffer.shards.Len() + 3) * pageVisits
	f.addVisits(visits)

	held := len(f.buffer.full) * pageVisits
	for s := range f.buffer.shards.All() {
		if s.page != nil {
			held += len(s.page.visits)
		}
	}
	if held < 3*pageVisits || held == visits {
		t.Errorf("the buffer holds %d of %d visits", held, visits)
	}
	f.startAndStop()
	f.wantTotals(int64(held), int64(visits-held))
}

func TestTrackerIsBusyOnlyAfterASecondOfManyVisits(t *testing.T) {
	f := newFixture(t, largeSpool)
	var isBusy bool
	f.config.SetBusy = func(busy bool) { isBusy = busy }
	for _, visits := range []int{busyVisits - 1, busyVisits, 1} {
		f.addVisits(visits)
		f.flush()
		if isBusy != (visits == busyVisits) {
			t.Errorf("after %d visits, busy = %t", visits, isBusy)
		}
	}
}

func TestClicksSurviveAShutdownWhileTheSinkIsDown(t *testing.T) {
	f := newFixture(t, largeSpool)
	f.config.Sink = failingSink{}
	f.addVisits(7)
	f.startAndStop()

	f.restart(largeSpool)
	f.startAndStop()
	f.wantTotals(7, 0)
}

func TestLostAcknowledgementDoesNotCountClicksTwice(t *testing.T) {
	f := newFixture(t, largeSpool)
	recorder := f.config.Sink
	f.config.Sink = sinkFunc(func(ctx context.Context, batches [][]byte) error {
		err := recorder.Deliver(ctx, batches)
		return errors.Join(err, errSinkDown)
	})
	f.addVisits(7)
	f.startAndStop()
	if f.storedClicks() != 7 || f.config.Spool.Size() == 0 {
		t.Fatal("the batch should be both recorded and still spooled")
	}

	f.restart(largeSpool)
	f.startAndStop()
	f.wantTotals(7, 0)
}

func TestShutdownWithAFullSpoolShipsFromMemory(t *testing.T) {
	f := newFixture(t, fullSpool)
	f.addVisits(7)
	f.startAndStop()
	f.wantTotals(7, 0)
}

func TestShutdownWithAFullSpoolAndTheSinkDownCountsTheLoss(t *testing.T) {
	f := newFixture(t, fullSpool)
	f.config.Sink = failingSink{}
	f.addVisits(7)
	f.startAndStop()
	f.wantTotals(0, 7)
}

func TestRunningTrackerShipsFromMemoryWhileTheSpoolIsFull(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fullSpool)
	stop := f.start()
	for _, total := range []int64{7, 14} {
		f.addVisits(7)
		eventually(t, "the clicks are stored", func() bool { return f.storedClicks() == total })
	}
	if f.counter("atajo_spool_errors_total") == 0 {
		t.Error("no metric shows that the spool rejects writes")
	}
	stop()
	f.wantTotals(14, 0)
}

func TestBacklogIsBoundedAndItsOverflowCountsAsDropped(t *testing.T) {
	const clicks = 400
	f := newFixture(t, fullSpool)
	f.flushLargeClicks(clicks)

	var size int
	var held int64
	for _, data := range f.backlog.batches {
		batch, err := click.DecodeBatch(data)
		must(t, err)
		size += len(data)
		held += batch.Clicks()
	}
	dropped := f.droppedClicks()
	if size > maxBacklogBytes || held == 0 || held+dropped != clicks {
		t.Errorf("%d clicks are held in %d bytes, and %d of %d are dropped", held, size, dropped, clicks)
	}
}

func TestBacklogLargerThanTheSpoolDrainsOnceShippingResumes(t *testing.T) {
	const flushes, clicksPerFlush = 15, 2
	f := newFixture(t, 1<<20)
	for range flushes {
		f.flushLargeClicks(clicksPerFlush)
	}
	for range flushes {
		must(t, f.shipSpool(t.Context()))
		f.flush()
	}
	if got := f.counter("atajo_clicks_recorded_total"); got != flushes*clicksPerFlush {
		t.Errorf("%d clicks are recorded; want %d", got, flushes*clicksPerFlush)
	}
	if left := len(f.backlog.batches); left > 0 {
		t.Errorf("%d batches are still in the backlog", left)
	}
}

func TestDeliveriesStayWithinTheSizeLimit(t *testing.T) {
	f := newFixture(t, largeSpool)
	f.config.Sink = sinkFunc(func(_ context.Context, batches [][]byte) error {
		if size := len(slices.Concat(batches...)); size > maxDeliveryBytes {
			t.Errorf("a delivery has %d bytes; want at most %d", size, maxDeliveryBytes)
		}
		return nil
	})
	f.flushLargeClicks(50)
	must(t, f.shipSpool(t.Context()))
}

func TestTruncatedSpoolFileLosesOnlyItsLastBatch(t *testing.T) {
	f := newFixture(t, largeSpool)
	must(t, f.config.Spool.Append([][]byte{f.validBatch(1), f.validBatch(2), f.validBatch(4)}))
	must(t, f.config.Spool.Append([][]byte{f.validBatch(8)}))
	firstFile := f.spoolFiles(".")[0]
	info, err := os.Stat(firstFile)
	must(t, err)
	must(t, os.Truncate(firstFile, info.Size()-1))

	f.restart(largeSpool)
	must(t, f.shipSpool(t.Context()))
	f.wantTotals(1+2+8, 0)
	if damaged := f.counter("atajo_spool_damaged_files_total"); damaged != 1 {
		t.Errorf("%d damaged files; want 1", damaged)
	}
}

func TestClicksThatWaitedInTheSpoolForWeeksCount(t *testing.T) {
	f := newFixture(t, largeSpool)
	closedAt := time.Now().AddDate(0, 0, -40)
	must(t, f.config.Spool.Append([][]byte{f.encodeBatch(f.config.Installation.ID, closedAt, 4)}))
	f.startAndStop()
	f.wantTotals(4, 0)
}
