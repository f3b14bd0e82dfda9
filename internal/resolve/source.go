package resolve

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// These limit how many look-ups may be running or waiting for a connection. Any
// more would only hold memory until they timed out. The replica's limit is lower
// because the primary can be asked next.
const (
	maxPrimaryLookups = 4096
	maxReplicaLookups = 1024
)

// maxLargeReads is how many large links are read from a database at once. Each may
// take several megabytes while it is decoded.
const maxLargeReads = 2

// queryFunc reads the links with the given keys from a database.
type queryFunc func(context.Context, []link.Key) (sqldb.RouteSet, error)

// source is a database in which to look up links. Concurrent look-ups share a query
// (batch.go). A source guards the database with a limit on concurrency, a timeout
// and a circuit breaker.
type source struct {
	reader       *sqldb.RouteReader
	query        queryFunc
	querySubtree func(ctx context.Context, root link.Key, limit int) (sqldb.Subtree, error)
	running      chan struct{} // a semaphore with one element for each look-up
	connections  chan struct{} // a semaphore with one element for each query
	largeReads   chan struct{} // a semaphore with one element for each read of a large link
	timeout      time.Duration
	breaker      breaker

	mu         sync.Mutex
	open       *batch          // the batch that look-ups join, or nil
	newestDone <-chan struct{} // the done channel of the newest batch
}

func newSource(reader *sqldb.RouteReader, maxLookups int, timeout time.Duration, log *slog.Logger) *source {
	return &source{
		reader:       reader,
		query:        reader.Read,
		querySubtree: reader.ReadSubtree,
		running:      make(chan struct{}, maxLookups),
		connections:  make(chan struct{}, reader.Connections()),
		largeReads:   make(chan struct{}, maxLargeReads),
		timeout:      timeout,
		breaker:      breaker{log: log},
	}
}

// acquire lets a look-up start, which must then call release. It fails at once if too many look-ups are running, or if
// the circuit breaker is open.
func (s *source) acquire() error {
	select {
	case s.running <- struct{}{}:
	default:
		return ErrShed
	}
	if !s.breaker.allow(s.timeout) {
		s.release()
		return errBreakerOpen()
	}
	return nil
}

func (s *source) release() { <-s.running }

// lookUp reads keys in one query.
func (s *source) lookUp(keys ...link.Key) (sqldb.RouteSet, error) {
	if err := s.acquire(); err != nil {
		return sqldb.RouteSet{}, err
	}
	defer s.release()

	b, isFirst := s.join(keys)
	if isFirst {
		s.run(b)
	}
	<-b.done
	return b.routes, b.err
}

// lookUpOne is lookUp for one key. If no link has the key, it returns a value with a
// nil Route, and no error.
func (s *source) lookUpOne(key link.Key) (link.VersionedRoute, error) {
	routes, err := s.lookUp(key)
	if err != nil {
		return link.VersionedRoute{}, err
	}
	return s.valueOf(routes, key)
}

// valueOf returns the value of a key that lookUp has read. A large link is not in
// routes, and is read now.
func (s *source) valueOf(routes sqldb.RouteSet, key link.Key) (link.VersionedRoute, error) {
	value, err := routes.Get(key)
	if !errors.Is(err, sqldb.ErrLargeRoute) {
		return value, err
	}
	select {
	case s.largeReads <- struct{}{}:
		defer func() { <-s.largeReads }()
	case <-time.After(largeLinkWaitFactor * s.timeout):
		return link.VersionedRoute{}, ErrShed
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	return s.reader.ReadLarge(ctx, key)
}

// errBreakerOpen returns the error for a call that a circuit breaker has rejected.
func errBreakerOpen() error {
	return errs.Unavailable("the database is not available")
}
