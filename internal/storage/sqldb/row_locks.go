package sqldb

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/core/errs"
)

// On PostgreSQL, another session can lock a row for any length of time, as a person does who leaves a transaction open
// in psql. A write that waited for that row would hold a connection, and perhaps the feed's lock or a batcher's turn,
// and so would stall unrelated writes.
//
// Each write therefore gives up on a lock after rowLockTimeout, and rolls back. It then waits in a retryQueue, where it
// holds nothing that others need. Work that no request waits for skips locked rows instead, and returns to them later.

const (
	// rowLockTimeout is how long a write that a request waits for may wait for a lock.
	rowLockTimeout = 5 * time.Millisecond
	// backgroundLockTimeout is rowLockTimeout for recording and rolling up clicks.
	backgroundLockTimeout = 50 * time.Millisecond

	// The pause between attempts doubles from minRetryBackoff to maxRetryBackoff. It is longer while several queues
	// are blocked, but never exceeds maxRetryPause.
	minRetryBackoff = 10 * time.Millisecond
	maxRetryBackoff = 100 * time.Millisecond
	maxRetryPause   = time.Second
	// retryCostFactor adds this multiple of a failed attempt's duration to the pause after it.
	retryCostFactor = 4
	// maxLockWait is how long a write is retried, unless its context ends earlier.
	maxLockWait = 10 * time.Second

	// pgLockNotAvailable and pgQueryCanceled are PostgreSQL error codes (SQLSTATE).
	pgLockNotAvailable = "55P03"
	pgQueryCanceled    = "57014"
)

// ErrLocked means that a write has given up waiting for a row that another session has locked. The database itself is
// working.
var ErrLocked = errs.Unavailable(
	"a row that this needs is locked by an open transaction in the database; try again when that has ended")

// isLockTimeout reports whether err means that a transaction gave up waiting for a lock, and was rolled back.
func isLockTimeout(err error) bool {
	// PostgreSQL may report a timeout that fires between two waits of one statement as a cancellation.
	code := postgresCode(err)
	return code == pgLockNotAvailable || code == pgQueryCanceled || errors.Is(err, ErrLocked)
}

// retryKey selects a retryQueue. Writes that have the same key need the same rows, and a node runs them one at a time.
type retryKey struct {
	operation string
	id        int64
	name      string
}

// retryQueues holds a queue for each key that is in use. The zero value is ready to use.
type retryQueues struct {
	mu     sync.Mutex
	queues map[retryKey]*retryQueue

	blockedCount atomic.Int64 // how many queues are blocked
}

// retryQueue lines up the writes with one key, so that only one of them at a time tries for a locked row.
type retryQueue struct {
	all   *retryQueues
	key   retryKey
	users int // guarded by all.mu

	// turn is held by the write at the front. It is a channel so that waiting for it can end with a context.
	turn chan struct{}
	// spends takes the place of turn in the queue of a click limit, where one attempt serves all who are waiting.
	spends batcher[*spendRequest]

	// blocked is true if the last attempt ended in a lock timeout.
	blocked atomic.Bool
	// Only the write at the front uses these.
	backoff     time.Duration
	nextAttempt time.Time
}

// join returns the queue for a key. The caller must call leave on it.
func (r *retryQueues) join(key retryKey) *retryQueue {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.queues[key]
	if queue == nil {
		if r.queues == nil {
			r.queues = map[retryKey]*retryQueue{}
		}
		queue = &retryQueue{all: r, key: key, turn: make(chan struct{}, 1)}
		queue.spends.timeout = spendTimeout
		r.queues[key] = queue
	}
	queue.users++
	return queue
}

// isBlocked reports whether writes with the given key are waiting for a locked row.
func (r *retryQueues) isBlocked(key retryKey) bool {
	if r.blockedCount.Load() == 0 {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	queue := r.queues[key]
	return queue != nil && queue.blocked.Load()
}

// leave removes the queue if the caller was its last user.
func (q *retryQueue) leave() {
	q.all.mu.Lock()
	defer q.all.mu.Unlock()
	q.users--
	if q.users == 0 {
		q.setBlocked(false)
		delete(q.all.queues, q.key)
	}
}

func (q *retryQueue) setBlocked(blocked bool) {
	switch wasBlocked := q.blocked.Swap(blocked); {
	case blocked && !wasBlocked:
		q.all.blockedCount.Add(1)
	case wasBlocked && !blocked:
		q.all.blockedCount.Add(-1)
	}
}

// try waits until the queue's next attempt is due, and makes it. It returns ErrLocked if the attempt ends in a lock
// timeout, or if ctx ends while the queue is blocked. Only the write at the front may call it.
func (q *retryQueue) try(ctx context.Context, attempt func() error) error {
	if q.blocked.Load() {
		select {
		case <-time.After(time.Until(q.nextAttempt)):
		case <-ctx.Done():
			return ErrLocked
		}
	}

	start := time.Now()
	err := attempt()
	switch {
	case isLockTimeout(err):
		q.setBlocked(true)
		q.backoff = min(max(2*q.backoff, minRetryBackoff), maxRetryBackoff)
		// Both terms keep the attempts of all queues together to a small share of the connections and the feed's lock.
		pause := q.backoff*time.Duration(q.all.blockedCount.Load()) + retryCostFactor*time.Since(start)
		q.nextAttempt = time.Now().Add(min(pause, maxRetryPause))
		return ErrLocked
	case isTimeout(err) && ctx.Err() != nil && q.blocked.Load():
		return ErrLocked
	default:
		q.setBlocked(false)
		q.backoff = 0
		return err
	}
}

// retryWhileLocked calls attempt until it ends in anything but a lock timeout, and returns its error. If ctx ends or
// maxLockWait passes first, it returns ErrLocked. An attempt that fails must leave nothing behind.
func (e *engine) retryWhileLocked(ctx context.Context, key retryKey, attempt func() error) error {
	if !e.dialect.hasRowLocks {
		return attempt()
	}
	deadline := time.Now().Add(maxLockWait)
	queue := e.retries.join(key)
	defer queue.leave()

	select {
	case queue.turn <- struct{}{}:
		defer func() { <-queue.turn }()
	case <-ctx.Done():
		if queue.blocked.Load() {
			return ErrLocked
		}
		return wrap("wait for other changes", ctx.Err())
	}
	for {
		err := queue.try(ctx, attempt)
		if !errors.Is(err, ErrLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// execRetrying runs a statement that contains dialect.limitLockWait, as retryWhileLocked does. It returns the number
// of rows that the statement changed.
func (e *engine) execRetrying(ctx context.Context, key retryKey, statement string, args ...any) (int64, error) {
	var changed int64
	err := e.retryWhileLocked(ctx, key, func() (err error) {
		changed, err = rowsAffected(ctx, e.writes, statement, args...)
		return err
	})
	return changed, err
}
