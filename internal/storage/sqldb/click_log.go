package sqldb

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"atajo/internal/core/click"
)

// rowOverheadBytes is about what a row of blocks takes on disk besides its block.
const rowOverheadBytes = 100

// ErrLogChanged means that another process has changed the part of the click log that a call relied on. Nothing
// was changed, and the caller may read the log again.
var ErrLogChanged = errors.New("the click log has changed meanwhile")

// ClickLogStore keeps single clicks.
//
// Recording a batch appends its click.Block to click_blocks, with a sequence number that rises in the order of commits.
// Such a block is pending until one process moves its clicks on, and advances done_seq past it. That process either
// ships them to ClickHouse, or compacts them into a segment (click_log_segments.go). A segment holds a few megabytes of
// clicks from one stretch of time, sorted by owner and link and cut into chunks. A query reads the pending blocks, and
// those chunks whose bounds it cannot rule out (click_log_query.go). The block itself stays for some days, as a
// part of the click feed (click_feed.go).
//
// A link's clicks are erased by a tombstone, which hides them at once (click_log_tombstones.go). They follow
// their link to another owner in much the same way (click_log_moves.go).
type ClickLogStore struct {
	*engine
}

// GapCause says why the click log lacks clicks.
type GapCause string

// These are the causes of a gap.
const (
	// GapUnlogged means that clicks were recorded as sums only: by an earlier release, or with the log turned off.
	GapUnlogged GapCause = "unlogged"
	// GapAge means that clicks have passed their retention.
	GapAge GapCause = "age"
	// GapSize means that clicks were dropped to keep the log within its size.
	GapSize GapCause = "size"
	// GapMoved means that clicks are in a ClickHouse that is no longer used.
	GapMoved GapCause = "moved"
)

// Gap says from when on the click log has every click. The zero Gap stands for a complete log.
type Gap struct {
	Until int64 // in Unix seconds; earlier clicks may be missing
	Cause GapCause
}

// ClickLogStatus is the state of the click log at one moment.
type ClickLogStatus struct {
	Now time.Time // by the database's clock
	Gap Gap
	// DoneSeq is the number of the last block that is no longer pending.
	DoneSeq int64

	// These describe the pending blocks.
	PendingClicks, PendingBytes int64
	PendingSince                time.Time // when the oldest was recorded, or Now if there is none
	LastPendingSeq              int64     // DoneSeq if there is none

	// These describe the live segments.
	SegmentClicks, SegmentBytes int64
	EarliestSegmentEnd          int64 // the lowest Span.Last among them, or 0

	HasTombstones bool
	// HasMoves is true if the built-in log may have clicks to put under another owner.
	HasMoves bool
	// HasGarbage is true if CollectGarbage has work.
	HasGarbage bool
}

// Status returns the state of the click log.
func (s *ClickLogStore) Status(ctx context.Context) (ClickLogStatus, error) {
	var (
		status            ClickLogStatus
		now, pendingSince int64
	)
	err := s.reads.QueryRowContext(ctx, `
		SELECT `+s.dialect.nowMillis+`, l.complete_from, l.gap_cause, l.done_seq,
			p.clicks, p.bytes, COALESCE(p.since, `+s.dialect.nowMillis+`), COALESCE(p.seq, l.done_seq),
			g.clicks, g.bytes, g.last_at,
			EXISTS (SELECT 1 FROM click_tombstones),
			EXISTS (SELECT 1 FROM click_moves WHERE seq > 0) AND `+hasNoClickHouseTable+`,
			EXISTS (SELECT 1 FROM click_segments WHERE state <> 'live')
		FROM click_log l,
			(SELECT COALESCE(SUM(clicks), 0) AS clicks, COALESCE(SUM(bytes), 0) AS bytes, MIN(recorded_at) AS since,
				MAX(seq) AS seq
				FROM click_blocks WHERE seq > (SELECT done_seq FROM click_log)) p,
			(SELECT COALESCE(SUM(clicks), 0) AS clicks, COALESCE(SUM(bytes), 0) AS bytes,
				COALESCE(MIN(last_at), 0) AS last_at FROM click_segments WHERE state = 'live') g`).Scan(
		&now, &status.Gap.Until, &status.Gap.Cause, &status.DoneSeq,
		&status.PendingClicks, &status.PendingBytes, &pendingSince, &status.LastPendingSeq,
		&status.SegmentClicks, &status.SegmentBytes, &status.EarliestSegmentEnd,
		&status.HasTombstones, &status.HasMoves, &status.HasGarbage)
	status.Now = time.UnixMilli(now)
	status.PendingSince = time.UnixMilli(pendingSince)
	return status, wrap("read the state of the click log", err)
}

