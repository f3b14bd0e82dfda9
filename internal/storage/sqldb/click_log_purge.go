package sqldb

import (
	"context"
	"math"
	"math/rand/v2"

	"atajo/internal/core/click"
)

// chunkEdit replaces a chunk of a segment by any number of others.
type chunkEdit struct {
	position      int64
	clicks, bytes int // of the chunk that is replaced
	replacements  []click.Chunk
}

// PurgeSegment removes the erased clicks from a live segment, puts those of moved links under their present owners, and
// raises its Seq to that of the corrections.
func (s *ClickLogStore) PurgeSegment(ctx context.Context, segment Segment, corrections Corrections) error {
	edits, err := s.planPurge(ctx, segment, corrections)
	if err != nil {
		return wrap("read a segment of the click log", err)
	}
	for {
		part := edits[:min(len(edits), maxDeletedChunks)]
		edits = edits[len(part):]
		newSeq := segment.Seq
		if len(edits) == 0 {
			newSeq = max(newSeq, corrections.LastSeq)
		}
		err := s.transact(ctx, s.clicks, func(tx transaction) error {
			if err := editChunks(ctx, tx, segment, part, newSeq); err != nil {
				return err
			}
			return requireBuiltIn(ctx, tx)
		})
		if err != nil || len(edits) == 0 {
			return wrap("purge a segment of the click log", err)
		}
	}
}

func (s *ClickLogStore) planPurge(ctx context.Context, segment Segment, c Corrections) ([]chunkEdit, error) {
	bounds := chunkBounds{minOwner: math.MaxInt64, minLink: math.MaxInt64}
	isErased := c.Tombstones.ErasedFrom(segment.Seq)
	for linkID := range c.Tombstones {
		if isErased(linkID) {
			bounds.includeLink(linkID)
			bounds.includeOwner(0)
			bounds.includeOwner(math.MaxInt64)
		}
	}
	for _, move := range c.Moves {
		bounds.includeLink(move.Link)
		bounds.includeOwner(move.From)
	}

	var edits []chunkEdit
	err := readChunks(ctx, s.reads, segment.ID, bounds, func(position int64, data []byte) error {
		block, err := click.DecodeBlock(data)
		if err != nil || !block.HasLink(isErased) && !block.HasFormerOwner(c.Moves) {
			return err
		}
		edits = append(edits, chunkEdit{
			position:     position,
			clicks:       block.Len(),
			bytes:        len(data),
			replacements: block.Corrected(isErased, c.Moves),
		})
		return nil
	})
	return edits, err
}

// editChunks applies edits to a segment, and gives it a new Seq. It deletes the segment if no chunk is left.
func editChunks(ctx context.Context, tx transaction, segment Segment, edits []chunkEdit, newSeq int64) error {
	var (
		removedClicks, removedBytes int
		inserts                     [][]any
	)
	for _, edit := range edits {
		removedClicks += edit.clicks
		removedBytes += edit.bytes + rowOverheadBytes
		for _, chunk := range edit.replacements {
			removedClicks -= chunk.Clicks
			removedBytes -= len(chunk.Data) + rowOverheadBytes
			// No position is used twice, so a process that has planned the same edit finds its chunk gone.
			inserts = append(inserts, chunkArgs(segment.ID, rand.Int64(), chunk))
		}
	}
	err := updateOneRow(ctx, tx, `
		UPDATE click_segments SET seq = $3, clicks = clicks - $4, bytes = bytes - $5
		WHERE id = $1 AND seq = $2 AND state = 'live'`, segment.ID, segment.Seq, newSeq, removedClicks, removedBytes)
	if err != nil {
		return err
	}
	for _, edit := range edits {
		err := updateOneRow(ctx, tx,
			`DELETE FROM click_chunks WHERE segment_id = $1 AND position = $2`, segment.ID, edit.position)
		if err != nil {
			return err
		}
	}
	if _, err := tx.execEach(ctx, insertChunk, inserts); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx,
		`DELETE FROM click_segments WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM click_chunks WHERE segment_id = $1)`,
		segment.ID)
	return err
}
