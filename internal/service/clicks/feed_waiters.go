package clicks

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

const (
	// MaxFeedWaiters is how many streams and long polls an account may have open on one node.
	MaxFeedWaiters = 32
	// feedPollInterval is how often a node with waiting readers asks the database for the end of the feed.
	feedPollInterval = 200 * time.Millisecond
	// feedRetryAfter is about how long it takes to notice that a stream's client has left.
	feedRetryAfter = 5 * time.Second
)

// feedWaiters holds the readers that wait for new clicks. They share one poll, which whoever finds it due runs for all.
type feedWaiters struct {
	store      *sqldb.ClickLogStore
	isStopping atomic.Bool

	mu        sync.Mutex
	byAccount map[int64]int
	headSeq   int64
	// polledAt is when the last poll began. A slow one is not joined by others, thanks to isPolling.
	polledAt  time.Time
	isPolling bool
}

func (w *feedWaiters) join(accountID int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byAccount[accountID] == MaxFeedWaiters {
		return errs.RateLimited(feedRetryAfter,
			"this account already has %d requests that wait for the feed; close one, or ask without waiting",
			MaxFeedWaiters)
	}
	w.byAccount[accountID]++
	return nil
}

func (w *feedWaiters) leave(accountID int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byAccount[accountID]--
	if w.byAccount[accountID] == 0 {
		delete(w.byAccount, accountID)
	}
}

// await returns when the feed has grown beyond a position, when the timeout has passed, or when waiting is to end.
func (w *feedWaiters) await(ctx context.Context, position sqldb.FeedPosition, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ticker := time.NewTicker(feedPollInterval / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if w.isStopping.Load() || w.head(ctx) > position.Seq {
			return
		}
	}
}

// head returns the number of the feed's last block, as of a recent poll. If polls fail, each reader meets the error
// itself when it reads again.
func (w *feedWaiters) head(ctx context.Context) int64 {
	seq, isDue := w.beginPoll()
	if !isDue {
		return seq
	}
	head, err := w.store.FeedHead(ctx)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.isPolling = false
	if err == nil {
		w.headSeq = head.Seq
	}
	return w.headSeq
}

// beginPoll returns the last known head, and reports whether the caller is to poll.
func (w *feedWaiters) beginPoll() (headSeq int64, isDue bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isPolling || time.Since(w.polledAt) < feedPollInterval {
		return w.headSeq, false
	}
	w.isPolling = true
	w.polledAt = time.Now()
	return w.headSeq, true
}
