package sqldb

import (
	"context"
	"math"
	"time"

	"atajo/internal/core/click"
)

// All clicks of a link belong to its present owner. When a link moves, they follow in three steps:
//
//  1. The transaction that moves the link notes that in moved_links and click_moves. From then on, queries of single
//     clicks go by the new owner, whichever one the clicks are stored under (click_log_moves.go).
//  2. The handover copies the link's rollups to moved_tallies, and makes the new owner the link's counted owner
//     (click_move_handover.go). Recording counts each click for the counted owner, whichever one its batch names
//     (click_move_late.go). The two exclude each other, so a click is either in the copy, or is counted for the new
//     owner when it is recorded.
//  3. Short transactions subtract the copies from the former owner's rollups, and add them to the new owner's
//     (click_move_queue.go).
//
// The link's own rollups and those of the installation never change.

// moveClicks makes the statistics and the single clicks of some links follow them to another owner. Call it in the
// transaction that changes their owner_id, with up to a few thousand links that all belonged to from, which may be
// auth.NoOwner. Links without clicks must be listed too, since some may be on their way. The shares of the
// links end, because the statistics are no longer the former owner's to show.
//
// It only queues the work, and takes no lock for which recording waits. Once the transaction has committed, call
// LinkStore.settleMoves.
func moveClicks(ctx context.Context, tx *changeTx, linkIDs []int64, from, to int64) error {
	if from == to || len(linkIDs) == 0 {
		return nil
	}
	if err := deleteLinkShares(ctx, tx, linkIDs); err != nil {
		return err
	}
	var linkArgs, moveArgs [][]any
	for _, id := range linkIDs {
		linkArgs = append(linkArgs, []any{id, from, to})
		moveArgs = append(moveArgs, []any{id, from, to, click.OfLink(id).Shard()})
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO moved_links (link_id, counted_owner, owner_id, moved_at)
		VALUES ($1, $2, $3, `+tx.dialect.nowMillis+`)
		ON CONFLICT (link_id) DO UPDATE SET owner_id = excluded.owner_id, moved_at = excluded.moved_at`, linkArgs)
	if err != nil {
		return wrap("move clicks", err)
	}
	if err := redirectEarlierMoves(ctx, tx.transaction, linkIDs, to); err != nil {
		return wrap("move clicks", err)
	}
	_, err = tx.execEach(ctx,
		`INSERT INTO click_moves (link_id, from_owner, to_owner, shard, seq) VALUES ($1, $2, $3, $4, 0)`, moveArgs)
	return wrap("move clicks", err)
}

// redirectEarlierMoves makes the rows that some links have in click_moves lead to their new owner. Clicks that are
// still stored under that owner are in the right place again.
func redirectEarlierMoves(ctx context.Context, tx transaction, linkIDs []int64, to int64) error {
	ofLinks := ` WHERE link_id ` + tx.dialect.inIntegerArray
	ids := jsonArray(linkIDs)
	// The "+ 0" keeps the planner from going through all moves from that owner.
	_, err := tx.ExecContext(ctx, `DELETE FROM click_moves`+ofLinks+` AND from_owner + 0 = $2`, ids, to)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE click_moves SET to_owner = $2`+ofLinks, ids, to)
	return err
}

// linkScope is the ID of the one link whose moves are to be settled, or allLinks.
type linkScope int64

const allLinks linkScope = math.MinInt64

// condition returns what a row with the column link_id must meet. Its one argument, $1, is the scope.
func (s linkScope) condition() string {
	if s == allLinks {
		return `CAST($1 AS bigint) IS NOT NULL`
	}
	return `link_id = $1`
}

// settleMoves does the work that moveClicks has queued, for at most half of the time that ctx has left, or all of it
// if ctx has no deadline. Call it outside any transaction, after the last one of a move. Whatever remains, also after
// a failure or a crash, is done by any running server or the next one. The former owner may be deleted at any time.
func (s *LinkStore) settleMoves(ctx context.Context) { s.settleMovesOf(ctx, allLinks) }

// settleMovesOf is settleMoves for the links of a scope. It reports whether it has finished.
func (s *LinkStore) settleMovesOf(ctx context.Context, scope linkScope) bool {
	return catchUp(ctx, func(ctx context.Context) (bool, error) { return s.rollups.followMoves(ctx, scope) })
}

// FollowMoves does some of the work by which the rollups of owners follow the links that have moved, and reports
// whether there may be more. Any number of processes may call it at once.
func (s *RollupStore) FollowMoves(ctx context.Context) (more bool, err error) {
	return s.followMoves(ctx, allLinks)
}

// followMoves does all handovers first. An owner's rollup is then rewritten once for many links.
func (s *RollupStore) followMoves(ctx context.Context, scope linkScope) (more bool, err error) {
	found, err := s.handOver(ctx, scope)
	if err != nil || found {
		return found, wrap("hand over the clicks of moved links", err)
	}
	return s.transferRollups(ctx, scope)
}

// catchUp repeats a step of work that a server would otherwise do in the background, for at most half of the time that
// ctx has left. It reports whether it has finished. A failure only leaves the rest to that server, which logs its own.
func catchUp(ctx context.Context, step func(context.Context) (more bool, err error)) bool {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	for {
		more, err := step(ctx)
		if err != nil || !more {
			return err == nil
		}
	}
}
