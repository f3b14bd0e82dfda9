//go:build linux

package harness

import (
	"context"
	"errors"
	"os"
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
) (sample Sample, err error) {
	// A garbage collection in this process would be measured as latency of the server.
	resumeGC := suspendGC()
	defer resumeGC()

	serverBefore, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	generatorBefore, err := cpuTime(os.Getpid())
	if err != nil {
		return Sample{}, err
	}
	if err := s.Thaw(); err != nil {
		return Sample{}, err
	}
	defer func() { err = errors.Join(err, s.Freeze()) }()

	waitForProfile := s.startProfile(ctx, turn)
	result, err := h.sendStream(ctx, s.Addr, stream, turn, background)
	if err := errors.Join(err, waitForProfile()); err != nil {
		return Sample{}, err
	}
	s.Answered += result.Successes()
	s.Abandoned += result.SocketErrors

	serverAfter, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	generatorAfter, err := cpuTime(os.Getpid())
	if err != nil {
		return Sample{}, err
	}
	result.GeneratorCPU = generatorAfter - generatorBefore
	return Sample{Result: result, ServerCPU: serverAfter - serverBefore}, nil
}

// sendStream runs the stream and the background tasks on the load core, and waits for all of them.
func (h *Harness) sendStream(
	ctx context.Context, addr string, stream load.Stream, turn Turn, background []Task,
) (load.Result, error) {
	var result load.Result
	err := WithProcessPinned(h.LoadCore, func() error {
		group, ctx := errgroup.WithContext(ctx)
		for _, task := range background {
			group.Go(func() error { return task(ctx, turn) })
		}
		group.Go(func() error {
			var err error
			result, err = stream.Send(ctx, addr, turn.Length, turn.Offset)
			return err
		})
		return group.Wait()
	})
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
