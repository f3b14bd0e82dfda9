package passwords

import (
	"context"
	"time"

	"atajo/internal/core/errs"
)

const (
	// maxQueued is how many requests may be in a queue. Further ones are rejected at once.
	maxQueued = 64
	// queueTimeout is how long a request waits in a queue before it is rejected.
	queueTimeout = 5 * time.Second
	// maxIdle bounds the pause after a hash, which would otherwise be long if the process was stalled during it.
	maxIdle = queueTimeout / 10
)

// hashQueue limits the CPU that password hashes take from redirects. It runs one hash at a time, and stays idle
// after each for a multiple of the time that it took.
type hashQueue struct {
	queued     chan struct{} // holds a value for each request that is waiting or running
	running    chan struct{} // holds a value during a hash and the pause after it
	idleFactor time.Duration
}

// newHashQueue returns a queue that takes at most 1/divisor of one core.
func newHashQueue(divisor int) *hashQueue {
	return &hashQueue{
		queued:     make(chan struct{}, maxQueued),
		running:    make(chan struct{}, 1),
		idleFactor: time.Duration(divisor - 1),
	}
}

// run waits in the queue and then calls hash. It returns a rate-limit error if the queue is full or too slow.
func (q *hashQueue) run(ctx context.Context, hash func()) error {
	busy := errs.RateLimited(queueTimeout, "too many passwords are being checked; try again in a moment")
	select {
	case q.queued <- struct{}{}:
		defer func() { <-q.queued }()
	default:
		return busy
	}
	select {
	case q.running <- struct{}{}:
	case <-time.After(queueTimeout):
		return busy
	case <-ctx.Done():
		return busy
	}

	start := time.Now()
	defer func() {
		idle := min(q.idleFactor*time.Since(start), maxIdle)
		time.AfterFunc(idle, func() { <-q.running })
	}()
	hash()
	return nil
}
