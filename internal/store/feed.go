package store

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"atajo/internal/link"
)

const (
	epochBytes   = 8
	insertChange = `INSERT INTO changes (seq, nonce, domain_id, key, changed_at) VALUES ($1, $2, $3, $4, $5)`
)

func newNonce() int64 { return rand.Int64() }

// changeTx is a transaction that tells the change feed what it alters.
type changeTx struct {
	transaction
	keys []link.Key
}

// touch notes that caches must forget key.
func (tx *changeTx) touch(key link.Key) { tx.keys = append(tx.keys, key) }

// change runs do in a transaction that no other change runs beside, so do may
// read and then write, and no two changes deadlock. The keys that do touches
// join the feed in the same commit.
func (s *Store) change(ctx context.Context, do func(*changeTx) error) error {
	return s.transact(ctx, s.writes, func(plain transaction) error {
		tx := &changeTx{transaction: plain}
		if s.dialect.lockFeed != "" {
			if _, err := tx.ExecContext(ctx, s.dialect.lockFeed); err != nil {
				return step("wait for other changes", err)
			}
		}
		if err := do(tx); err != nil || len(tx.keys) == 0 {
			return err
		}
		_, err := tx.publish(ctx)
		return step("write change feed", err)
	})
}

// publish adds the touched keys to the feed, and returns its head. It numbers
// them from the head's row, not from a sequence. That row stays locked until
// the commit, so numbers become visible in order and a poller cannot skip one.
func (tx *changeTx) publish(ctx context.Context) (feed link.Feed, err error) {
	if len(tx.keys) == 0 {
		err = tx.QueryRowContext(ctx, `SELECT seq, epoch FROM feed_head WHERE id = 1`).Scan(&feed.Head, &feed.Epoch)
		return feed, err
	}
	if err := tx.QueryRowContext(ctx, `UPDATE feed_head SET seq = seq + $1 WHERE id = 1 RETURNING seq, epoch`,
		len(tx.keys)).Scan(&feed.Head, &feed.Epoch); err != nil {
		return feed, err
	}
	first, now := feed.Head-int64(len(tx.keys))+1, time.Now().UnixMilli()
	rows := make([][]any, len(tx.keys))
	for i, key := range tx.keys {
		rows[i] = []any{first + int64(i), newNonce(), key.Domain, key.Code, now}
	}
	tx.keys = nil
	_, err = tx.execEach(ctx, insertChange, rows)
	return feed, err
}

// Changes returns the head of the feed, and at most limit changes from the one
// numbered from onwards.
func (s *Store) Changes(ctx context.Context, from int64, limit int) (link.Feed, error) {
	return s.readFeed(ctx, `SELECT * FROM changes WHERE seq >= $1 ORDER BY seq LIMIT $2`, from, limit)
}

// RecentChanges returns the head of the feed, and the newest changes: at most
// limit, and at least one.
func (s *Store) RecentChanges(ctx context.Context, limit int) (link.Feed, error) {
	feed, err := s.readFeed(ctx, `SELECT * FROM changes ORDER BY seq DESC LIMIT $1`, limit)
	if err == nil && len(feed.Changes) == 0 {
		err = errors.New("the changes table is empty; restore it together with the rest of the database")
	}
	return feed, err
}

func (s *Store) readFeed(ctx context.Context, changes string, args ...any) (link.Feed, error) {
	var feed link.Feed
	err := each(ctx, s.feed, func(row scanner) error {
		var (
			seq, nonce, domain sql.NullInt64
			key                sql.NullString
		)
		err := row.Scan(&feed.Head, &feed.Epoch, &feed.PolicyVersion, &seq, &nonce, &domain, &key)
		if seq.Valid {
			feed.Changes = append(feed.Changes, link.Change{
				Seq: seq.Int64, Nonce: nonce.Int64, Key: link.Key{Domain: domain.Int64, Code: key.String},
			})
		}
		return err
	}, `SELECT h.seq, h.epoch, h.policy_version, c.seq, c.nonce, c.domain_id, c.key
		FROM feed_head h LEFT JOIN (`+changes+`) c ON TRUE WHERE h.id = 1 ORDER BY c.seq`, args...)
	return feed, step("read change feed", err)
}

// EndEpoch makes every node drop its caches, and moves the ID counters far
// ahead. It does nothing if the given epoch has already ended.
func (s *Store) EndEpoch(ctx context.Context, epoch string) error {
	return step("start a new epoch", s.change(ctx, func(tx *changeTx) error {
		var (
			current string
			since   int64
		)
		err := tx.QueryRowContext(ctx, `SELECT epoch, epoch_at FROM feed_head`).Scan(&current, &since)
		if err != nil || current != epoch {
			return err
		}
		now := time.Now()
		// Clicks that are still on their way may name users whom a restore has forgotten too.
		for _, skip := range []string{s.dialect.skipIDs, s.dialect.skipUsers} {
			if _, err := tx.ExecContext(ctx, skip, idsToSkip(now.Sub(time.UnixMilli(since)))); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `UPDATE feed_head SET epoch = $1, epoch_at = $2`, randomHex(epochBytes), now.UnixMilli())
		return err
	}))
}
