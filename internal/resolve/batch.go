package resolve

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// maxBatchKeys bounds the size of a query: a batch that has this many keys accepts
// no more look-ups.
const maxBatchKeys = 256

// batch holds the keys of the look-ups that share one query. The first of those
// look-ups runs the query, and the others wait for it.
type batch struct {
	openedAt time.Time
	keys     []link.Key // guarded by source.mu while the batch is open
	// previousDone is the done channel of the batch before this one, or nil if there was none.
	previousDone <-chan struct{}

	done   chan struct{} // closed once the fields below are set
	routes sqldb.RouteSet
	err    error
}

// join adds keys to the open batch, or starts a new batch with them. In the second
// case isFirst is true, and the caller must run the batch.
func (s *source) join(keys []link.Key) (b *batch, isFirst bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b = s.open
	isFirst = b == nil || len(b.keys) >= maxBatchKeys || time.Since(b.openedAt) > batchJoinTimeout
	if isFirst {
		b = &batch{
			openedAt:     time.Now(),
			previousDone: s.newestDone,
			done:         make(chan struct{}),
			err:          context.Canceled, // The other look-ups get this error if the query panics.
		}
		s.open = b
		s.newestDone = b.done
	}
	b.keys = append(b.keys, keys...)
	return b, isFirst
}

// run queries the keys of a batch as soon as a connection is free, and wakes its
// look-ups.
func (s *source) run(b *batch) {
	defer close(b.done)
	// The query serves many visits, so it does not end with the context of one.
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()

	b.awaitPrevious()
	select {
	case s.connections <- struct{}{}:
		defer func() { <-s.connections }()
		runtime.Gosched() // lets requests that are already runnable join the batch
		s.closeBatch(b)
		b.routes, b.err = s.query(ctx, b.keys)
	case <-ctx.Done():
		s.closeBatch(b)
		b.err = fmt.Errorf("%w: %w", errs.Unavailable("the database did not answer in time"), ctx.Err())
	}
	s.breaker.record(b.err)
}

// awaitPrevious lets a batch grow while the one before it is under way. It waits only
// briefly, so that a slow query holds up no other.
func (b *batch) awaitPrevious() {
	if b.previousDone == nil {
		return
	}
	select {
	case <-b.previousDone:
	case <-time.After(maxBatchDelay):
	}
}

// closeBatch stops further look-ups from joining a batch. It is called before the
// query, so no look-up gets an answer that was read before the look-up began.
func (s *source) closeBatch(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == b {
		s.open = nil
	}
}
