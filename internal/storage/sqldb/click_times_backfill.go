package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strconv"

	"atajo/internal/core/click"
)

// Recording keeps the times of each link's first and last click by a person. A release before schema version 12 did
// not, so a background job derives them from the rollups. It goes through link_totals once, in order of link ID.

// These bound one transaction of BackfillClickTimes, which reads all pending rows of each shard.
const (
	maxBackfillLinks  = 256
	maxBackfillShards = 16
)

// These queries return (start, tally) for a link's rollups on one UTC day: the first that has any from the time $2 on,
// or the last that has any before it. They go by days because a rollup of data format 1 may overlap hourly ones.
const (
	selectRollupsOfDay = `SELECT t.start, t.tally FROM edge CROSS JOIN tallies t
		WHERE t.subject = $1 AND t.start >= edge.day_start AND t.start < edge.day_start + 86400 AND t.span > 0`
	selectFirstDay = `WITH edge AS (SELECT start - start % 86400 AS day_start FROM tallies
		WHERE subject = $1 AND start >= $2 AND span > 0 ORDER BY start LIMIT 1) ` + selectRollupsOfDay
	selectLastDay = `WITH edge AS (SELECT start - start % 86400 AS day_start FROM tallies
		WHERE subject = $1 AND start < $2 AND span > 0 ORDER BY start DESC LIMIT 1) ` + selectRollupsOfDay
)

// LacksClickTimes reports whether BackfillClickTimes has work left. Once it is false, it stays so.
func (s *ClickStore) LacksClickTimes(ctx context.Context) (bool, error) {
	lacks, err := scanValue[bool](s.reads.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM settings WHERE name = $1)`, settingClickTimesAfter))
	return lacks, wrap("look for missing times of clicks", err)
}

// BackfillClickTimes sets the times of the first and the last click of some links from their statistics, to the
// quarter-hour, and reports whether there may be more. If another node is doing so, it returns false.
func (s *ClickStore) BackfillClickTimes(ctx context.Context) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		after, err := scanValue[int64](tx.QueryRowContext(ctx,
			`SELECT CAST(value AS bigint) FROM settings WHERE name = $1`+tx.dialect.skipLocked, settingClickTimesAfter))
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		// This lock keeps an erasure from committing between reading a link's clicks and writing its times.
		if tx.dialect.hasRowLocks {
			if _, err := tx.ExecContext(ctx, `SELECT `+shareTotalsLock()); err != nil {
				return err
			}
		}

		step, err := chooseBackfillStep(ctx, tx, after)
		if err != nil {
			return err
		}
		if step.lastID == after {
			_, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name = $1`, settingClickTimesAfter)
			return err
		}
		if err := step.run(ctx, tx); err != nil {
			return err
		}
		more = true
		return saveSetting(ctx, tx, settingClickTimesAfter, strconv.FormatInt(step.lastID, 10))
	})
	return more, wrap("fill in the times of clicks", err)
}

// backfillStep is the work of one transaction of BackfillClickTimes.
type backfillStep struct {
	lastID  int64
	linkIDs []int64 // those up to lastID that people have clicked, in order
	shards  map[int]bool
	// found spans the clicks by people that have been seen, by link ID.
	found map[int64]click.Span
}

func chooseBackfillStep(ctx context.Context, tx transaction, afterID int64) (*backfillStep, error) {
	step := &backfillStep{lastID: afterID, shards: map[int]bool{}, found: map[int64]click.Span{}}
	add := func(row scanner) error {
		var hasPeople bool
		if err := row.Scan(&step.lastID, &hasPeople); err != nil || !hasPeople {
			return err
		}
		step.linkIDs = append(step.linkIDs, step.lastID)
		step.shards[click.OfLink(step.lastID).Shard()] = true
		if len(step.shards) == maxBackfillShards {
			return errEnough
		}
		return nil
	}
	err := each(ctx, tx, add,
		`SELECT link_id, clicks > bots + imported FROM link_totals WHERE link_id > $1 ORDER BY link_id LIMIT $2`,
		afterID, maxBackfillLinks)
	return step, ignoreEnough(err)
}

func (b *backfillStep) run(ctx context.Context, tx transaction) error {
	// Pending entries are read first. One that is rolled up meanwhile is then seen twice, and not missed.
	if err := b.readPending(ctx, tx); err != nil {
		return err
	}
	if err := b.searchRollups(ctx, tx, selectFirstDay, 0, click.DaySeconds); err != nil {
		return err
	}
	if err := b.searchRollups(ctx, tx, selectLastDay, math.MaxInt64, 0); err != nil {
		return err
	}

	var argSets [][]any
	for _, id := range b.linkIDs {
		if span, ok := b.found[id]; ok {
			first := click.Floor(span.First, click.QuarterSeconds)
			argSets = append(argSets, []any{id, first, first + click.QuarterSeconds, span.Last})
		}
	}
	// A first click that recording has noted within the same quarter-hour is kept, because it has the exact second.
	_, err := tx.execEach(ctx, `
		UPDATE link_totals SET
			first_clicked_at = CASE WHEN first_clicked_at = 0 OR first_clicked_at >= $3
				THEN $2 ELSE first_clicked_at END,
			last_clicked_at = `+tx.dialect.greatest+`(last_clicked_at, $4)
		WHERE link_id = $1`, argSets)
	return err
}

func (b *backfillStep) note(linkID int64, people click.Span) {
	if people == (click.Span{}) {
		return
	}
	if found, ok := b.found[linkID]; ok {
		people = people.Union(found)
	}
	b.found[linkID] = people
}

func (b *backfillStep) readPending(ctx context.Context, tx transaction) error {
	for shard := range b.shards {
		err := eachPendingRow(ctx, tx, shard, func(_ int64, entries []click.Entry) {
			for _, entry := range entries {
				linkID, _ := entry.Subject.Link()
				b.note(linkID, click.Span{First: entry.FirstAt, Last: entry.LastAt})
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// searchRollups reads each link's rollups a day at a time, until it meets a day with a click by a person. query is
// selectFirstDay or selectLastDay. Its time is at first from, and then the start of the day just read plus offset.
func (b *backfillStep) searchRollups(ctx context.Context, tx transaction, query string, from, offset int64) error {
	times := map[int64]int64{} // by the ID of each link whose search goes on
	for _, id := range b.linkIDs {
		times[id] = from
	}
	for len(times) > 0 {
		var (
			ids     []int64
			argSets [][]any
		)
		for id, at := range times {
			ids = append(ids, id)
			argSets = append(argSets, []any{id, at})
		}
		clear(times)

		var done []int64
		err := tx.queryEach(ctx, query, argSets, func(i int, row scanner) error {
			var (
				start   int64
				encoded []byte
			)
			if err := row.Scan(&start, &encoded); err != nil {
				return err
			}
			times[ids[i]] = click.Floor(start, click.DaySeconds) + offset
			people, err := click.PeopleSpan(encoded)
			if people != (click.Span{}) {
				b.note(ids[i], people)
				done = append(done, ids[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, id := range done {
			delete(times, id)
		}
	}
	return nil
}
