package redis

import (
	"context"
	"runtime"
)

const (
	maxQueued = 16384
	maxBatch  = 256
)

// offer reports whether the queue had room.
func offer[T any](queue chan<- T, item T) bool {
	select {
	case queue <- item:
		return true
	default:
		return false
	}
}

// inBatches hands over whatever has queued up while handle was busy, so that
// under load many commands share one round trip.
func inBatches[T any](ctx context.Context, queue <-chan T, handle func(context.Context, []T)) {
	var batch []T
	for {
		select {
		case item := <-queue:
			batch = append(batch[:0], item)
		case <-ctx.Done():
			return
		}
		runtime.Gosched() // requests that are already runnable can join
		for more := true; more && len(batch) < maxBatch; {
			select {
			case item := <-queue:
				batch = append(batch, item)
			default:
				more = false
			}
		}
		handle(ctx, batch)
		clear(batch)
	}
}
