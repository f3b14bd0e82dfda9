package sqldb

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// maxBatchItems bounds the size of a transaction: a batch that has this many items accepts no more calls.
	maxBatchItems = 1000
	// defaultFlushTimeout bounds the wait for earlier batches and the flush together.
	defaultFlushTimeout = 10 * time.Second
	// busyFlushInterval is the least time from one flush to the next while the server is busy. One commit costs as
	// much CPU time as twenty redirects.
	busyFlushInterval = 10 * time.Millisecond
)

// batcher combines concurrent calls into batches, and flushes one batch at a time to the database.
//
// Calls that arrive during a flush form the next batch. So a lone call is flushed at once, and no call gets its answer
// from a flush that started before the call did. There is no background goroutine: the first caller of each batch
// flushes it. The zero value is ready to use.
type batcher[T any] struct {
	// timeout replaces defaultFlushTimeout unless it is 0.
	timeout time.Duration
	// isBusy reports whether flushes should be kept busyFlushInterval apart. It may be nil.
	isBusy func() bool
	// lastFlush is when the latest flush began. Only the caller that is next to flush uses it, so it needs no lock.
	lastFlush time.Time

	mu     sync.Mutex
	newest *pendingBatch[T] // may still be open
}

// pendingBatch holds the items of the calls that share one flush.
type pendingBatch[T any] struct {
	items  []T  // guarded by batcher.mu
	closed bool // guarded by batcher.mu

	done chan struct{} // closed when the flush has ended
	err  error         // the result of the flush; valid once done is closed
}

// submit adds items to a batch, waits until that batch has been flushed, and returns the error of the flush. All calls
// on one batcher must pass the same flush function.
//
// Cancelling ctx does not end the wait, because the flush serves other callers too. Only the batcher's timeout does.
func (b *batcher[T]) submit(ctx context.Context, items []T, flush func(context.Context, []T) error) error {
	batch, previous, isFirst := b.join(items)
	if !isFirst {
		<-batch.done
		return batch.err
	}
	defer close(batch.done)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(b.timeout, defaultFlushTimeout))
	defer cancel()
	if previous != nil {
		<-previous.done
	}
	// A quick flush leaves other callers no time to arrive, especially on one core. Yielding lets the requests that are
	// already runnable join this batch.
	runtime.Gosched()
	if b.isBusy != nil && b.isBusy() {
		time.Sleep(busyFlushInterval - time.Since(b.lastFlush))
	}
	b.lastFlush = time.Now()

	batch.err = flush(ctx, b.closeBatch(batch))
	return batch.err
}

// join adds items to the open batch, or starts a new batch with them. In the second case isFirst is true, and the
// caller must flush the batch after previous, which is nil if there has been no batch yet.
func (b *batcher[T]) join(items []T) (batch, previous *pendingBatch[T], isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	newest := b.newest
	if newest != nil && !newest.closed && len(newest.items) < maxBatchItems {
		newest.items = append(newest.items, items...)
		return newest, nil, false
	}
	b.newest = &pendingBatch[T]{
		items: slices.Clone(items),
		done:  make(chan struct{}),
		err:   context.Canceled, // The other callers get this error if the flush panics.
	}
	return b.newest, newest, true
}

// closeBatch stops further calls from joining a batch, and takes its items.
func (b *batcher[T]) closeBatch(batch *pendingBatch[T]) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := batch.items
	batch.items = nil
	batch.closed = true
	return items
}
