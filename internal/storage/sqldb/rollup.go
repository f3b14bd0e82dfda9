package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/click"
)

// RollupStore adds recorded clicks up into hourly and daily rows, and reads those rows.
type RollupStore struct {
	*engine
}

// These bound one folding transaction. Recording adds about one row a second to
// a shard, and large ones while it catches up on a backlog.
const (
	foldRows  = 256
	foldBytes = 2 << 20
)

// PendingShards returns the shards that have tallies to fold.
func (s *RollupStore) PendingShards(ctx context.Context) ([]int, error) {
	shards, err := collect(ctx, s.clicks, scanValue[int], `SELECT DISTINCT shard FROM pending_tallies ORDER BY shard`)
	return shards, wrap("list pending shards", err)
}

// PendingSince returns when the oldest pending tallies of a shard were
// recorded, or the present if there are none.
func (s *RollupStore) PendingSince(ctx context.Context, shard int) (time.Time, error) {
	millis, err := scanValue[int64](s.clicks.QueryRowContext(ctx,
		`SELECT recorded_at FROM pending_tallies WHERE shard = $1 ORDER BY id LIMIT 1`, shard))
	if errors.Is(err, sql.ErrNoRows) {
		return time.Now(), nil
	}
	return time.UnixMilli(millis), wrap("inspect pending shard", err)
}

// RollUp moves the oldest pending tallies of a shard into the hourly rows, in one
// transaction. It reports whether the shard may have more. It does nothing while
// another node folds that shard.
func (s *RollupStore) RollUp(ctx context.Context, shard int) (more bool, err error) {
	err = s.inBackground(ctx, func(tx transaction) error {
		if ours, err := s.holdShard(ctx, tx, shard); !ours {
			return err
		}
		var last int64
		if last, more, err = foldUntil(ctx, tx, shard); err != nil {
			return err
		}
		runs, err := collect(ctx, tx, scanValue[[]byte], `DELETE FROM pending_tallies WHERE shard = $1 AND id <= $2 RETURNING entries`, shard, last)
		if err != nil {
			return err
		}

		var entries []click.Entry
		for _, run := range runs {
			tx.pacer.Step()
			if entries, err = click.DecodeEntries(entries, run); err != nil {
				return err
			}
		}
		parts := make([]tallyPart, len(entries))
		for i, entry := range entries {
			parts[i] = tallyPart{tallyRow{entry.Subject, entry.Hour, click.HourSeconds}, entry.Aggregate}
		}
		changed, err := addToRows(ctx, tx, parts)
		if err != nil {
			return err
		}
		return renewSummaries(ctx, tx, changed)
	})
	return more, wrap("fold clicks", err)
}

// foldUntil returns the last pending row for one transaction, and whether that is full.
func foldUntil(ctx context.Context, tx transaction, shard int) (last int64, full bool, err error) {
	rows, bytes := 0, 0
	err = each(ctx, tx, func(row scanner) error {
		if bytes >= foldBytes {
			return nil
		}
		var length int
		err := row.Scan(&last, &length)
		rows, bytes = rows+1, bytes+length
		return err
	}, `SELECT id, length(entries) FROM pending_tallies WHERE shard = $1 ORDER BY id LIMIT $2 + 0`, shard, foldRows)
	return last, rows == foldRows || bytes >= foldBytes, err
}

// holdShard reports whether the transaction now has the rows of a shard to itself.
func (s *RollupStore) holdShard(ctx context.Context, tx transaction, shard int) (bool, error) {
	return scanValue[bool](tx.QueryRowContext(ctx, s.dialect.lockShard, shard))
}

// tallyRow names a row of the tallies table.
type tallyRow struct {
	subject     click.Subject
	start, span int64
}

func (r tallyRow) args(more ...any) []any {
	return append([]any{int64(r.subject), r.start, r.span}, more...)
}

// tallyPart is an encoded tally that belongs in a row.
type tallyPart struct {
	row   tallyRow
	tally []byte
}

// addToRows adds each part to its row, and returns those rows in order. The
// caller must hold the rows' shard.
func addToRows(ctx context.Context, tx transaction, parts []tallyPart) (changed []tallyPart, err error) {
	slices.SortFunc(parts, func(a, b tallyPart) int {
		return cmp.Or(cmp.Compare(a.row.subject, b.row.subject), cmp.Compare(a.row.start, b.row.start))
	})
	var rows [][]any
	for i, part := range parts {
		if i == 0 || part.row != parts[i-1].row {
			rows = append(rows, part.row.args())
		}
	}
	stored := make([][]byte, len(rows))
	if err := tx.queryEach(ctx, `SELECT tally FROM tallies WHERE subject = $1 AND start = $2 AND span = $3`, rows,
		func(i int, row scanner) error { return row.Scan(&stored[i]) }); err != nil {
		return nil, err
	}

	var sum click.Aggregate
	for i := range rows {
		tx.pacer.Step()
		sum.Reset()
		if err := sum.Add(stored[i]); err != nil {
			return nil, err
		}
		row := parts[0].row
		for ; len(parts) > 0 && parts[0].row == row; parts = parts[1:] {
			if err := sum.Add(parts[0].tally); err != nil {
				return nil, err
			}
		}
		tally := sum.Append(make([]byte, 0, len(stored[i])+256))
		rows[i], changed = row.args(tally), append(changed, tallyPart{row, tally})
	}
	_, err = tx.execEach(ctx, `
		INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4)
		ON CONFLICT (subject, start, span) DO UPDATE SET tally = excluded.tally`, rows)
	return changed, err
}
