package app

import (
	"context"
	"errors"
	"slices"
)

// lifecycle runs the components of a process, each in its own goroutine, and stops them one at a time in the reverse
// order of their start. A component can therefore rely on every earlier one until it has itself stopped.
//
// Its methods must be called from a single goroutine.
type lifecycle struct {
	// running ends when the process is told to stop, or when any component returns.
	running     context.Context
	requestStop context.CancelFunc
	stopFuncs   []func() error
}

// newLifecycle returns a lifecycle whose wait method returns when ctx ends, at the latest.
func newLifecycle(ctx context.Context) *lifecycle {
	running, requestStop := context.WithCancel(ctx)
	return &lifecycle{running: running, requestStop: requestStop}
}

// start runs a component in a new goroutine. run must keep going until its context ends, which happens only when stop
// reaches this component. If run returns earlier, with or without an error, the whole process shuts down.
func (l *lifecycle) start(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(l.running))
	result := make(chan error, 1)
	go func() {
		defer l.requestStop()
		result <- run(ctx)
	}()
	l.onStop(func() error {
		cancel()
		return <-result
	})
}

// onStop registers a function that stop calls after it has stopped everything that is started or registered later.
func (l *lifecycle) onStop(stop func() error) {
	l.stopFuncs = append(l.stopFuncs, stop)
}

// wait blocks until the process is told to stop or a component returns. It does not stop anything itself.
func (l *lifecycle) wait() {
	<-l.running.Done()
}

// stop stops every component, even if some fail, and returns all their errors. It must be called exactly once.
func (l *lifecycle) stop() error {
	defer l.requestStop()
	var errs []error
	for _, stop := range slices.Backward(l.stopFuncs) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}
