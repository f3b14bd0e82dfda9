package redis

import (
	"context"
	"runtime"
)

const (
	// queueSize is how many reads, and how many writes, may be waiting.
	queueSize = 16384
	// maxBatchSize is how many of them share one round trip.
	maxBatchSize = 256
)

// trySend adds item to queue without blocking, and reports whether there was room.
func trySend[T any](queue chan<- T, item T) bool {
	select {
	case queue <- item:
		return true
	default:
		return false
	}
}

// consumeInBatches passes the items of queue to handle until ctx ends. Each batch
// is whatever was queued while the last one was being handled, so a lone item is
// not delayed, and under load many commands share one round trip. handle must not
// keep the slice.
func consumeInBatches[T any](ctx context.Context, queue <-chan T, handle func(context.Context, []T)) {
	var batch []T
	for {
		select {
		case item := <-queue:
			batch = append(batch[:0], item)
		case <-ctx.Done():
			return
		}
		runtime.Gosched() // lets requests that are already runnable join the batch
		batch = fillBatch(batch, queue)
		handle(ctx, batch)
		clear(batch) // lets the items be garbage-collected
	}
}

// fillBatch appends waiting items to batch, until it is full or queue is empty.
func fillBatch[T any](batch []T, queue <-chan T) []T {
	for len(batch) < maxBatchSize {
		select {
		case item := <-queue:
			batch = append(batch, item)
		default:
			return batch
		}
	}
	return batch
}
