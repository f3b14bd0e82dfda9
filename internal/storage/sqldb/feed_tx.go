package sqldb

import (
	"context"
	"math/rand/v2"
	"time"

	"atajo/internal/core/link"
)

const (
	// versionColumns are the fields of a link.Version, from versionTables.
	versionColumns = `h.epoch, COALESCE(newest.seq, 0), COALESCE(newest.nonce, 0)`
	// versionTables is a FROM clause with one row, which joins feed_state as h to the newest change.
	//
	// An edit rewrites neither of those rows. If it did, then while an old snapshot is open on PostgreSQL, as during a
	// dump, each read would go through one dead version of the row for every edit since.
	versionTables = `(SELECT * FROM feed_state WHERE id = 1) h
		LEFT JOIN (SELECT seq, nonce FROM changes ORDER BY seq DESC LIMIT 1) newest ON TRUE`
)

// The creates of one process may add markerBurst markers to the feed at once, and then one in each markerInterval.
// Nodes remember a limited number of changes, and more markers would push real changes out of that memory.
const (
	markerBurst    = 2000
	markerInterval = 5 * time.Second
)

// newNonce returns the random part of a change. After a restore, numbers of changes are issued a second time, and the
// nonce tells the two changes with one number apart.
func newNonce() int64 { return rand.Int64() }

// changeTx is a transaction that adds the keys of the links that it changes to the change feed.
type changeTx struct {
	transaction
	invalidated []link.Key // not yet written to the feed
	// changedPolicy must name whatever the transaction changes of what DB.Policy returns.
	changedPolicy policySubjects
}

// withFeedLock runs do in a transaction that holds the change feed's lock. Only one such transaction runs at a time on
// all nodes, so do may safely write based on what it has read, and two of them cannot deadlock. The keys that do
// invalidates are added to the feed in the same commit.
//
// If the transaction meets a locked row, it is rolled back and do is called again, as retryWhileLocked describes.
func (e *engine) withFeedLock(ctx context.Context, key retryKey, do func(*changeTx) error) error {
	return e.retryWhileLocked(ctx, key, func() error { return e.withFeedLockOnce(ctx, do) })
}

// withFeedLockOnce is withFeedLock for a caller that handles a lock timeout itself.
func (e *engine) withFeedLockOnce(ctx context.Context, do func(*changeTx) error) error {
	return e.transact(ctx, e.writes, func(plainTx transaction) error {
		tx := &changeTx{transaction: plainTx}
		if e.dialect.lockFeed != "" {
			if _, err := tx.ExecContext(ctx, e.dialect.lockFeed); err != nil {
				return wrap("wait for other changes", err)
			}
		}
		if err := do(tx); err != nil {
			return err
		}
		if err := tx.publishPolicy(ctx); err != nil {
			return wrap("write change feed", err)
		}
		if len(tx.invalidated) == 0 {
			return nil
		}
		_, err := tx.publish(ctx)
		return wrap("write change feed", err)
	})
}

// invalidate notes that all nodes must drop key from their caches when the transaction has committed.
func (tx *changeTx) invalidate(key link.Key) {
	tx.invalidated = append(tx.invalidated, key)
}

// addMarker adds a marker to the feed, which is a change that names no link.
//
// A new link needs no invalidation, because no cache holds it yet. But a missing change is how nodes detect that a
// restore has lost a commit, and that they must stop serving that commit's links from their caches.
func (tx *changeTx) addMarker() {
	tx.invalidate(link.Key{})
}

// tryAddMarker is addMarker for a transaction that must not wait for the feed's lock. If another transaction holds the
// lock, it adds nothing, and that transaction's change serves as the marker.
func (tx *changeTx) tryAddMarker(ctx context.Context) error {
	rows, err := collect(ctx, tx, scanValue[int], tx.dialect.tryLockFeed)
	if err != nil {
		return err
	}
	if len(rows) > 0 {
		tx.addMarker()
	}
	return nil
}

// publish writes the invalidated keys to the feed, and returns the database's version including those changes.
//
// The changes are numbered on from the newest one, and not from a sequence. A transaction that has any holds the feed's
// lock until its commit, so the numbers become visible in order, and a poller cannot skip one.
func (tx *changeTx) publish(ctx context.Context) (link.Version, error) {
	var version link.Version
	row := tx.QueryRowContext(ctx, `SELECT `+versionColumns+` FROM `+versionTables)
	if err := row.Scan(&version.Epoch, &version.Seq, &version.Nonce); err != nil {
		return link.Version{}, err
	}

	argSets := make([][]any, len(tx.invalidated))
	for i, key := range tx.invalidated {
		version.Seq++
		version.Nonce = newNonce()
		argSets[i] = []any{version.Seq, version.Nonce, key.Domain, key.Code}
	}
	tx.invalidated = nil
	_, err := tx.execEach(ctx, insertChange(tx.dialect), argSets)
	return version, err
}

// insertChange returns the statement that adds a change, given its number, nonce, domain and key.
func insertChange(d *dialect) string {
	return `INSERT INTO changes (seq, nonce, domain_id, key, changed_at) VALUES ($1, $2, $3, $4, ` + d.nowMillis + `)`
}