// Gap returns from when on the log has every click.
func (s *ClickLogStore) Gap(ctx context.Context) (Gap, error) {
	var gap Gap
	err := s.reads.QueryRowContext(ctx, `SELECT complete_from, gap_cause FROM click_log`).Scan(&gap.Until, &gap.Cause)
	return gap, wrap("read the state of the click log", err)
}

// widenGap records that clicks before gap.Until may be missing, unless that is known already.
func widenGap(ctx context.Context, tx transaction, gap Gap) error {
	if gap.Until == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		UPDATE click_log SET complete_from = $1, gap_cause = $2
		WHERE complete_from < $1 AND `+tx.dialect.unlimitedLockWait, gap.Until, string(gap.Cause))
	return err
}

// reserveSeqs returns the first of n new sequence numbers. It locks the log until the transaction ends, so the numbers
// are committed in order. They are at least the time in microseconds, so that a restored database does not repeat any.
// lockWait is a condition that sets how long to wait for the lock.
func reserveSeqs(ctx context.Context, tx transaction, n int, lockWait string) (int64, error) {
	last, err := scanValue[int64](tx.QueryRowContext(ctx, `
		UPDATE click_log SET last_seq = `+tx.dialect.greatest+`(last_seq, 1000 * `+tx.dialect.nowMillis+`) + $1
		WHERE `+lockWait+` RETURNING last_seq`, n))
	return last - int64(n) + 1, err
}

// appendToClickLog appends the blocks of some batches. If one has clicks but no block, it records the gap.
func appendToClickLog(ctx context.Context, tx transaction, batches []*click.Batch, firsts firstClicks) error {
	var (
		blocks     []*click.Block
		firstLinks [][]int64
	)
	gap := Gap{Cause: GapUnlogged}
	for _, batch := range batches {
		opened := firsts.take(batch)
		if batch.Block != nil {
			blocks = append(blocks, batch.Block)
			firstLinks = append(firstLinks, opened)
		} else if batch.Clicks() > 0 {
			gap.Until = max(gap.Until, batch.ClosedAt.Unix()+1)
		}
	}
	if err := widenGap(ctx, tx, gap); err != nil || len(blocks) == 0 {
		return err
	}

	firstSeq, err := reserveSeqs(ctx, tx, len(blocks), tx.dialect.unlimitedLockWait)
	if err != nil {
		return err
	}
	argSets := make([][]any, len(blocks))
	for i, block := range blocks {
		span := block.Span()
		data := block.Bytes()
		opened, openedBytes := encodeLinkIDs(firstLinks[i])
		bytes := len(data) + openedBytes + rowOverheadBytes
		argSets[i] = []any{firstSeq + int64(i), rand.Int32(), span.First, span.Last, block.Len(), bytes, opened, data}
	}
	_, err = tx.execEach(ctx, `
		INSERT INTO click_blocks (seq, nonce, first_at, last_at, clicks, bytes, first_links, block, recorded_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, `+tx.dialect.nowMillis+`)`, argSets)
	return err
}

// PendingBlock is a block that is not in a segment or in ClickHouse yet.
type PendingBlock struct {
	*click.Block
	Seq int64
}

// ReadPending returns the blocks that follow the given one, in order, until they reach maxBytes.
func (s *ClickLogStore) ReadPending(ctx context.Context, afterSeq, maxBytes int64) ([]PendingBlock, error) {
	// The sizes come first, because a database sends all rows of a result even if only some are read.
	var lastSeq, bytes int64
	addSize := func(row scanner) error {
		var seq, size int64
		err := row.Scan(&seq, &size)
		if bytes < maxBytes {
			lastSeq = seq
			bytes += size
		}
		return err
	}
	err := each(ctx, s.reads, addSize,
		`SELECT seq, bytes FROM click_blocks WHERE seq > $1 ORDER BY seq LIMIT $2`, afterSeq, maxPruneRows)
	if err != nil {
		return nil, wrap("list pending blocks", err)
	}
	blocks, err := collect(ctx, s.reads, scanPendingBlock,
		`SELECT seq, block FROM click_blocks WHERE seq > $1 AND seq <= $2 AND clicks > 0 ORDER BY seq`,
		afterSeq, lastSeq)
	return blocks, wrap("read pending blocks", err)
}

func scanPendingBlock(row scanner) (PendingBlock, error) {
	var (
		seq  int64
		data []byte
	)
	if err := row.Scan(&seq, &data); err != nil {
		return PendingBlock{}, err
	}
	block, err := click.DecodeBlock(data)
	return PendingBlock{Block: block, Seq: seq}, err
}

// LogChange is a change to the click log that queries see all at once.
type LogChange struct {
	// The blocks after FromSeq, which must be the log's DoneSeq, and up to ToSeq stop being pending. Both may be 0.
	FromSeq, ToSeq int64
	// Added holds results of WriteSegment, which become live.
	Added []Segment
	// Removed holds live segments, which become garbage.
	Removed []Segment
	// Gap is set if the change loses clicks.
	Gap Gap
}

// Apply makes a change. It returns ErrLogChanged if the blocks or the segments are no longer as the change says.
func (s *ClickLogStore) Apply(ctx context.Context, change LogChange) error {
	err := s.transactInBackground(ctx, func(tx transaction) error {
		for _, segment := range change.Removed {
			err := updateOneRow(ctx, tx,
				`UPDATE click_segments SET state = 'deleting' WHERE id = $1 AND seq = $2 AND state = 'live'`,
				segment.ID, segment.Seq)
			if err != nil {
				return err
			}
		}
		for _, segment := range change.Added {
			err := updateOneRow(ctx, tx, `
				UPDATE click_segments SET state = 'live', first_at = $2, last_at = $3, clicks = $4, bytes = $5
				WHERE id = $1 AND state = 'building'`,
				segment.ID, segment.Span.First, segment.Span.Last, segment.Clicks, segment.Bytes)
			if err != nil {
				return err
			}
		}
		if len(change.Added) > 0 {
			if err := requireBuiltIn(ctx, tx); err != nil {
				return err
			}
		}
		if err := widenGap(ctx, tx, change.Gap); err != nil || change.ToSeq == change.FromSeq {
			return err
		}
		return updateOneRow(ctx, tx, `
			UPDATE click_log SET done_seq = $2,
				feed_bytes = feed_bytes + (
					SELECT COALESCE(SUM(bytes), 0) FROM click_blocks WHERE seq > $1 AND seq <= $2)
			WHERE done_seq = $1`, change.FromSeq, change.ToSeq)
	})
	return wrap("change the click log", err)
}

// updateOneRow runs a statement, and returns ErrLogChanged unless it changes exactly one row.
func updateOneRow(ctx context.Context, tx transaction, statement string, args ...any) error {
	changed, err := rowsAffected(ctx, tx, statement, args...)
	if err == nil && changed != 1 {
		return ErrLogChanged
	}
	return err
}
