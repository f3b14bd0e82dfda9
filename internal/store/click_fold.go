package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"atajo/internal/click"
)

// foldRows bounds one folding transaction. Recording adds about one row a
// second to a shard.
const foldRows = 256

// PendingShards returns the shards that have tallies to fold.
func (s *Store) PendingShards(ctx context.Context) ([]int, error) {
	shards, err := collect(ctx, s.clicks, scanValue[int], `SELECT DISTINCT shard FROM pending_tallies ORDER BY shard`)
	return shards, step("list pending shards", err)
}

// Fold moves the oldest pending tallies of a shard into the hourly rows, in one
// transaction. It reports whether the shard may have more.
func (s *Store) Fold(ctx context.Context, shard int) (more bool, err error) {
	err = transact(ctx, s.clicks, func(tx *sql.Tx) error {
		runs, err := collect(ctx, tx, scanValue[[]byte], `
			DELETE FROM pending_tallies
			WHERE id IN (SELECT id FROM pending_tallies WHERE shard = $1 ORDER BY id LIMIT $2)
			RETURNING entries`, shard, foldRows)
		if err != nil {
			return err
		}
		more = len(runs) == foldRows

		var entries []click.Entry
		for _, run := range runs {
			if entries, err = click.DecodeEntries(entries, run); err != nil {
				return err
			}
		}
		return foldEntries(ctx, tx, entries)
	})
	return more, step("fold clicks", err)
}

func foldEntries(ctx context.Context, tx *sql.Tx, entries []click.Entry) error {
	byRow := func(a, b click.Entry) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Hour, b.Hour))
	}
	slices.SortFunc(entries, byRow)

	var sum click.Tally
	for i, entry := range entries {
		if err := sum.Add(entry.Tally); err != nil {
			return err
		}
		if i+1 < len(entries) && byRow(entry, entries[i+1]) == 0 {
			continue
		}
		if err := addToRow(ctx, tx, entry.Subject, entry.Hour, click.HourSeconds, &sum); err != nil {
			return err
		}
		sum.Reset()
	}
	return nil
}

// addToRow adds the stored row, if there is one, to sum, and stores sum in its place.
func addToRow(ctx context.Context, tx *sql.Tx, subject click.Subject, start, span int64, sum *click.Tally) error {
	stored, err := scanValue[[]byte](tx.QueryRowContext(ctx,
		`SELECT tally FROM tallies WHERE subject = $1 AND start = $2 AND span = $3`, int64(subject), start, span))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if err := sum.Add(stored); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO tallies (subject, start, span, tally) VALUES ($1, $2, $3, $4)
		ON CONFLICT (subject, start, span) DO UPDATE SET tally = excluded.tally`,
		int64(subject), start, span, sum.Append(stored[:0]))
	return err
}
