package app

import (
	"context"
	"errors"
	"slices"
)

// parts runs the goroutines of a process, and stops them one by one in the
// reverse order of their start.
type parts struct {
	running context.Context // ends when the process is told to stop, or a part fails
	fail    context.CancelFunc
	stops   []func() error
}

func newParts(ctx context.Context) *parts {
	running, fail := context.WithCancel(ctx)
	return &parts{running: running, fail: fail}
}

// start runs a part, which must go on until its context ends.
func (p *parts) start(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(p.running))
	done := make(chan error, 1)
	go func() {
		defer p.fail()
		done <- run(ctx)
	}()
	p.stops = append(p.stops, func() error {
		cancel()
		return <-done
	})
}

// atStop closes something once the parts that start after this call have stopped.
func (p *parts) atStop(closer func() error) { p.stops = append(p.stops, closer) }

// wait returns when it is time to stop.
func (p *parts) wait() { <-p.running.Done() }

func (p *parts) stop() error {
	defer p.fail()
	var errs []error
	for _, stop := range slices.Backward(p.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}
