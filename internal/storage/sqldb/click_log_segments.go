package sqldb

import (
	"context"
	"database/sql"
	"iter"

	"atajo/internal/core/click"
)

// A segment is written in many short transactions, because on SQLite every other write waits for each. It is
// "building" until Apply makes it "live". Queries read only live segments. One that Apply has removed is "deleting",
// and CollectGarbage then deletes it in short transactions too.

// These bound one transaction that writes or deletes blocks.
const (
	maxTransactionBytes = 1 << 20
	maxDeletedChunks    = 24
)

// Segment describes a sorted part of the click log.
type Segment struct {
	ID int64
	// Seq is at least the number of each block that the segment was made from. It holds no click that a tombstone with
	// a lower number has erased.
	Seq           int64
	Span          click.Span
	Clicks, Bytes int64
}

// Segments returns the live segments, in the order in which they were written.
func (s *ClickLogStore) Segments(ctx context.Context) ([]Segment, error) {
	scanSegment := func(row scanner) (Segment, error) {
		var g Segment
		err := row.Scan(&g.ID, &g.Seq, &g.Span.First, &g.Span.Last, &g.Clicks, &g.Bytes)
		return g, err
	}
	segments, err := collect(ctx, s.reads, scanSegment,
		`SELECT id, seq, first_at, last_at, clicks, bytes FROM click_segments WHERE state = 'live' ORDER BY id`)
	return segments, wrap("list the click log's segments", err)
}

// ReadSegment returns the blocks of a live segment. It returns ErrLogChanged if the segment is not live any more.
func (s *ClickLogStore) ReadSegment(ctx context.Context, segment Segment) ([]*click.Block, error) {
	var blocks []*click.Block
	keep := func(_ int64, data []byte) error {
		block, err := click.DecodeBlock(append([]byte(nil), data...))
		blocks = append(blocks, block)
		return err
	}
	err := readChunks(ctx, s.reads, segment.ID, allChunks(), keep)
	return blocks, wrap("read a segment of the click log", err)
}

// readChunks calls visit with the chunks of a live segment that overlap some bounds. The bytes are valid only during
// the call. It returns ErrLogChanged, without calling visit, if the segment is not live any more.
func readChunks(
	ctx context.Context, q querier, segmentID int64, bounds chunkBounds, visit func(position int64, data []byte) error,
) error {
	isLive := false
	visitRow := func(row scanner) error {
		isLive = true
		var (
			position sql.NullInt64
			data     sql.RawBytes
		)
		if err := row.Scan(&position, &data); err != nil || !position.Valid {
			return err
		}
		return visit(position.Int64, data)
	}
	err := each(ctx, q, visitRow, `
		SELECT c.position, c.block FROM click_segments g LEFT JOIN click_chunks c ON c.segment_id = $1
			AND c.max_owner >= $2 AND c.min_owner <= $3 AND c.max_link >= $4 AND c.min_link <= $5
		WHERE g.id = $1 AND g.state = 'live'`,
		segmentID, bounds.minOwner, bounds.maxOwner, bounds.minLink, bounds.maxLink)
	if err == nil && !isLive {
		return ErrLogChanged
	}
	return err
}

// WriteSegment stores at least one chunk as a new segment with the given Seq, which Apply must then make live.
func (s *ClickLogStore) WriteSegment(ctx context.Context, seq int64, chunks iter.Seq[click.Chunk]) (Segment, error) {
	w := segmentWriter{engine: s.engine, segment: Segment{Seq: seq}}
	for chunk := range chunks {
		w.add(chunk)
		if w.queuedBytes < maxTransactionBytes {
			continue
		}
		if err := w.flush(ctx); err != nil {
			return Segment{}, err
		}
	}
	err := w.flush(ctx)
	return w.segment, err
}

// segmentWriter holds the state of one call of WriteSegment.
type segmentWriter struct {
	*engine
	segment      Segment // Its ID is 0 until the first flush.
	queued       []click.Chunk
	queuedBytes  int
	nextPosition int64
}

func (w *segmentWriter) add(chunk click.Chunk) {
	if w.segment.Clicks == 0 {
		w.segment.Span = chunk.Span
	}
	w.segment.Span = w.segment.Span.Union(chunk.Span)
	w.segment.Clicks += int64(chunk.Clicks)
	w.segment.Bytes += int64(len(chunk.Data)) + rowOverheadBytes
	w.queued = append(w.queued, chunk)
	w.queuedBytes += len(chunk.Data)
}

const insertChunk = `
	INSERT INTO click_chunks (segment_id, position, min_owner, max_owner, min_link, max_link, block)
	VALUES ($1, $2, $3, $4, $5, $6, $7)`

// chunkArgs returns the arguments of insertChunk.
func chunkArgs(segmentID, position int64, c click.Chunk) []any {
	return []any{segmentID, position, c.MinOwner, c.MaxOwner, c.MinLink, c.MaxLink, c.Data}
}

// flush stores the queued chunks.
func (w *segmentWriter) flush(ctx context.Context) error {
	if len(w.queued) == 0 {
		return nil
	}
	err := w.transact(ctx, w.clicks, func(tx transaction) error {
		if w.segment.ID == 0 {
			if err := w.insertSegment(ctx, tx); err != nil {
				return err
			}
		}
		argSets := make([][]any, len(w.queued))
		for i, c := range w.queued {
			argSets[i] = chunkArgs(w.segment.ID, w.nextPosition, c)
			w.nextPosition++
		}
		_, err := tx.execEach(ctx, insertChunk, argSets)
		return err
	})
	if isForeignKeyViolation(err) {
		return ErrLogChanged // Another process has taken the segment for abandoned.
	}
	w.queued = nil
	w.queuedBytes = 0
	return wrap("write a segment of the click log", err)
}

// insertSegment gives the segment an ID that none has had, and its row.
func (w *segmentWriter) insertSegment(ctx context.Context, tx transaction) (err error) {
	w.segment.ID, err = reserveSeqs(ctx, tx, 1, tx.dialect.unlimitedLockWait)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO click_segments (id, seq, first_at, last_at, clicks, bytes, state)
		VALUES ($1, $2, 0, 0, 0, 0, 'building')`, w.segment.ID, w.segment.Seq)
	return err
}

// CollectGarbage deletes some chunks of segments that are not live, and reports whether there may be more. It takes
// every segment that is being built for an abandoned one, so only the process that writes segments may call it.
func (s *ClickLogStore) CollectGarbage(ctx context.Context) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		more, err = deleteDeadChunks(ctx, tx)
		return err
	})
	return more, wrap("delete garbage from the click log", err)
}

// deleteDeadChunks deletes some chunks of segments that are not live, and reports whether there may be more. With the
// last chunks it deletes the segments.
func deleteDeadChunks(ctx context.Context, tx transaction) (bool, error) {
	_, err := tx.ExecContext(ctx, `UPDATE click_segments SET state = 'deleting' WHERE state = 'building'`)
	if err != nil {
		return false, err
	}
	deleted, err := rowsAffected(ctx, tx, `
		DELETE FROM click_chunks WHERE (segment_id, position) IN (
			SELECT segment_id, position FROM click_chunks
			WHERE segment_id IN (SELECT id FROM click_segments WHERE state = 'deleting') LIMIT $1)`, maxDeletedChunks)
	if err != nil || deleted == maxDeletedChunks {
		return true, err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM click_segments WHERE state = 'deleting'`)
	return false, err
}
