package resolve

import (
	"context"
	"sync/atomic"
	"time"

	"atajo/internal/core/link"
)

const (
	pollInterval = 100 * time.Millisecond

	// feedPageSize is how many changes one query of a poll reads.
	feedPageSize = 5000

	// changeLogSize is how many changes a node remembers.
	changeLogSize = 200_000

	// endEpochRetryInterval is the pause between attempts to end an epoch.
	endEpochRetryInterval = time.Second
)

// feedState is a node's position in the change feed.
type feedState struct {
	// syncedAt is when the last successful poll asked the database, in Unix
	// nanoseconds. The caches reflect every change that was committed before then.
	syncedAt atomic.Int64
	// pollsStarted counts the polls, and so gives each one its number.
	pollsStarted atomic.Int64

	// lock is held during a poll, and guards the fields below. It is a channel so
	// that waiting for it can end with a context.
	lock         chan struct{}
	cursor       link.Change // the last change that was applied
	lastGoodPoll int64       // the number of the last poll that succeeded
	// epochToEnd is an epoch that the database refused to end at refusedAt, or "".
	epochToEnd string
	refusedAt  time.Time
}

// Run follows the change feed until ctx ends. It polls at a fixed interval, and
// also whenever a node announces a change.
func (r *Resolver) Run(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var announcements <-chan struct{}
	if r.config.Shared != nil {
		announcements = r.config.Shared.Announcements()
	}

	wasFailing := false
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-announcements:
		}

		err := r.CatchUp(ctx)
		failing := err != nil
		if failing && !wasFailing && ctx.Err() == nil {
			r.config.Log.Warn("the change feed is out of reach; serving from caches", "error", err)
		} else if wasFailing && !failing {
			r.config.Log.Info("the change feed is back")
		}
		wasFailing = failing
	}
}

// CatchUp returns once this node has applied every change that was committed
// before the call. Concurrent calls share polls.
func (r *Resolver) CatchUp(ctx context.Context) error {
	startedBeforeCall := r.feed.pollsStarted.Load()
	select {
	case r.feed.lock <- struct{}{}:
		defer func() { <-r.feed.lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.feed.lastGoodPoll > startedBeforeCall {
		// Another caller's poll began after this call did, so it has seen enough.
		return nil
	}

	number := r.feed.pollsStarted.Add(1)
	if err := r.poll(ctx); err != nil {
		return err
	}
	r.feed.lastGoodPoll = number
	return nil
}

// poll applies all changes after the cursor, a page at a time. If the feed does
// not continue from the cursor, it replaces the caches instead. The caller must
// hold r.feed.lock.
func (r *Resolver) poll(ctx context.Context) error {
	c := r.caches.Load()
	if r.feed.epochToEnd == c.epoch && time.Since(r.feed.refusedAt) > endEpochRetryInterval {
		_ = r.endEpoch(ctx, c.epoch) // startNewEpoch has logged the first failure.
	}
	for {
		polledAt := time.Now()
		page, err := r.readPage(ctx)
		if err != nil {
			return err
		}

		switch {
		case page.Epoch != c.epoch:
			r.config.Log.Info("a new epoch has begun; dropping the caches")
			return r.resetCaches(ctx)
		case len(page.Changes) > 0 && page.Changes[0].Seq > r.feed.cursor.Seq:
			r.config.Log.Warn("changes were pruned before this node saw them; dropping the caches")
			return r.resetCaches(ctx)
		case len(page.Changes) == 0 || page.Changes[0] != r.feed.cursor:
			r.config.Log.Warn("the database went back in time; starting a new epoch")
			return r.startNewEpoch(ctx, c.epoch)
		}

		if err := r.applyPage(ctx, c, page); err != nil {
			return err
		}
		if len(page.Changes) == feedPageSize {
			continue
		}

		if anyLost := c.unconfirmed.reconcile(c.changes, polledAt); anyLost {
			r.config.Log.Warn("the database has lost links that this node cached; starting a new epoch")
			return r.startNewEpoch(ctx, c.epoch)
		}
		r.feed.syncedAt.Store(polledAt.UnixNano())
		return nil
	}
}

// readPage reads the next page of the feed. The page begins with the cursor's own
// row, so that the caller can check that the row is still there.
func (r *Resolver) readPage(ctx context.Context) (link.Feed, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return r.config.Store.Feed.Changes(ctx, r.feed.cursor.Seq, feedPageSize)
}

// applyPage applies the changes that follow the cursor's row, and those of the
// policy.
func (r *Resolver) applyPage(ctx context.Context, c *caches, page link.Feed) error {
	for _, change := range page.Changes[1:] {
		c.apply(change)
		r.feed.cursor = change
	}
	if page.PolicyVersion != r.Policy().Version {
		return r.readPolicy(ctx, r.Policy())
	}
	return nil
}

// startNewEpoch ends oldEpoch in the database, which makes every node drop its
// caches and stop using the shared cache's old entries. This node drops its own
// caches even if the database is read-only.
func (r *Resolver) startNewEpoch(ctx context.Context, oldEpoch string) error {
	if err := r.endEpoch(ctx, oldEpoch); err != nil {
		r.config.Log.Warn("could not start a new epoch yet; dropping this node's caches", "error", err)
	}
	return r.resetCaches(ctx)
}

// endEpoch ends an epoch in the database. If that fails, later polls try again.
func (r *Resolver) endEpoch(ctx context.Context, epoch string) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	r.feed.epochToEnd = ""
	err := r.config.Store.Feed.EndEpoch(ctx, epoch)
	if err != nil {
		r.feed.epochToEnd = epoch
		r.feed.refusedAt = time.Now()
	}
	return err
}

// resetCaches replaces the caches with empty ones, reloads the change log and the
// policy, and moves the cursor to the head of the feed.
func (r *Resolver) resetCaches(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	polledAt := time.Now()
	recent, err := r.config.Store.Feed.RecentChanges(ctx, changeLogSize)
	if err != nil {
		return err
	}
	if err := r.readPolicy(ctx, nil); err != nil {
		return err
	}

	changes := newChangeLog(changeLogSize, recent.Changes[0].Seq-1)
	for _, change := range recent.Changes {
		changes.record(change)
	}
	r.caches.Store(newCaches(r.config.CacheBytes, recent.Epoch, changes))
	r.feed.cursor = recent.Changes[len(recent.Changes)-1]
	r.feed.syncedAt.Store(polledAt.UnixNano())
	return nil
}

// readPolicy replaces the node's policy with the database's. It reads only what
// has changed since known, unless that is nil.
func (r *Resolver) readPolicy(ctx context.Context, known *link.Policy) error {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	policy, err := r.config.Store.Policy(ctx, known)
	if err != nil {
		return err
	}
	r.policy.Store(policy)
	return nil
}
