package passwords

import (
	"context"
	"strconv"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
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

	// A request needs the slots of its source to enter the queue. Sources therefore take turns, and none can fill it.
	sourceSlots *ratelimit.Slots
	proxySlots  *ratelimit.Slots
}

// source is who asks for a hash.
type source struct {
	keys  []string // a user, or the networks that hold an address, the narrowest first
	proxy string   // the peer that could have forged the address, if any
}

func sourceOfUser(id int64) source { return source{keys: []string{strconv.FormatInt(id, 10)}} }

func sourceOf(from visitor.ClientAddress) source {
	s := source{keys: ratelimit.AddressKeys(from.Client)}
	if from.UntrustedProxy.IsValid() {
		s.proxy = ratelimit.AddressKeys(from.UntrustedProxy)[0]
	}
	return s
}

// newHashQueue returns a queue that takes at most 1/divisor of one core.
func newHashQueue(divisor int) *hashQueue {
	return &hashQueue{
		queued:     make(chan struct{}, maxQueued),
		running:    make(chan struct{}, 1),
		idleFactor: time.Duration(divisor - 1),

		sourceSlots: ratelimit.NewSlots(1, maxQueued),
		proxySlots:  ratelimit.NewSlots(ratelimit.ProxyFactor, maxQueued),
	}
}

// runFor is run for a request that first waits until its source has no other in the queue. queueTimeout is for both
// waits together.
func (q *hashQueue) runFor(ctx context.Context, from source, hash func()) error {
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	for _, key := range from.keys {
		if !q.sourceSlots.Acquire(ctx, key) {
			return errBusy()
		}
		defer q.sourceSlots.Release(key)
	}
	if from.proxy != "" {
		if !q.proxySlots.Acquire(ctx, from.proxy) {
			return errBusy()
		}
		defer q.proxySlots.Release(from.proxy)
	}
	return q.run(ctx, hash)
}

// run waits in the queue and then calls hash. It returns a rate-limit error if the queue is full or ctx ends.
func (q *hashQueue) run(ctx context.Context, hash func()) error {
	select {
	case q.queued <- struct{}{}:
		defer func() { <-q.queued }()
	default:
		return errBusy()
	}
	select {
	case q.running <- struct{}{}:
	case <-ctx.Done():
		return errBusy()
	}

	start := time.Now()
	defer func() {
		idle := min(q.idleFactor*time.Since(start), maxIdle)
		time.AfterFunc(idle, func() { <-q.running })
	}()
	hash()
	return nil
}

func errBusy() error {
	return errs.RateLimited(queueTimeout, "too many passwords are being checked; try again in a moment")
}
