package rollup

import (
	"context"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// maxClockStep is how far the database's clock may advance between two prunings and be believed at once.
	maxClockStep = 7 * day
	// clockJumpDelay is how long a larger step must last. It cannot be told from a long downtime, so this only gives
	// the operator time to correct a wrong clock.
	clockJumpDelay = day
)

// trustedNow returns the time from which to measure the age of rows. Pruning cannot be undone, whereas pruning late
// does no harm, so it is the earliest of what the clocks say. local is this node's time, and shared the database's.
func (p *Pruner) trustedNow(ctx context.Context, local, shared time.Time) (time.Time, error) {
	last, err := p.db.Settings.PruneClock(ctx)
	if err != nil {
		return time.Time{}, err
	}
	clock := advance(last, shared)
	if err := p.db.Settings.SavePruneClock(ctx, clock); err != nil {
		return time.Time{}, err
	}
	if !clock.JumpedTo.IsZero() {
		p.log.Warn("the database's clock is over a week past the last pruning, so pruning waits for a day; "+
			"correct the clock if it is wrong", "clock", shared, "last_pruning", clock.Trusted)
	}
	if local.Before(clock.Trusted) {
		return local, nil
	}
	return clock.Trusted, nil
}

// advance returns the state of the clock after a new reading.
func advance(last sqldb.PruneClock, now time.Time) sqldb.PruneClock {
	switch {
	case last.Trusted.IsZero() || now.Sub(last.Trusted) <= maxClockStep:
		return sqldb.PruneClock{Trusted: now}
	case last.JumpedTo.IsZero() || now.Before(last.JumpedTo):
		return sqldb.PruneClock{Trusted: last.Trusted, JumpedTo: now}
	case now.Sub(last.JumpedTo) < clockJumpDelay:
		return last
	default:
		return sqldb.PruneClock{Trusted: now}
	}
}
