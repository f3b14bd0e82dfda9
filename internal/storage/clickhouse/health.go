package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"atajo/internal/lib/timeutil"
)

const (
	// pingInterval is how long a query runs before each check that the server is still there.
	pingInterval = 500 * time.Millisecond
	// pingTimeout is how long a server may take to answer a ping before it counts as down.
	pingTimeout = 2 * time.Second
	// recoveryWait is how long a query waits for a ping while the server counts as down.
	recoveryWait = 200 * time.Millisecond
)

// health tells a server that hangs from one that is working on a long query, by pinging it meanwhile. It is a circuit
// breaker too: after a ping has failed, queries fail quickly until one succeeds.
type health struct {
	ping func(context.Context) error

	mu sync.Mutex
	// failure is the error of the last ping, or nil.
	failure error
	// running is closed when the ping that is under way ends. It is nil if there is none.
	running chan struct{}
}

// lastFailure returns the error of the last ping.
func (h *health) lastFailure() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}

// check starts a ping unless one is under way, and waits for it or for ctx. It returns the error of the last ping that
// has ended. A ping outlives its callers by at most pingTimeout, so that a slow one can still end an outage.
func (h *health) check(ctx context.Context) error {
	h.mu.Lock()
	if h.running == nil {
		h.running = make(chan struct{})
		go h.runPing(context.WithoutCancel(ctx))
	}
	running := h.running
	h.mu.Unlock()

	select {
	case <-running:
	case <-ctx.Done():
	}
	return h.lastFailure()
}

func (h *health) runPing(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := h.ping(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer to a ping within %s", pingTimeout)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = err
	close(h.running)
	h.running = nil
}

// admit returns an error if the server counts as down, and does not recover within recoveryWait.
func (h *health) admit(ctx context.Context) error {
	if h.lastFailure() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recoveryWait)
	defer cancel()
	return h.check(ctx)
}

// watch pings the server until ctx ends or a ping fails, and then returns that ping's error.
func (h *health) watch(ctx context.Context) error {
	for timeutil.Sleep(ctx, pingInterval) {
		if err := h.check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Guard calls work, which waits for ClickHouse on behalf of a user. It ends work's context and returns ErrDown as soon
// as the server is found to hang, and does not call work at all if that is known already.
func (c *Client) Guard(ctx context.Context, work func(context.Context) error) error {
	if err := c.health.admit(ctx); err != nil {
		return unavailable(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pingErr := make(chan error, 1)
	go func() {
		defer cancel()
		pingErr <- c.health.watch(ctx)
	}()

	err := work(ctx)
	cancel()
	if failure := <-pingErr; failure != nil && errors.Is(err, context.Canceled) {
		return unavailable(failure)
	}
	return err
}

// Check pings the server, and returns ErrDown if it does not answer.
func (c *Client) Check(ctx context.Context) error {
	if err := c.health.check(ctx); err != nil {
		return unavailable(err)
	}
	return nil
}
