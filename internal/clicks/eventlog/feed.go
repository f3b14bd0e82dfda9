package eventlog

import (
	"context"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// feedRetention is how long a block stays in the feed, unless single clicks are kept for less.
	feedRetention = 3 * 24 * time.Hour
	// feedSizeDivisor gives the feed's share of the built-in log's size.
	feedSizeDivisor = 4
)

// ReadFeed returns a page of the click feed, which is in the links' database whatever the Backend is.
func (l *Log) ReadFeed(ctx context.Context, q sqldb.ClickFeedQuery) (sqldb.ClickFeedPage, error) {
	q.From = max(q.From, l.start())
	return l.db.ClickLog.ReadFeed(ctx, q)
}

// feedBounds returns what the feed keeps. It yields its room to the clicks that are stored nowhere else yet.
func (w *Worker) feedBounds(state *logState) sqldb.FeedBounds {
	room := w.config.MaxBytes - state.PendingBytes - state.SegmentBytes
	if state.isBuiltIn {
		room = min(w.config.MaxBytes-state.PendingBytes, w.config.MaxBytes/feedSizeDivisor)
	}
	return sqldb.FeedBounds{
		RecordedFrom: state.expiredBefore + int64(max(w.config.Retention-feedRetention, 0).Seconds()),
		ClickedFrom:  state.expiredBefore,
		MaxBytes:     max(room, 0),
	}
}

func (w *Worker) isFeedTrimDue(state *logState) bool { return w.feedBounds(state).Excludes(state.feed) }

func (w *Worker) trimFeed(ctx context.Context, state *logState) error {
	bounds := w.feedBounds(state)
	return repeat(ctx, func(ctx context.Context) (bool, error) { return w.db.ClickLog.TrimFeed(ctx, bounds) })
}

// purgeFeed removes erased clicks from some of the feed's blocks. Tombstones that come during a pass wait for the next.
func (w *Worker) purgeFeed(ctx context.Context, state *logState) (err error) {
	if w.feedPurge == nil {
		w.feedPurge, err = w.db.ClickLog.BeginFeedPurge(ctx, state.feed.PurgeSeq)
		if err != nil {
			return err
		}
	}
	steps := 0
	return repeat(ctx, func(ctx context.Context) (bool, error) {
		more, err := w.db.ClickLog.PurgeFeed(ctx, w.feedPurge)
		if !more {
			w.feedPurge = nil
		}
		// A busy server reads about a segment's worth in each round, which is more than it records.
		const busySteps = 2
		steps++
		return more && (steps < busySteps || !w.db.IsBusy()), err
	})
}
