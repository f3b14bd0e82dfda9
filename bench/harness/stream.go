//go:build linux

package harness

import (
	"context"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"atajo/bench/load"
)

// streamMemoryLimit is the memory use at which this process collects garbage even during a stream.
const streamMemoryLimit = 4 << 30

// Task is background load that runs beside a stream. It must return at the end of the turn.
type Task func(context.Context, Turn) error

// RunStream gives a frozen server one turn of a fixed-rate stream, with any background tasks running meanwhile, and
// leaves the server frozen. The stream and the tasks run in this process, which is pinned to the load core for the
// turn.
func (h *Harness) RunStream(
	ctx context.Context, s *Server, stream load.Stream, turn Turn, background ...Task,
) (Sample, error) {
	// A garbage collection in this process would be measured as latency of the server.
	resumeGC := suspendGC()
	defer resumeGC()

	return s.runTurn(ctx, turn, func() (load.Result, error) {
		return h.generateInProcess(func() (load.Result, error) {
			return sendStream(ctx, s.Addr, stream, turn, background)
		})
	})
}

// sendStream runs the stream and the background tasks, and waits for all of them.
func sendStream(
	ctx context.Context, addr string, stream load.Stream, turn Turn, background []Task,
) (load.Result, error) {
	var result load.Result
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range background {
		group.Go(func() error { return task(ctx, turn) })
	}
	group.Go(func() error {
		var err error
		result, err = stream.Send(ctx, addr, turn.Length, turn.Offset)
		return err
	})
	err := group.Wait()
	return result, err
}

// suspendGC collects garbage, and then turns the collector off until resume is called or streamMemoryLimit is reached.
func suspendGC() (resume func()) {
	runtime.GC()
	originalPercent := debug.SetGCPercent(-1)
	originalLimit := debug.SetMemoryLimit(streamMemoryLimit)
	return func() {
		debug.SetMemoryLimit(originalLimit)
		debug.SetGCPercent(originalPercent)
	}
}
