package server

import "time"

// These are the timeouts of the public port's connections. The deadline of an API
// call or a page is httpx.RequestTimeout. Those for looking up a link
// are in timeouts.go of the packages resolve and redis.
const (
	// readTimeout is how long a client may take to send a request.
	readTimeout = 10 * time.Second

	// largeBodyReadTimeout replaces readTimeout for a body that is charged to
	// the large-body budget, or is dropped after a redirect.
	largeBodyReadTimeout = 2 * time.Minute

	// writeTimeout is how long a client may take to read a response. For a
	// streamed response it starts again with each chunk.
	writeTimeout = time.Minute

	// overBudgetWriteTimeout replaces writeTimeout for a response that does not
	// fit in the response budget, but must be sent because its request cannot
	// safely be repeated.
	overBudgetWriteTimeout = 2 * time.Second

	// idleTimeout is how long a connection may wait for its next request, unless
	// Config.IdleTimeout is set.
	idleTimeout = 2 * time.Minute

	// proxyIdleTimeout replaces idleTimeout for a connection that has carried
	// X-Forwarded-For. A proxy must close first, or it may send a request on a
	// connection that is closing. Google's load balancer waits for 600 seconds.
	proxyIdleTimeout = 620 * time.Second

	// discardTimeout is how long the server goes on reading the body of a
	// rejected request. It stops sooner if nothing arrives for discardIdleTimeout.
	discardTimeout     = readTimeout
	discardIdleTimeout = 200 * time.Millisecond

	// shutdownTimeout is how long running requests may take to finish once the
	// server is stopping.
	shutdownTimeout = 10 * time.Second

	// shutdownPollInterval is how often a stopping server closes its idle connections.
	shutdownPollInterval = 20 * time.Millisecond

	// timeoutTolerance is how much too early or too late the wait for a request's head may time out.
	timeoutTolerance = 500 * time.Millisecond
)
