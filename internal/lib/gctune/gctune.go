// Package gctune makes the garbage collector run less often while the heap is small.
//
// By default Go collects whenever the heap has doubled. A server with a few megabytes of live data and thousands of
// requests a second then spends a tenth of its time collecting, to save memory that nobody needs.
package gctune

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// minHeadroom is how much may be allocated between two collections, however small the heap is.
	minHeadroom = 48 << 20
	// defaultPercent is the GOGC that Go uses if none is set.
	defaultPercent = 100
	// minLiveBytes is the size that Go assumes for any smaller heap.
	minLiveBytes = 4 << 20
)

// Run adjusts GOGC after each collection, until ctx ends. It does nothing if the environment sets GOGC.
func Run(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		<-ctx.Done()
		return nil
	}
	defer debug.SetGCPercent(defaultPercent)

	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for current := defaultPercent; ; {
		select {
		case <-nextCollection():
		case <-ctx.Done():
			return nil
		}
		metrics.Read(live)
		if wanted := percentFor(live[0].Value.Uint64()); wanted != current {
			debug.SetGCPercent(wanted)
			current = wanted
		}
	}
}

// percentFor returns the GOGC for a heap with the given live size. It goes in steps, since each change stops the world.
func percentFor(liveBytes uint64) int {
	return defaultPercent * int(max(1, minHeadroom/max(liveBytes, minLiveBytes)))
}

// nextCollection returns a channel that is closed after the next garbage collection.
func nextCollection() <-chan struct{} {
	done := make(chan struct{})
	// The object has a pointer, which keeps the allocator from batching it with others that are still in use.
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, done)
	return done
}
