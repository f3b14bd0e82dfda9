package ingest

import (
	"context"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/lib/pace"
)

const (
	flushInterval = time.Second
	// visitsPerPacerStep spreads the cost of a step over many visits. A step reads the clock, which costs a tenth
	// as much as processing a visit.
	visitsPerPacerStep = 32
)

// flushLoop flushes at every flushInterval until ctx ends, and signals on flushed after each flush. In between, it
// drains the buffer whenever a shard is over the threshold.
func (t *Tracker) flushLoop(ctx context.Context, flushed chan<- struct{}) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-t.buffer.overThreshold:
			t.drainBuffer()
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
	t.drainBuffer()
	t.backlog.add(t.batcher.Flush(time.Now(), pace.New().Step))
	t.spoolBacklog()
	t.countDropped(t.backlog.trim(maxBacklogBytes))
}

// drainBuffer classifies the visits in the buffer, and adds the resulting clicks to the batcher.
func (t *Tracker) drainBuffer() {
	pacer := pace.New()
	visits := 0
	t.buffer.drain(func(v *Visit) {
		t.batcher.Add(t.classifier.classify(v))
		visits++
		if visits%visitsPerPacerStep == 0 {
			pacer.Step()
		}
	})
}

// spoolBacklog moves batches from the backlog to the spool, until the backlog is empty or the spool rejects a write.
//
// Each file holds at most the size of one full batch. Written as a single file, a large backlog might not fit even
// in an empty spool, and it would later be shipped in one very large transaction.
func (t *Tracker) spoolBacklog() {
	pacer := pace.New()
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
		pacer.Step()
	}
}

// countDropped adds the clicks of discarded batches to the metric of dropped clicks.
func (t *Tracker) countDropped(batches [][]byte) {
	for _, data := range batches {
		if batch, err := click.DecodeBatch(data); err == nil {
			t.metrics.droppedClicks.Add(float64(batch.Clicks()))
		}
	}
}
