package rollup

import (
	"context"
	"time"

	"atajo/internal/lib/timeutil"
)

const (
	// pauseFactor is the pause after a step, as a multiple of its duration. It limits a job to a tenth of a core,
	// and to a tenth of the time of SQLite's only writer.
	pauseFactor = 9
	stepTimeout = 30 * time.Second
)

// stepFunc does a bounded part of a job, and reports whether there may be more to do.
type stepFunc func(ctx context.Context) (more bool, err error)

// runThrottled calls step until it fails or has no more to do, and pauses after each successful call. Unless ctx
// ends, it does not return before minDuration has passed, even after a failure.
func runThrottled(ctx context.Context, minDuration time.Duration, step stepFunc) error {
	earliestEnd := time.Now().Add(minDuration)
	for {
		start := time.Now()
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		more, err := step(stepCtx)
		cancel()
		if err != nil {
			timeutil.Sleep(ctx, time.Until(earliestEnd))
			return err
		}

		pause := pauseFactor * time.Since(start)
		if !more {
			timeutil.Sleep(ctx, max(pause, time.Until(earliestEnd)))
			return nil
		}
		timeutil.Sleep(ctx, pause)
	}
}
