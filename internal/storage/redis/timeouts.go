package redis

import (
	"context"
	"time"
)

// These are all the timeouts of the package, apart from Config.Timeout.
const (
	// commandTimeout is how long Redis may take over a command or a pipeline. A
	// visit gives up much sooner, after Config.Timeout. This one is longer because
	// it opens the circuit breaker, and a node that is merely busy must not
	// conclude that Redis is down.
	commandTimeout = 250 * time.Millisecond

	// probeTimeout is longer still, because a probe may have to find the master
	// and complete a TLS handshake.
	probeTimeout = time.Second

	// dialTimeout is go-redis's default for opening a connection, which the URL's
	// option dial_timeout overrides.
	dialTimeout = 5 * time.Second

	// diagnoseTimeout is how long each check of Diagnose may take.
	diagnoseTimeout = 3 * time.Second

	// subscriptionIdleTimeout is how long the subscription to announcements may be
	// silent before its connection is checked with a ping.
	subscriptionIdleTimeout = 2 * time.Second
)

// withTimeout is like context.WithTimeout, but allows at least Config.Timeout, so
// that no command is given less time than a visit is willing to wait.
func (c *Client) withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, max(timeout, c.config.Timeout))
}
