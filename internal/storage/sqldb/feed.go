package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/link"
)

// FeedStore reads and maintains the change feed, from which nodes learn which cached links to invalidate. The feed is
// written by the transactions that change links; see changeTx.
//
// The changes table holds consecutively numbered changes, each with the key of a link. The single row of feed_state
// holds the version of the policy and the epoch, and its row lock is the feed's lock. The epoch is a random value, and
// nodes drop their whole caches when it changes.
type FeedStore struct {
	*engine
}

func newEpoch() string {
	const epochBytes = 8
	return randomHex(epochBytes)
}

// Changes returns the head of the feed, and at most limit changes, starting with the one numbered from.
func (s *FeedStore) Changes(ctx context.Context, from int64, limit int) (link.Feed, error) {
	return s.readFeed(ctx, `SELECT * FROM changes WHERE seq >= $1 ORDER BY seq LIMIT $2`, from, limit)
}

// RecentChanges returns the head of the feed, and the newest changes in ascending order. It returns at least one change
// and at most limit.
func (s *FeedStore) RecentChanges(ctx context.Context, limit int) (link.Feed, error) {
	feed, err := s.readFeed(ctx, `SELECT * FROM changes ORDER BY seq DESC LIMIT $1`, limit)
	if err != nil {
		return feed, err
	}
	if len(feed.Changes) == 0 {
		return feed, errors.New("the changes table is empty; restore it together with the rest of the database")
	}
	return feed, nil
}

// readFeed returns the head of the feed and the changes that a subquery selects, both from one snapshot.
func (s *FeedStore) readFeed(ctx context.Context, selectChanges string, args ...any) (link.Feed, error) {
	var feed link.Feed
	addRow := func(row scanner) error {
		var (
			seq, nonce, domain sql.NullInt64
			code               sql.NullString
		)
		if err := row.Scan(&feed.Head, &feed.Epoch, &feed.PolicyVersion, &seq, &nonce, &domain, &code); err != nil {
			return err
		}
		// If the subquery selects nothing, the only row has just the head.
		if seq.Valid {
			feed.Changes = append(feed.Changes, link.Change{
				Seq:   seq.Int64,
				Nonce: nonce.Int64,
				Key:   link.Key{Domain: domain.Int64, Code: code.String},
			})
		}
		return nil
	}
	err := each(ctx, s.feed, addRow, `
		SELECT COALESCE(newest.seq, 0), h.epoch, h.policy_version, c.seq, c.nonce, c.domain_id, c.key
		FROM `+versionTables+` LEFT JOIN (`+selectChanges+`) c ON TRUE ORDER BY c.seq`, args...)
	return feed, wrap("read change feed", err)
}

// EndEpoch starts a new epoch, which makes every node drop its caches. It does nothing if the given epoch has already
// ended.
func (s *FeedStore) EndEpoch(ctx context.Context, epoch string) error {
	_, err := s.writes.ExecContext(ctx, `UPDATE feed_state SET epoch = $1, epoch_at = $2 WHERE id = 1 AND epoch = $3`,
		newEpoch(), time.Now().UnixMilli(), epoch)
	return wrap("start a new epoch", err)
}

// Prune deletes some of the changes from before the given time, and reports whether there may be more. It deletes from
// the oldest end, so it leaves no gap. It keeps the newest of those old changes, because a node that has seen no later
// change needs it to find its place in the feed.
func (s *FeedStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	var deleted int64
	err = s.retryWhileLocked(ctx, retryKey{operation: "prune change feed"}, func() (err error) {
		deleted, err = rowsAffected(ctx, s.clicks, `
			DELETE FROM changes WHERE `+s.dialect.limitLockWait+` AND seq < (
				SELECT MAX(seq) FROM (SELECT seq, changed_at FROM changes ORDER BY seq LIMIT $2) oldest
				WHERE changed_at < $1)`,
			before.UnixMilli(), maxPruneRows+1)
		return err
	})
	return deleted == maxPruneRows, wrap("prune change feed", err)
}
