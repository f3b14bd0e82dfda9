package links

import (
	"context"
	"time"

	"atajo/internal/lib/timeutil"
)

// pacer runs the steps of all bulk changes of a process one at a time. After each step it leaves the database to other
// writes for a third of the time that the step took, within minStepPause and maxStepPause.
type pacer struct {
	turn      chan struct{} // a channel, so that waiting for it can end with a context
	notBefore time.Time     // guarded by turn
}

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

func (p *pacer) run(ctx context.Context, step func() error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !timeutil.Sleep(ctx, time.Until(p.notBefore)) {
		return ctx.Err()
	}
	start := time.Now()
	err := step()
	p.notBefore = time.Now().Add(boundPause(time.Since(start) / 3))
	return err
}

// minStepPause and maxStepPause bound the pause after a step that has changed many links. The first holds the rate
// below 10,000 links a second, since every node must follow them in the change feed.
const (
	minStepPause = 25 * time.Millisecond
	maxStepPause = 500 * time.Millisecond
)

func boundPause(pause time.Duration) time.Duration {
	return min(max(pause, minStepPause), maxStepPause)
}
