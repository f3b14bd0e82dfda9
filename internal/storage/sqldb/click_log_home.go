package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Home names the table in ClickHouse that the click log is shipped to. The zero Home stands for the built-in log.
type Home struct {
	Table string
	// Instance is the copy of this database that the table belongs to. No other may change it.
	Instance string
	// LeftAt is 0, unless the log has become built-in again. It is then a time in Unix seconds, before which clicks
	// may be only in the table. The table is remembered, so that the log can return to it and lose nothing.
	LeftAt int64
}

// IsClickHouse reports whether the log is in ClickHouse now.
func (h Home) IsClickHouse() bool { return h.Table != "" && h.LeftAt == 0 }

// Home returns where the log is.
func (s *ClickLogStore) Home(ctx context.Context) (Home, error) {
	home, err := readHome(ctx, s.reads)
	return home, wrap("read where the click log is", err)
}

func readHome(ctx context.Context, q querier) (Home, error) {
	var home Home
	err := q.QueryRowContext(ctx, `SELECT table_name, instance, left_at FROM clickhouse_home`).
		Scan(&home.Table, &home.Instance, &home.LeftAt)
	if errors.Is(err, sql.ErrNoRows) {
		return Home{}, nil
	}
	return home, err
}

// MoveHome changes where the log is, and records a gap unless that is zero. It returns ErrLogChanged if the log is no
// longer where from says.
func (s *ClickLogStore) MoveHome(ctx context.Context, from, to Home, gap Gap) error {
	err := s.transactInBackground(ctx, func(tx transaction) error {
		if _, err := reserveSeqs(ctx, tx, 1, tx.dialect.unlimitedLockWait); err != nil { // This locks the log.
			return err
		}
		home, err := readHome(ctx, tx)
		if err != nil {
			return err
		}
		if home != from {
			return ErrLogChanged
		}
		if err := widenGap(ctx, tx, gap); err != nil {
			return err
		}
		return writeHome(ctx, tx, to)
	})
	return wrap("move the click log", err)
}

func writeHome(ctx context.Context, tx transaction, home Home) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM clickhouse_home`); err != nil {
		return err
	}
	if home == (Home{}) {
		if err := renumberMoves(ctx, tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM parked_tombstones`)
		return err
	}
	_, err := tx.ExecContext(ctx,
		`INSERT INTO clickhouse_home (id, table_name, instance, left_at) VALUES (1, $1, $2, $3)`,
		home.Table, home.Instance, home.LeftAt)
	return err
}

// Backlog describes the clicks of a range of time that are still in this database, and not yet in ClickHouse.
type Backlog struct {
	// DoneSeq is as in ClickLogStatus.
	DoneSeq int64
	// LastSeq is the number of the last pending block with such clicks, or 0.
	LastSeq int64
	// Age is how long the first of those blocks has been pending.
	Age time.Duration
	// HasSegments is true if a segment has such clicks.
	HasSegments bool
}

// Backlog returns the backlog from one time in Unix seconds up to another.
func (s *ClickLogStore) Backlog(ctx context.Context, from, to int64) (Backlog, error) {
	var (
		backlog   Backlog
		ageMillis int64
	)
	err := s.reads.QueryRowContext(ctx, `
		SELECT (SELECT done_seq FROM click_log), COALESCE(MAX(seq), 0),
			COALESCE(`+s.dialect.nowMillis+` - MIN(recorded_at), 0),
			EXISTS (SELECT 1 FROM click_segments WHERE state = 'live' AND last_at >= $1 AND first_at < $2)
		FROM click_blocks WHERE seq > (SELECT done_seq FROM click_log) AND last_at >= $1 AND first_at < $2`,
		from, to).Scan(&backlog.DoneSeq, &backlog.LastSeq, &ageMillis, &backlog.HasSegments)
	backlog.Age = time.Duration(ageMillis) * time.Millisecond
	return backlog, wrap("read the backlog of the click log", err)
}

// ParkTombstones keeps a copy of the tombstones up to a number for the table that the log has left. If the log returns
// there, they erase what was erased here meanwhile.
func (s *ClickLogStore) ParkTombstones(ctx context.Context, lastSeq int64) error {
	_, err := s.clicks.ExecContext(ctx, `
		INSERT INTO parked_tombstones (link_id, seq) SELECT link_id, seq FROM click_tombstones WHERE seq <= $1
		ON CONFLICT DO NOTHING`, lastSeq)
	return wrap("park the click log's tombstones", err)
}

// AddParkedTombstones adds the parked tombstones to others.
func (s *ClickLogStore) AddParkedTombstones(ctx context.Context, tombstones Tombstones) error {
	add := func(row scanner) error {
		var linkID, seq int64
		err := row.Scan(&linkID, &seq)
		tombstones[linkID] = max(tombstones[linkID], seq)
		return err
	}
	return wrap("read parked tombstones", each(ctx, s.lists, add, `SELECT link_id, seq FROM parked_tombstones`))
}

// DeleteParkedTombstones deletes the parked tombstones up to a number.
func (s *ClickLogStore) DeleteParkedTombstones(ctx context.Context, lastSeq int64) error {
	_, err := s.clicks.ExecContext(ctx, `DELETE FROM parked_tombstones WHERE seq <= $1`, lastSeq)
	return wrap("delete parked tombstones", err)
}
