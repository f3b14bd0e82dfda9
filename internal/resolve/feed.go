package resolve

import (
	"context"
	"sync/atomic"
	"time"

	"atajo/internal/core/link"
)

const (
	pollInterval = 100 * time.Millisecond
	pollPatience = 2 * time.Second
	pollPage     = 5000

	// historySize is how many changes a node remembers.
	historySize     = 200_000
	historyPatience = 20 * time.Second
)

// follower is a node's place in the change feed.
type follower struct {
	heardAt atomic.Int64 // Unix nanoseconds: the caches were true at this time
	begun   atomic.Int64 // polls so far

	turn   chan struct{} // held during a poll; guards the fields below
	cursor link.Change   // the last change that was applied
	ended  int64         // the number of the last poll that succeeded
}

// Run follows the change feed until ctx ends.
func (r *Resolver) Run(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var announcements <-chan struct{}
	if r.config.Shared != nil {
		announcements = r.config.Shared.Announcements()
	}
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-announcements:
		}
		err := r.CatchUp(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.config.Log.Warn("the change feed is out of reach; serving from caches", "error", err)
		} else if err == nil && failing {
			r.config.Log.Info("the change feed is back")
		}
		failing = err != nil
	}
}

// CatchUp returns once this node has applied every change that was committed
// before the call. Concurrent calls share polls.
func (r *Resolver) CatchUp(ctx context.Context) error {
	f := &r.feed
	before := f.begun.Load()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.ended > before {
		return nil
	}
	poll := f.begun.Add(1)
	if err := r.poll(ctx); err != nil {
		return err
	}
	f.ended = poll
	return nil
}

func (r *Resolver) poll(ctx context.Context) error {
	f, c := &r.feed, r.caches.Load()
	for {
		askedAt := time.Now()
		// The page starts with the cursor's own row, to see that it is still there.
		feed, err := r.readFeed(ctx, f.cursor.Seq)
		switch {
		case err != nil:
			return err
		case feed.Epoch != c.epoch:
			r.config.Log.Info("a new epoch has begun; dropping the caches")
			return r.restart(ctx)
		case len(feed.Changes) > 0 && feed.Changes[0].Seq > f.cursor.Seq:
			r.config.Log.Warn("changes were pruned before this node saw them; dropping the caches")
			return r.restart(ctx)
		case len(feed.Changes) == 0 || feed.Changes[0] != f.cursor:
			r.config.Log.Warn("the database went back in time; starting a new epoch")
			return r.endEpoch(ctx, c.epoch)
		}
		for _, change := range feed.Changes[1:] {
			c.apply(change)
			f.cursor = change
		}
		if feed.PolicyVersion != r.Policy().Version {
			if err := r.readPolicy(ctx); err != nil {
				return err
			}
		}
		if len(feed.Changes) == pollPage {
			continue
		}
		if c.unconfirmed.anyLost(c.changed, askedAt) {
			r.config.Log.Warn("the database has lost links that this node cached; starting a new epoch")
			return r.endEpoch(ctx, c.epoch)
		}
		f.heardAt.Store(askedAt.UnixNano())
		return nil
	}
}

func (r *Resolver) endEpoch(ctx context.Context, epoch string) error {
	ending, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	if err := r.config.Store.Feed.EndEpoch(ending, epoch); err != nil {
		return err
	}
	return r.restart(ctx)
}

// restart replaces the caches with empty ones that start at the feed's head.
func (r *Resolver) restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	askedAt := time.Now()
	feed, err := r.config.Store.Feed.RecentChanges(ctx, historySize)
	if err != nil {
		return err
	}
	if err := r.readPolicy(ctx); err != nil {
		return err
	}
	changed := newChangeLog(historySize, feed.Changes[0].Seq-1)
	for _, change := range feed.Changes {
		changed.record(change)
	}
	r.caches.Store(newCaches(r.config.CacheBytes, feed.Epoch, changed))
	r.feed.cursor = feed.Changes[len(feed.Changes)-1]
	r.feed.heardAt.Store(askedAt.UnixNano())
	return nil
}

func (r *Resolver) readFeed(ctx context.Context, from int64) (link.Feed, error) {
	ctx, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	return r.config.Store.Feed.Changes(ctx, from, pollPage)
}

func (r *Resolver) readPolicy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	policy, err := r.config.Store.Policy(ctx)
	if err == nil {
		r.policy.Store(policy)
	}
	return err
}
