package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// The click log is sorted by owner, so the clicks of a link that has moved are in the wrong place. A row of click_moves
// says so, and a query of either owner goes by it. The handover gives it a number from the same sequence as blocks.
// Each block with a higher number names the present owner, and so does each segment with at least that number.
//
// The built-in log puts the clicks under their present owner when it compacts or purges them, and then deletes the row.
//
// ClickHouse cannot change the column that a table is sorted by. A click could only be copied and then deleted, and
// would count twice in between. So while the log has a table there, even one that it has left, no stored click changes
// its owner, and the row stays until the clicks have expired.

// moveClockMargin is how far the clock of a node may be ahead of the database's. It tells which clicks came too late to
// be stored under a former owner, since the number of a move is at least its time in microseconds.
const moveClockMargin = 24 * time.Hour

// hasNoClickHouseTable is the condition under which stored clicks may change their owner.
const hasNoClickHouseTable = `NOT EXISTS (SELECT 1 FROM clickhouse_home)`

// lastSeqBefore returns the highest number of a move that concerns only clicks before a time in Unix seconds.
func lastSeqBefore(unix int64) int64 {
	return time.Unix(min(max(unix, 0), time.Now().Unix()), 0).Add(-moveClockMargin).UnixMicro()
}

// MovesOf returns the value for a selection's Moves. It must be read before the clicks, because a move is deleted only
// after they have changed their owner.
func (s *ClickLogStore) MovesOf(ctx context.Context, selection *click.Selection) (click.Moves, error) {
	if selection.Owners.All() || selection.Owners.None() {
		return nil, nil
	}
	const ofSelection = ` = $1 AND link_id BETWEEN $2 AND $3 AND (seq = 0 OR seq + 0 > $4)`
	bounds := boundsOf(selection)
	return readMoves(ctx, s.lists,
		selectMoves+`from_owner`+ofSelection+` UNION ALL `+selectMoves+`to_owner`+ofSelection,
		selection.Owners.OwnerID(), bounds.minLink, bounds.maxLink, lastSeqBefore(selection.From))
}

const selectMoves = `SELECT link_id, from_owner, to_owner FROM click_moves WHERE `

func readMoves(ctx context.Context, q querier, query string, args ...any) (click.Moves, error) {
	scanMove := func(row scanner) (m click.Move, err error) {
		err = row.Scan(&m.Link, &m.From, &m.To)
		return m, err
	}
	moves, err := collect(ctx, q, scanMove, query, args...)
	click.Moves(moves).Sort()
	return moves, wrap("read the click log's moves", err)
}

// Corrections is what compacting and purging apply to the clicks of the built-in log.
type Corrections struct {
	Tombstones Tombstones
	Moves      click.Moves
	// LastSeq is the number of a tombstone or a move, or 0. Each one up to that number is included.
	LastSeq int64
}

// Corrections returns the corrections that the built-in log is to make.
func (s *ClickLogStore) Corrections(ctx context.Context) (c Corrections, err error) {
	c.LastSeq, err = scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT `+s.dialect.greatest+`(
		(SELECT COALESCE(MAX(seq), 0) FROM click_tombstones),
		(SELECT COALESCE(MAX(seq), 0) FROM click_moves WHERE `+hasNoClickHouseTable+`))`))
	if err != nil {
		return Corrections{}, wrap("read the state of the click log", err)
	}
	c.Tombstones, err = s.Tombstones(ctx, nil)
	if err != nil {
		return Corrections{}, err
	}
	c.Moves, err = readMoves(ctx, s.lists, selectMoves+hasNoClickHouseTable)
	return c, err
}

// DeleteAppliedMoves deletes some moves up to a number, and reports whether there may be more. It keeps those that may
// still apply to a stored click.
func (s *ClickLogStore) DeleteAppliedMoves(ctx context.Context, lastSeq int64) (more bool, err error) {
	return s.deleteMoves(ctx, lastSeq, hasNoClickHouseTable+`
		AND seq <= COALESCE((SELECT MIN(seq) FROM click_blocks WHERE seq > (SELECT done_seq FROM click_log)), $1)
		AND seq <= COALESCE((SELECT MIN(seq) FROM click_segments), $1)`)
}

// DeleteExpiredMoves deletes some moves that concern only clicks before a time in Unix seconds, and reports whether
// there may be more. Those clicks must have been deleted.
func (s *ClickLogStore) DeleteExpiredMoves(ctx context.Context, before int64) (more bool, err error) {
	return s.deleteMoves(ctx, lastSeqBefore(before), `TRUE`)
}

func (s *ClickLogStore) deleteMoves(ctx context.Context, lastSeq int64, condition string) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM click_moves WHERE (link_id, from_owner) IN (
			SELECT link_id, from_owner FROM click_moves WHERE seq BETWEEN 1 AND $1 AND `+condition+`
			LIMIT $2`+s.dialect.skipLocked+`)`, lastSeq, maxPruneRows)
	return deleted == maxPruneRows, wrap("delete the click log's moves", err)
}

// renumberMoves makes all moves apply to every stored segment. Those have been written without regard to any while the
// log had a table in ClickHouse.
func renumberMoves(ctx context.Context, tx transaction) error {
	_, err := tx.ExecContext(ctx, `UPDATE click_moves SET seq = (SELECT last_seq FROM click_log) WHERE seq > 0`)
	return err
}

// requireBuiltIn locks the log, and returns ErrLogChanged if it is in ClickHouse. A transaction that may change the
// owner of stored clicks ends with it. They could otherwise be shipped under both owners.
func requireBuiltIn(ctx context.Context, tx transaction) error {
	if _, err := reserveSeqs(ctx, tx, 1, tx.dialect.unlimitedLockWait); err != nil {
		return err
	}
	home, err := readHome(ctx, tx)
	if err == nil && home.IsClickHouse() {
		return ErrLogChanged
	}
	return err
}
