package sqldb

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// A group closes once it has this many items, which bounds a transaction.
	maxGroupItems = 1000
	groupTimeout  = 10 * time.Second
)

// batcher lets concurrent calls share one trip to the database. Those that
// arrive during a trip form the next group, so a lone call waits for nobody,
// and no call gets an answer that is older than itself.
type batcher[T any] struct {
	timeout time.Duration // of a group; 0 for groupTimeout
	spacing *spacing      // nil unless a fuller trip is worth a wait; belongs to whoever makes the next

	mu   sync.Mutex
	last *group[T] // the newest group, which may still be open
}

type group[T any] struct {
	items  []T
	closed bool // guarded by convoy.mu
	done   chan struct{}
	err    error
}

// submit adds items to the open group, and returns once the group's trip is over.
// The caller that opens a group makes the trip for all, so cancelling ctx does
// not end the wait; the convoy's patience does.
func (c *batcher[T]) submit(ctx context.Context, items []T, trip func(context.Context, []T) error) error {
	c.mu.Lock()
	previous := c.last
	if g := previous; g != nil && !g.closed && len(g.items) < maxGroupItems {
		g.items = append(g.items, items...)
		c.mu.Unlock()
		<-g.done
		return g.err
	}
	// The error stands if trip panics.
	g := &group[T]{items: append([]T(nil), items...), done: make(chan struct{}), err: context.Canceled}
	c.last = g
	c.mu.Unlock()
	defer close(g.done)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(c.timeout, groupTimeout))
	defer cancel()
	if previous != nil {
		<-previous.done
	}
	// A quick trip leaves others no time to arrive, above all on one core. So
	// let the requests that are already runnable get here first.
	runtime.Gosched()
	if c.spacing != nil {
		c.spacing.wait(func() int {
			c.mu.Lock()
			defer c.mu.Unlock()
			return len(g.items)
		})
	}
	c.mu.Lock()
	items, g.items, g.closed = g.items, nil, true
	c.mu.Unlock()

	g.err = trip(ctx, items)
	return g.err
}
