package sqldb

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

// Erasing a link's clicks has two phases. One transaction takes everything that belongs to the link alone, and moves
// its rollups to erased_tallies. Short transactions then subtract those from the rollups of the owner and of the
// installation (click_erase_queue.go).
//
// Recording holds the advisory lock of the totals from before it adds to them until it commits, and appends to the
// click log meanwhile. The first phase holds that lock exclusively. So each batch is either committed before it, and
// erased from the total, the rollups and the log, or it is counted afterwards in all three.

// EraseClicks erases a link's totals, rollups, single clicks and former targets. Spent clicks of a click limit stay
// spent.
//
// It then subtracts the clicks from the rollups of the owner and of the installation, for at most half of the time
// that ctx has left. What remains is for RollupStore.SubtractErased.
func (s *LinkStore) EraseClicks(ctx context.Context, by audit.Actor, l *link.Link) error {
	erased := erasedLink{id: l.ID, owner: l.Owner}
	erased, err := s.rollups.takeClicks(ctx, erased, linkEvent(by, audit.LinkClicksErased, l))
	if err != nil {
		return err
	}
	catchUp(ctx, func(ctx context.Context) (bool, error) { return s.rollups.subtractErasedLink(ctx, erased) })
	return nil
}

// erasedLink is a link whose clicks are being erased.
type erasedLink struct {
	id    int64
	owner int64 // auth.NoOwner for an anonymous link
}

// takeClicks is the first phase of an erasure. The link may have moved, so it returns it with the owner whose rollups
// count its clicks.
func (s *RollupStore) takeClicks(ctx context.Context, l erasedLink, event audit.Event) (erasedLink, error) {
	shard := click.OfLink(l.id).Shard()
	// This leaves few pending rows for the transaction to go through.
	if err := s.drainShard(ctx, shard); err != nil {
		return l, err
	}
	err := s.retryWhileLocked(ctx, retryKey{operation: "erase clicks", id: l.id}, func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			if err := appendEvents(ctx, tx, event); err != nil {
				return err
			}
			if err := awaitAdvisoryLock(ctx, tx, lockClassShard, shard); err != nil {
				return err
			}
			owner, err := countedOwnerOf(ctx, tx, l.id, l.owner)
			if err != nil {
				return err
			}
			l.owner = owner
			return takeClicksOnce(ctx, tx, l)
		})
	})
	if err != nil {
		return l, wrap("erase clicks", err)
	}
	s.eraser.request()
	return l, nil
}

// takeClicksOnce needs the lock of the link's shard. That is enough to keep the rollups from changing, so recording
// goes on while they are moved.
func takeClicksOnce(ctx context.Context, tx transaction, l erasedLink) error {
	if err := queueRollups(ctx, tx, l); err != nil {
		return err
	}
	if err := deleteFormerTargets(ctx, tx, l.id); err != nil {
		return err
	}

	if err := awaitAdvisoryLock(ctx, tx, lockClassTotals, 0); err != nil {
		return err
	}
	if err := queuePendingEntries(ctx, tx, l); err != nil {
		return err
	}
	if err := addQueuedTotals(ctx, tx, click.OfLink(l.id).Shard(), nil); err != nil {
		return err
	}
	hadClicks, err := deleteTotals(ctx, tx, l.id)
	if err != nil || !hadClicks {
		return err
	}
	if err := addTombstones(ctx, tx, []int64{l.id}, tx.dialect.limitLockWait); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE click_log SET erased_seq = last_seq`) // See openedLinks.
	return err
}

// queueRollups moves a link's rollups to erased_tallies. Its daily rollups only repeat those, and are deleted.
func queueRollups(ctx context.Context, tx transaction, l erasedLink) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO erased_tallies (link_id, owner_id, start, span, tally)
		SELECT subject, $2, start, span, tally FROM tallies WHERE subject = $1 AND span > 0`, l.id, l.owner)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM tallies WHERE subject = $1`, l.id)
	return err
}

// queuePendingEntries moves a link's entries from the pending rows of its shard to erased_tallies.
func queuePendingEntries(ctx context.Context, tx transaction, l erasedLink) error {
	subject := click.OfLink(l.id)
	var queued, updates, deletes [][]any
	err := eachPendingRow(ctx, tx, subject.Shard(), func(id int64, entries []click.Entry) {
		queuedBefore := len(queued)
		var others []byte
		for _, entry := range entries {
			if entry.Subject == subject {
				queued = append(queued, []any{l.id, l.owner, entry.Hour, click.HourSeconds, entry.Aggregate})
			} else {
				others = entry.Append(others)
			}
		}
		if len(others) == 0 {
			deletes = append(deletes, []any{id})
		} else if len(queued) > queuedBefore {
			updates = append(updates, []any{id, others})
		}
	})
	if err != nil {
		return err
	}

	if _, err := tx.execEach(ctx, `UPDATE pending_tallies SET entries = $2 WHERE id = $1`, updates); err != nil {
		return err
	}
	if _, err := tx.execEach(ctx, `DELETE FROM pending_tallies WHERE id = $1`, deletes); err != nil {
		return err
	}
	_, err = tx.execEach(ctx,
		`INSERT INTO erased_tallies (link_id, owner_id, start, span, tally) VALUES ($1, $2, $3, $4, $5)`, queued)
	return err
}

// eachPendingRow calls visit with the ID and the entries of each pending row of a shard.
func eachPendingRow(ctx context.Context, q querier, shard int, visit func(id int64, entries []click.Entry)) error {
	visitRow := func(row scanner) error {
		var (
			id      int64
			encoded []byte
		)
		if err := row.Scan(&id, &encoded); err != nil {
			return err
		}
		entries, err := click.DecodeEntries(nil, encoded)
		if err != nil {
			return err
		}
		visit(id, entries)
		return nil
	}
	return each(ctx, q, visitRow, `SELECT id, entries FROM pending_tallies WHERE shard = $1`, shard)
}

// deleteTotals deletes a link's totals, including deferred ones, and reports whether it had any.
func deleteTotals(ctx context.Context, tx transaction, linkID int64) (bool, error) {
	totals, err := rowsAffected(ctx, tx, `DELETE FROM link_totals WHERE link_id = $1`, linkID)
	if err != nil || !tx.dialect.hasRowLocks {
		return totals > 0, err
	}
	// If AddDeferredTotals has taken one of these rows, it is waiting for the lock of the totals. This statement then
	// times out, and the next attempt finds those clicks in link_totals.
	deferred, err := rowsAffected(ctx, tx, `DELETE FROM deferred_totals WHERE link_id = $1`, linkID)
	return totals+deferred > 0, err
}
