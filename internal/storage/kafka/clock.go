package kafka

import (
	"context"
	"time"
)

const (
	clockInterval = time.Minute
	clockTimeout  = 500 * time.Millisecond
)

// sharedClock gives the time for messages by the clock that all nodes share. A node's own clock may be wrong, and
// a broker rejects a message from the future, and soon deletes one from the distant past.
type sharedClock struct {
	read func(context.Context) (time.Time, error) // may be nil

	triedAt time.Time
	// shared is the last reading, and local is this machine's time at that moment.
	shared, local time.Time
}

// now reads the shared clock at most once in each clockInterval, and otherwise adds the time that has passed since.
// Until a reading has succeeded, it returns the local time.
func (c *sharedClock) now(ctx context.Context) time.Time {
	if c.read != nil && time.Since(c.triedAt) >= clockInterval {
		c.triedAt = time.Now()
		ctx, cancel := context.WithTimeout(ctx, clockTimeout)
		defer cancel()
		if shared, err := c.read(ctx); err == nil {
			c.shared = shared
			c.local = time.Now()
		}
	}
	if c.shared.IsZero() {
		return time.Now()
	}
	return c.shared.Add(time.Since(c.local))
}
