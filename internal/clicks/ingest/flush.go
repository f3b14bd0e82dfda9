package ingest

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

const (
	flushInterval = time.Second
	// busyVisits is how many visits in one flushInterval take about a third of a core.
	busyVisits = 15_000
)

// flushLoop flushes at every flushInterval until ctx ends, and signals on flushed after each flush. In between, it
// drains each page of the buffer that fills up.
func (t *Tracker) flushLoop(ctx context.Context, flushed chan<- struct{}) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case page := <-t.buffer.full:
			t.buffer.drainPage(page, t.addClick)
		case <-ticker.C:
			t.flush()
			notify(flushed)
		case <-ctx.Done():
		}
	}
}

// flush closes the open batches, with every visit that is in the buffer, and appends them to the spool. Batches
// that the spool rejects stay in the backlog. If the backlog is then too large, its newest batches are dropped.
func (t *Tracker) flush() {
	t.buffer.drain(t.addClick)
	if t.config.SetBusy != nil {
		t.config.SetBusy(t.visits >= busyVisits)
	}
	t.visits = 0
	t.closeBatches()
}

// closeBatches is the part of flush that follows draining the buffer.
func (t *Tracker) closeBatches() {
	if sink, ok := t.config.Sink.(sizeLimitedSink); ok {
		t.batcher.SetMaxBytes(sink.MaxBatchBytes())
	}
	t.backlog.add(t.batcher.Flush(time.Now()))
	t.spoolBacklog()
	t.countDropped(t.backlog.trim(maxBacklogBytes))
}

// addClick classifies a visit, and adds the resulting click to the batcher.
func (t *Tracker) addClick(v *Visit) {
	t.batcher.Add(t.classifier.classify(v))
	t.visits++
	if t.batcher.IsFull() {
		t.closeBatches()
	}
}

// spoolBacklog moves batches from the backlog to the spool, until the backlog is empty or the spool rejects a write.
//
// Each file holds at most the size of one full batch. Written as a single file, a large backlog might not fit even
// in an empty spool, and it would later be shipped in one very large transaction.
func (t *Tracker) spoolBacklog() {
	for {
		batches := t.backlog.oldest(click.MaxBatchBytes)
		if len(batches) == 0 {
			return
		}
		err := t.config.Spool.Append(batches)
		t.spoolRetryLog.Record(err)
		if err != nil {
			t.metrics.spoolErrors.Inc()
			return
		}
		t.backlog.remove(batches)
	}
}

// countDropped adds the clicks of discarded batches to the metric of dropped clicks.
func (t *Tracker) countDropped(batches [][]byte) {
	for _, data := range batches {
		t.metrics.droppedClicks.Add(float64(clicksIn(data)))
	}
}

// notify sends a signal on a channel with a capacity of one, unless a signal is already pending.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
