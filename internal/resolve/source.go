package resolve

import (
	"context"
	"log/slog"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// These limit how many look-ups may be running or waiting for a connection. Any
// more would only hold memory until they timed out. The replica's limit is lower
// because the primary can be asked next.
const (
	maxPrimaryLookups = 4096
	maxReplicaLookups = 1024
)

// queryFunc reads the link with a key from a database. If there is no such link,
// it returns a value with a nil Route, and no error.
type queryFunc func(context.Context, link.Key) (link.VersionedRoute, error)

// source is a database in which to look up links. It guards the query with a
// limit on concurrency, a timeout and a circuit breaker.
type source struct {
	query   queryFunc
	running chan struct{} // a semaphore with one element for each look-up
	timeout time.Duration
	breaker breaker
}

func newSource(query queryFunc, maxLookups int, timeout time.Duration, log *slog.Logger) *source {
	return &source{
		query:   query,
		running: make(chan struct{}, maxLookups),
		timeout: timeout,
		breaker: breaker{log: log},
	}
}

// lookUp runs the query. It fails at once if too many are running, or if the
// circuit breaker is open.
func (s *source) lookUp(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		return link.VersionedRoute{}, errs.Unavailable("too many look-ups are waiting")
	}
	if !s.breaker.allow(s.timeout) {
		return link.VersionedRoute{}, errBreakerOpen()
	}

	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	value, err := s.query(ctx, key)
	s.breaker.record(err)
	return value, err
}

// errBreakerOpen returns the error for a call that a circuit breaker has rejected.
func errBreakerOpen() error {
	return errs.Unavailable("the database is not available")
}
