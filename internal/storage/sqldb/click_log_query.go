package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/lib/background"
)

const (
	// bytesPerScanEntry converts bytes of blocks to the index entries by which a scan measures its work. A query of the
	// log therefore needs a slot after 8 MiB, which is more than one segment.
	bytesPerScanEntry = 16 << 10
	// maxPartBytes is about how much of the pending blocks one statement reads.
	maxPartBytes = 2 << 20
	// maxQueryAttempts bounds how often a query starts again because compaction has moved the clicks that it was
	// reading.
	maxQueryAttempts = 10
)

// ErrTooManyClicks is the error of a query of single clicks that runs out of time.
var ErrTooManyClicks = errs.WithCode(errs.CodeQueryTooBroad,
	errs.Unavailable("there are too many clicks to go through in time; "+
		`shorten the range, ask for one link or owner, or run "atajo stats" or "atajo clicks", which have no deadline`))

// Summarize counts the clicks of a selection.
func (s *ClickLogStore) Summarize(ctx context.Context, selection click.Selection) (*click.Summary, error) {
	var summary *click.Summary
	err := s.runQuery(ctx, selection, func(ctx context.Context, q *logQuery) (err error) {
		summary, err = click.Summarize(&selection, func(add func(*click.Matches)) error {
			return q.run(ctx, selection.Overlaps, add)
		})
		return err
	})
	return summary, err
}

// CountByQuarter returns the quarter-hours in which a selection has clicks, in order of time.
func (s *ClickLogStore) CountByQuarter(ctx context.Context, selection click.Selection) ([]click.Quarter, error) {
	var quarters []click.Quarter
	err := s.runQuery(ctx, selection, func(ctx context.Context, q *logQuery) error {
		counter := click.NewQuarterCounter()
		err := q.run(ctx, selection.Overlaps, counter.Add)
		quarters = counter.Quarters()
		return err
	})
	return quarters, err
}

// List returns at most limit clicks of a selection that precede the given one, the newest first.
func (s *ClickLogStore) List(
	ctx context.Context, selection click.Selection, before click.EventID, limit int,
) ([]*click.Event, error) {
	var page []*click.Event
	err := s.runQuery(ctx, selection, func(ctx context.Context, q *logQuery) error {
		pager := click.NewPager(before, limit)
		wants := func(span click.Span) bool { return selection.Overlaps(span) && pager.Wants(span) }
		err := q.run(ctx, wants, pager.Add)
		page = pager.Page()
		return err
	})
	return page, err
}

// runQuery calls attempt as a scan, and again whenever it fails with ErrLogChanged.
func (s *ClickLogStore) runQuery(
	ctx context.Context, selection click.Selection, attempt func(context.Context, *logQuery) error,
) error {
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) (err error) {
		q := &logQuery{store: s, scan: sc, selection: selection}
		for range maxQueryAttempts {
			err = attempt(ctx, q)
			if !errors.Is(err, ErrLogChanged) {
				break
			}
		}
		return err
	})
	if errors.Is(err, ErrScanTooLong) || errors.Is(err, ErrLogChanged) {
		return ErrTooManyClicks
	}
	return wrap("read the click log", err)
}

// logQuery reads the clicks of a selection.
//
// It holds no snapshot, which would keep the database from reusing space. It first lists the parts of the log, and then
// reads each with one statement. If a part is gone by then, it fails with ErrLogChanged. The newest parts are the ones
// that compaction replaces, so they are read first.
type logQuery struct {
	store     *ClickLogStore
	scan      *scan
	selection click.Selection

	matcher    *click.Matcher
	bounds     chunkBounds
	tombstones Tombstones
	bytesRead  int // and not yet reported to the scan
}

// logPart is a segment, or some adjacent pending blocks.
type logPart struct {
	segmentID int64 // 0 for pending blocks
	// These are the numbers of the first and the last block. Both are the Seq of a segment.
	firstSeq, lastSeq int64
	blocks            int
	bytes             int64
	span              click.Span
}

