package sqldb

import (
	"context"
	"math"

	"atajo/internal/core/click"
)

// A tombstone erases the clicks of one link that were recorded before it. It gets its number from the same sequence as
// blocks, so it applies to each block and segment with a lower number. Queries skip those clicks at once. Compaction
// leaves them out of new segments, and PurgeSegment removes them from older ones. The tombstone is deleted after that.

// Tombstones holds the number of the last tombstone of each link that has one.
type Tombstones map[int64]int64

// ErasedFrom returns a function that reports whether a link's clicks are erased from the block or the segment that has
// the given number.
func (t Tombstones) ErasedFrom(seq int64) func(linkID int64) bool {
	return func(linkID int64) bool { return t[linkID] > seq }
}

// LastSeq returns the highest number of a tombstone, or 0 if there are none.
func (t Tombstones) LastSeq() int64 {
	var last int64
	for _, seq := range t {
		last = max(last, seq)
	}
	return last
}

// addTombstones erases all clicks of some links from the log. lockWait is as for reserveSeqs.
func addTombstones(ctx context.Context, tx transaction, linkIDs []int64, lockWait string) error {
	if len(linkIDs) == 0 {
		return nil
	}
	seq, err := reserveSeqs(ctx, tx, 1, lockWait)
	if err != nil {
		return err
	}
	argSets := make([][]any, len(linkIDs))
	for i, id := range linkIDs {
		argSets[i] = []any{id, seq}
	}
	_, err = tx.execEach(ctx,
		`INSERT INTO click_tombstones (link_id, seq) VALUES ($1, $2) ON CONFLICT DO NOTHING`, argSets)
	return err
}

// Tombstones returns the tombstones that may apply to a selection. Nil stands for all clicks.
func (s *ClickLogStore) Tombstones(ctx context.Context, selection *click.Selection) (Tombstones, error) {
	tombstones := Tombstones{}
	add := func(row scanner) error {
		var linkID, seq int64
		err := row.Scan(&linkID, &seq)
		tombstones[linkID] = max(tombstones[linkID], seq)
		return err
	}
	bounds := allChunks()
	if selection != nil {
		bounds = boundsOf(selection)
	}
	err := each(ctx, s.lists, add, `SELECT link_id, seq FROM click_tombstones WHERE link_id BETWEEN $1 AND $2`,
		bounds.minLink, bounds.maxLink)
	return tombstones, wrap("read the click log's tombstones", err)
}

// chunkEdit replaces the block of a chunk, or deletes the chunk if there is no data.
type chunkEdit struct {
	position                    int64
	data                        []byte
	removedClicks, removedBytes int
}

// PurgeSegment removes the erased clicks from a live segment, and raises its Seq to that of the last tombstone. The
// tombstones must be all that the log had when they were read.
func (s *ClickLogStore) PurgeSegment(ctx context.Context, segment Segment, tombstones Tombstones) error {
	edits, err := s.planPurge(ctx, segment, tombstones)
	if err != nil {
		return wrap("read a segment of the click log", err)
	}
	for {
		part := edits[:min(len(edits), maxDeletedChunks)]
		edits = edits[len(part):]
		newSeq := segment.Seq
		if len(edits) == 0 {
			newSeq = max(newSeq, tombstones.LastSeq())
		}
		err := s.transact(ctx, s.clicks, func(tx transaction) error {
			return editChunks(ctx, tx, segment, part, newSeq)
		})
		if err != nil || len(edits) == 0 {
			return wrap("erase clicks from the click log", err)
		}
	}
}

func (s *ClickLogStore) planPurge(ctx context.Context, segment Segment, tombstones Tombstones) ([]chunkEdit, error) {
	bounds := chunkBounds{maxOwner: math.MaxInt64, minLink: math.MaxInt64}
	isErased := tombstones.ErasedFrom(segment.Seq)
	for linkID := range tombstones {
		if isErased(linkID) {
			bounds.minLink = min(bounds.minLink, linkID)
			bounds.maxLink = max(bounds.maxLink, linkID)
		}
	}

	var edits []chunkEdit
	err := readChunks(ctx, s.reads, segment.ID, bounds, func(position int64, data []byte) error {
		block, err := click.DecodeBlock(data)
		if err != nil || !block.HasLink(isErased) {
			return err
		}
		rest := block.Without(isErased)
		edit := chunkEdit{
			position:      position,
			data:          rest.Data,
			removedClicks: block.Len() - rest.Clicks,
			removedBytes:  len(data) - len(rest.Data),
		}
		if rest.Clicks == 0 {
			edit.removedBytes += rowOverheadBytes
		}
		edits = append(edits, edit)
		return nil
	})
	return edits, err
}

// editChunks applies edits to a segment, and gives it a new Seq. It deletes the segment if no chunk is left.
func editChunks(ctx context.Context, tx transaction, segment Segment, edits []chunkEdit, newSeq int64) error {
	var (
		clicks, bytes    int
		updates, deletes [][]any
	)
	for _, edit := range edits {
		clicks += edit.removedClicks
		bytes += edit.removedBytes
		if edit.data == nil {
			deletes = append(deletes, []any{segment.ID, edit.position})
		} else {
			updates = append(updates, []any{segment.ID, edit.position, edit.data})
		}
	}
	err := updateOneRow(ctx, tx, `
		UPDATE click_segments SET seq = $3, clicks = clicks - $4, bytes = bytes - $5
		WHERE id = $1 AND seq = $2 AND state = 'live'`, segment.ID, segment.Seq, newSeq, clicks, bytes)
	if err != nil {
		return err
	}
	const ofChunk = ` WHERE segment_id = $1 AND position = $2`
	if _, err := tx.execEach(ctx, `UPDATE click_chunks SET block = $3`+ofChunk, updates); err != nil {
		return err
	}
	if _, err := tx.execEach(ctx, `DELETE FROM click_chunks`+ofChunk, deletes); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx,
		`DELETE FROM click_segments WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM click_chunks WHERE segment_id = $1)`,
		segment.ID)
	return err
}

// DeleteTombstones deletes some tombstones up to a number, and reports whether there may be more. It keeps those that
// still apply to a stored block or segment.
func (s *ClickLogStore) DeleteTombstones(ctx context.Context, lastSeq int64) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM click_tombstones WHERE (link_id, seq) IN (
			SELECT link_id, seq FROM click_tombstones WHERE seq <= $1
				AND seq <= COALESCE((SELECT MIN(seq) FROM click_blocks), $1)
				AND seq <= COALESCE((SELECT MIN(seq) FROM click_segments), $1)
			LIMIT $2)`, lastSeq, maxPruneRows)
	if deleted > 0 {
		s.eraser.request()
	}
	return deleted == maxPruneRows, wrap("delete the click log's tombstones", err)
}
