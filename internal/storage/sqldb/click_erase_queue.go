package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
)

const (
	// maxSubtractedRollups bounds one transaction of SubtractErased.
	maxSubtractedRollups = 16
	// subtractionDelay is how long an erased rollup waits for clicks that are missing from the rollups of its owner or
	// of the installation. A click can reach those in another batch than the one that takes it to its link.
	subtractionDelay = time.Minute
)

// erasedRollup is a row of erased_tallies.
type erasedRollup struct {
	id           int64
	start, span  int64
	wasPostponed bool
	aggregate    []byte
}

// overviews returns the other subjects for which the link's clicks count, in the order in which their shards are
// locked.
func (l erasedLink) overviews() []click.Subject {
	if l.owner == auth.NoOwner {
		return []click.Subject{click.Everything}
	}
	return []click.Subject{click.OfOwner(l.owner), click.Everything}
}

// SubtractErased subtracts some clicks that LinkStore.EraseClicks has taken from links from the rollups of their owners
// and of the installation, and reports whether there may be more. Any number of processes may call it at once.
func (s *RollupStore) SubtractErased(ctx context.Context) (more bool, err error) {
	var l erasedLink
	err = s.reads.QueryRowContext(ctx,
		`SELECT link_id, owner_id FROM erased_tallies WHERE retry_at <= `+s.dialect.nowMillis+` ORDER BY id LIMIT 1`,
	).Scan(&l.id, &l.owner)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, wrap("look for erased clicks", err)
	}
	_, err = s.subtractErasedLink(ctx, l)
	return true, err
}

// subtractErasedLink is SubtractErased for one link. It deletes each row from the queue in the transaction that
// subtracts it. Every such transaction holds the lock of Everything's shard, so no two can read the same row.
func (s *RollupStore) subtractErasedLink(ctx context.Context, l erasedLink) (more bool, err error) {
	// If the link has moved, its clicks must reach the owner's rollups before they can be taken from there.
	more, err = s.transferRollups(ctx, linkScope(l.id))
	if err != nil || more {
		return more, err
	}

	var rollups []erasedRollup
	err = s.transactInBackground(ctx, func(tx transaction) error {
		for _, subject := range l.overviews() {
			if err := awaitAdvisoryLock(ctx, tx, lockClassShard, subject.Shard()); err != nil {
				return err
			}
		}
		rollups, err = readErasedRollups(ctx, tx, l)
		if err != nil || len(rollups) == 0 {
			return err
		}

		// The clicks may still be pending. If there is a backlog, this transaction only shortens it.
		for _, subject := range l.overviews() {
			more, err = rollUpLockedShard(ctx, tx, subject.Shard(), false)
			if err != nil || more {
				return err
			}
		}
		for _, rollup := range rollups {
			if err := subtractOrPostpone(ctx, tx, l, rollup); err != nil {
				return err
			}
		}
		more = len(rollups) == maxSubtractedRollups
		return nil
	})
	if len(rollups) > 0 {
		s.eraser.request()
	}
	return more, wrap("subtract erased clicks", err)
}

// readErasedRollups returns some of a link's rows that are due. The newest come first, since most queries read those.
func readErasedRollups(ctx context.Context, tx transaction, l erasedLink) ([]erasedRollup, error) {
	scanRollup := func(row scanner) (r erasedRollup, err error) {
		err = row.Scan(&r.id, &r.start, &r.span, &r.wasPostponed, &r.aggregate)
		return r, err
	}
	return collect(ctx, tx, scanRollup, `
		SELECT id, start, span, retry_at > 0, tally FROM erased_tallies
		WHERE link_id = $1 AND owner_id = $2 AND retry_at <= `+tx.dialect.nowMillis+`
		ORDER BY start DESC LIMIT $3`, l.id, l.owner, maxSubtractedRollups)
}

// subtractOrPostpone subtracts an erased rollup, and deletes it from the queue. If an overview lacks some of its
// clicks, it postpones the rollup instead, but only once: those clicks may also have passed their retention.
func subtractOrPostpone(ctx context.Context, tx transaction, l erasedLink, erased erasedRollup) error {
	var clicks click.Aggregate
	if err := clicks.Add(erased.aggregate); err != nil {
		return err
	}

	var overviews []*editedRollup
	for _, subject := range l.overviews() {
		overview, err := editRollup(ctx, tx, rollupKey{subject: subject, start: erased.start, span: erased.span})
		if err != nil {
			return err
		}
		if !erased.wasPostponed && !overview.Includes(l.id, &clicks) {
			_, err := tx.ExecContext(ctx,
				`UPDATE erased_tallies SET retry_at = `+tx.dialect.nowMillis+` + $2 WHERE id = $1`,
				erased.id, subtractionDelay.Milliseconds())
			return err
		}
		overviews = append(overviews, overview)
	}

	for _, overview := range overviews {
		overview.Subtract(l.id, &clicks)
		if err := overview.save(ctx, tx); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM erased_tallies WHERE id = $1`, erased.id)
	return err
}
