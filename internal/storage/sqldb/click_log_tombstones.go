package sqldb

import (
	"context"

	"atajo/internal/core/click"
)

// A tombstone erases the clicks of one link that were recorded before it. It gets its number from the same sequence as
// blocks, so it applies to each block and segment with a lower number. Queries skip those clicks at once. Compaction
// leaves them out of new segments, PurgeSegment removes them from older ones, and PurgeFeed from the blocks. The
// tombstone is deleted after that.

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
	bounds := allChunks()
	if selection != nil {
		bounds = boundsOf(selection)
	}
	return readTombstones(ctx, s.lists, `link_id BETWEEN $1 AND $2`, bounds.minLink, bounds.maxLink)
}

func readTombstones(ctx context.Context, q querier, condition string, args ...any) (Tombstones, error) {
	tombstones := Tombstones{}
	add := func(row scanner) error {
		var linkID, seq int64
		err := row.Scan(&linkID, &seq)
		tombstones[linkID] = max(tombstones[linkID], seq)
		return err
	}
	err := each(ctx, q, add, `SELECT link_id, seq FROM click_tombstones WHERE `+condition, args...)
	return tombstones, wrap("read the click log's tombstones", err)
}

// DeleteTombstones deletes some tombstones up to a number, and reports whether there may be more. It keeps those that
// still apply to a stored block or segment.
func (s *ClickLogStore) DeleteTombstones(ctx context.Context, lastSeq int64) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM click_tombstones WHERE (link_id, seq) IN (
			SELECT link_id, seq FROM click_tombstones WHERE seq <= $1
				AND seq <= (SELECT purged_seq FROM click_log)
				AND seq <= COALESCE((SELECT MIN(seq) FROM click_segments), $1)
			LIMIT $2)`, lastSeq, maxPruneRows)
	if deleted > 0 {
		s.eraser.request()
	}
	return deleted == maxPruneRows, wrap("delete the click log's tombstones", err)
}
