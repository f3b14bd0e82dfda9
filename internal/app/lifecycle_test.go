package app

import (
	"context"
	"errors"
	"slices"
	"testing"

	"atajo/internal/testutil/servicetest"
)

func TestComponentsStopOneAtATimeInReverseOrder(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	l := newLifecycle(ctx)
	var stopped []string
	contexts := make(chan context.Context, 1)

	l.start(func(ctx context.Context) error {
		contexts <- ctx
		<-ctx.Done()
		stopped = append(stopped, "first")
		return nil
	})
	firstCtx := <-contexts
	l.onStop(func() error {
		stopped = append(stopped, "second")
		return nil
	})
	l.start(func(ctx context.Context) error {
		<-ctx.Done()
		if firstCtx.Err() != nil {
			t.Error("the first component was told to stop before the third had stopped")
		}
		stopped = append(stopped, "third")
		return nil
	})

	cancel()
	l.wait()
	servicetest.Check(t, l.stop())
	if want := []string{"third", "second", "first"}; !slices.Equal(stopped, want) {
		t.Errorf("the components stopped in the order %v, want %v", stopped, want)
	}
}

func TestFailedComponentStopsTheProcessAndEveryErrorIsReported(t *testing.T) {
	t.Parallel()
	errClose := errors.New("closing failed")
	errRun := errors.New("running failed")
	l := newLifecycle(t.Context())
	l.onStop(func() error { return errClose })
	l.start(func(context.Context) error { return errRun })

	l.wait()
	if err := l.stop(); !errors.Is(err, errRun) || !errors.Is(err, errClose) {
		t.Errorf("got the error %v, want both errors", err)
	}
}
