package sqldb

import (
	"time"

	"atajo/internal/lib/pace"
)

const (
	// contentionSmoothing is about how many flushes the moving average of contention covers.
	contentionSmoothing = 16
	// minSpacingSleep is the shortest sleep worth asking for. On an idle core, a shorter one takes this long anyway.
	minSpacingSleep = time.Millisecond
)

// flushSpacer keeps a batcher's flushes apart while the core is busy with other requests, so that each commit carries
// more writes. One commit costs as much CPU time as twenty redirects.
type flushSpacer struct {
	lastFlush time.Time
	// contention is a moving average, from 0 to 1, of the share of flushes that found other requests waiting. Flushes
	// are kept that share of maxCommitDelay apart.
	contention float64
}

// wait returns when it is time to flush. batchSize returns the current number of items in the batch.
func (s *flushSpacer) wait(batchSize func() int) {
	gap := time.Duration(s.contention * float64(maxCommitDelay))
	if remaining := gap - time.Since(s.lastFlush); remaining >= minSpacingSleep {
		time.Sleep(remaining)
	}

	sizeBefore := batchSize()
	requestsWereWaiting := pace.Yield(maxCommitDelay)
	// If the batch grew, the waiting requests were writes of the same kind, which are no reason to delay the flush.
	sample := 0.0
	if requestsWereWaiting && batchSize() == sizeBefore {
		sample = 1
	}
	s.contention += (sample - s.contention) / contentionSmoothing
	s.lastFlush = time.Now()
}
