package ingest

import (
	"context"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestUnusableBatchesAreDeadLetteredOnceAndBlockNothing(t *testing.T) {
	f := newFixture(t, largeSpool)

	// This batch is recorded and then pruned from the ledger, so a second delivery of it is rejected as too old.
	pruned := f.encodeBatch(f.config.Installation.ID, time.Now().Add(-2*sqldb.LedgerRetention), 4)
	must(t, f.config.Sink.Deliver(t.Context(), [][]byte{pruned}))
	_, err := f.db.Clicks.PruneLedger(t.Context(), time.Now().Add(time.Minute))
	must(t, err)

	must(t, f.config.Spool.Append([][]byte{
		[]byte("not a batch"),
		f.validBatch(1),
		f.encodeBatch("another installation", time.Now(), 2),
		pruned,
		f.validBatch(8),
	}))

	// The first attempt fails, and so must dead-letter nothing.
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if f.shipSpool(canceled) == nil {
		t.Fatal("shipped without reaching the database")
	}

	must(t, f.shipSpool(t.Context()))
	f.wantTotals(4+1+8, 0)
	if got := f.counter("atajo_click_batches_set_aside_total"); got != 3 {
		t.Errorf("the metric counts %d dead letters; want 3", got)
	}
	if got := len(f.spoolFiles("aside")); got != 3 {
		t.Errorf("the spool keeps %d dead letters; want 3", got)
	}
}

func TestDeliveryThatTakesSeveralTransactionsCountsEachClickOnce(t *testing.T) {
	const links = 10 * maxTransactionEntries
	f := newFixture(t, largeSpool)
	clicks := make([]click.Click, links)
	for i := range clicks {
		clicks[i] = click.Click{Route: &link.Route{ID: int64(i + 1), Code: "code"}, At: time.Now().Unix()}
	}
	batches := dbtest.EncodeBatches(f.config.Installation.ID, time.Now(), clicks)
	if len(batches) < 2 {
		t.Fatal("the clicks fit in one batch")
	}

	// The first call stands for a delivery that failed after its first transaction.
	must(t, f.config.Sink.Deliver(t.Context(), batches[:1]))
	must(t, f.config.Sink.Deliver(t.Context(), batches))
	if got := f.counter("atajo_clicks_recorded_total"); got != links {
		t.Errorf("%d clicks are recorded; want %d", got, links)
	}
}