// run passes the selected clicks to visit. It skips each part of the log whose span it does not want by then.
func (q *logQuery) run(ctx context.Context, wants func(click.Span) bool, visit func(*click.Matches)) (err error) {
	// A tombstone is deleted only after its clicks, so the tombstones must be read first.
	q.tombstones, err = q.store.Tombstones(ctx, &q.selection)
	if err != nil {
		return err
	}
	q.selection.Moves, err = q.store.MovesOf(ctx, &q.selection)
	if err != nil {
		return err
	}
	q.matcher = click.NewMatcher(q.selection)
	q.bounds = boundsOf(&q.selection)
	parts, err := q.listParts(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(parts, func(a, b logPart) int { return cmp.Compare(b.span.Last, a.span.Last) })

	readNext := func() error {
		part := parts[0]
		parts = parts[1:]
		if !wants(part.span) {
			return nil
		}
		return q.readPart(ctx, part, visit)
	}
	for len(parts) > 0 && !q.scan.hasSlot {
		if err := readNext(); err != nil {
			return err
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return background.Run(background.CanWait, func() error {
		for len(parts) > 0 {
			if err := readNext(); err != nil {
				return err
			}
		}
		return nil
	})
}

// listParts returns the live segments and the pending blocks that overlap the selection's range, as of one moment.
func (q *logQuery) listParts(ctx context.Context) ([]logPart, error) {
	var parts []logPart
	add := func(row scanner) error {
		part := logPart{blocks: 1}
		if err := row.Scan(&part.segmentID, &part.lastSeq, &part.bytes, &part.span.First, &part.span.Last); err != nil {
			return err
		}
		part.firstSeq = part.lastSeq
		if len(parts) == 0 || !parts[len(parts)-1].extend(part) {
			parts = append(parts, part)
		}
		return nil
	}
	err := each(ctx, q.scan.db, add, `
		SELECT id, seq, bytes, first_at, last_at FROM click_segments
			WHERE state = 'live' AND last_at >= $1 AND first_at < $2
		UNION ALL SELECT 0, seq, bytes, first_at, last_at FROM click_blocks
			WHERE seq > (SELECT done_seq FROM click_log) AND last_at >= $1 AND first_at < $2
		ORDER BY 1, 2`, q.selection.From, q.selection.To)
	return parts, err
}

// extend adds the next pending block to p and returns true, if p is pending blocks that have room for it.
func (p *logPart) extend(next logPart) bool {
	if p.segmentID != 0 || next.segmentID != 0 || p.bytes >= maxPartBytes {
		return false
	}
	p.lastSeq = next.lastSeq
	p.blocks++
	p.bytes += next.bytes
	p.span = p.span.Union(next.span)
	return true
}

// readPart reads one part, and returns when the scan may go on.
func (q *logQuery) readPart(ctx context.Context, part logPart, visit func(*click.Matches)) error {
	visitBlock := func(seq int64, data []byte) error {
		block, err := click.DecodeBlock(data)
		if err != nil {
			return err
		}
		q.bytesRead += len(data)
		visit(q.matcher.Match(block, q.tombstones.ErasedFrom(seq)))
		return nil
	}
	read := func(db querier) error {
		if part.segmentID == 0 {
			return q.readBlocks(ctx, db, part, visitBlock)
		}
		visitChunk := func(_ int64, data []byte) error { return visitBlock(part.lastSeq, data) }
		return readChunks(ctx, db, part.segmentID, q.bounds, visitChunk)
	}

	var err error
	if q.scan.hasSlot {
		err = read(q.scan.db)
	} else {
		err = q.store.readYieldingIfBusy(ctx, q.store.lists, read)
	}
	if err != nil {
		return err
	}
	entries := q.bytesRead / bytesPerScanEntry
	q.bytesRead %= bytesPerScanEntry
	return q.scan.advance(ctx, entries)
}

// readBlocks reads a part that consists of pending blocks.
func (q *logQuery) readBlocks(
	ctx context.Context, db querier, part logPart, visit func(seq int64, data []byte) error,
) error {
	found := 0
	visitRow := func(row scanner) error {
		var (
			seq  int64
			data sql.RawBytes
		)
		if err := row.Scan(&seq, &data); err != nil {
			return err
		}
		found++
		return visit(seq, data)
	}
	err := each(ctx, db, visitRow, `
		SELECT seq, block FROM click_blocks
		WHERE seq BETWEEN $1 AND $2 AND last_at >= $3 AND first_at < $4 AND clicks > 0`,
		part.firstSeq, part.lastSeq, q.selection.From, q.selection.To)
	if err == nil && found != part.blocks {
		return ErrLogChanged
	}
	return err
}
