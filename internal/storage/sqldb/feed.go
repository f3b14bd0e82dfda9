package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"atajo/internal/core/link"
)

// FeedStore reads the change feed, from which nodes learn what their caches must forget.
type FeedStore struct {
	*engine
}

const (
	epochBytes   = 8
	insertChange = `INSERT INTO changes (seq, nonce, domain_id, key, changed_at) VALUES ($1, $2, $3, $4, $5)`
	// versionColumns are the fields of a link.Version, from feed_head as h.
	versionColumns = `h.epoch, h.seq, COALESCE((SELECT nonce FROM changes WHERE seq = h.seq), 0)`

	// A process may add markerBurst markers to the feed at once, and then one in
	// each markerInterval. More would push real changes out of the nodes' memory.
	markerBurst    = 2000
	markerInterval = 5 * time.Second
)

func newNonce() int64 { return rand.Int64() }

// changeTx is a transaction that tells the change feed what it alters.
type changeTx struct {
	transaction
	keys []link.Key
}

// touch notes that caches must forget key.
func (tx *changeTx) touch(key link.Key) { tx.keys = append(tx.keys, key) }

// addMarker adds a change that names no link. New links need no change, since
// no cache holds them yet. But a change is how nodes tell that a restore has
// lost a commit, and that they must no longer serve its links from their caches.
func (tx *changeTx) addMarker() { tx.touch(link.Key{}) }

// tryMarker is addMarker for a transaction that must not wait for the feed's
// lock. If another holds that, its change serves as the marker.
func (tx *changeTx) tryMarker(ctx context.Context) error {
	rows, err := collect(ctx, tx, scanValue[int], tx.dialect.tryLockFeed)
	if len(rows) > 0 {
		tx.addMarker()
	}
	return err
}

// change runs do in a transaction that no other change runs beside, so do may
// read and then write, and no two changes deadlock. The keys that do touches
// join the feed in the same commit.
func (s *engine) change(ctx context.Context, do func(*changeTx) error) error {
	return s.transact(ctx, s.writes, func(plain transaction) error {
		tx := &changeTx{transaction: plain}
		if s.dialect.lockFeed != "" {
			if _, err := tx.ExecContext(ctx, s.dialect.lockFeed); err != nil {
				return wrap("wait for other changes", err)
			}
		}
		if err := do(tx); err != nil || len(tx.keys) == 0 {
			return err
		}
		_, err := tx.publish(ctx)
		return wrap("write change feed", err)
	})
}

// publish adds the touched keys to the feed, and returns the version that the
// database has with them. It numbers them from the head's row, not from a
// sequence. That row stays locked until the commit, so numbers become visible
// in order and a poller cannot skip one.
func (tx *changeTx) publish(ctx context.Context) (version link.Version, err error) {
	if len(tx.keys) == 0 {
		row := tx.QueryRowContext(ctx, `SELECT `+versionColumns+` FROM feed_head h WHERE h.id = 1`)
		err = row.Scan(&version.Epoch, &version.Seq, &version.Nonce)
		return version, err
	}
	row := tx.QueryRowContext(ctx, `UPDATE feed_head SET seq = seq + $1 WHERE id = 1 RETURNING epoch, seq`, len(tx.keys))
	if err := row.Scan(&version.Epoch, &version.Seq); err != nil {
		return version, err
	}
	first, now := version.Seq-int64(len(tx.keys))+1, time.Now().UnixMilli()
	rows := make([][]any, len(tx.keys))
	for i, key := range tx.keys {
		version.Nonce = newNonce()
		rows[i] = []any{first + int64(i), version.Nonce, key.Domain, key.Code, now}
	}
	tx.keys = nil
	_, err = tx.execEach(ctx, insertChange, rows)
	return version, err
}

// Changes returns the head of the feed, and at most limit changes from the one
// numbered from onwards.
func (s *FeedStore) Changes(ctx context.Context, from int64, limit int) (link.Feed, error) {
	return s.readFeed(ctx, `SELECT * FROM changes WHERE seq >= $1 ORDER BY seq LIMIT $2`, from, limit)
}

// RecentChanges returns the head of the feed, and the newest changes: at most
// limit, and at least one.
func (s *FeedStore) RecentChanges(ctx context.Context, limit int) (link.Feed, error) {
	feed, err := s.readFeed(ctx, `SELECT * FROM changes ORDER BY seq DESC LIMIT $1`, limit)
	if err == nil && len(feed.Changes) == 0 {
		err = errors.New("the changes table is empty; restore it together with the rest of the database")
	}
	return feed, err
}

func (s *FeedStore) readFeed(ctx context.Context, changes string, args ...any) (link.Feed, error) {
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
	return feed, wrap("read change feed", err)
}

// EndEpoch makes every node drop its caches. It does nothing if the given epoch
// has already ended.
func (s *FeedStore) EndEpoch(ctx context.Context, epoch string) error {
	_, err := s.writes.ExecContext(ctx, `UPDATE feed_head SET epoch = $1, epoch_at = $2 WHERE id = 1 AND epoch = $3`,
		randomHex(epochBytes), time.Now().UnixMilli(), epoch)
	return wrap("start a new epoch", err)
}
