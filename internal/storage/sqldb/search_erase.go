package sqldb

// This file takes the hashes of deleted links out of the search index, since they could give their text away.
//
// Building a segment again is too costly to do after each deletion. So the link is erased from the segment in place,
// which rewrites only the pages that list it, and the Bloom filter once. The segment is also stale, and gets a working
// filter back when it is rebuilt.

import (
	"bytes"
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"atajo/internal/lib/background"
)

// noteDeletions records which segments may hold the deleted links among some, which are newest first. built is the
// segment that was made of them, and so has all but the deleted ones.
func (s *SearchStore) noteDeletions(ctx context.Context, queued []queuedLink, built builtSegment) error {
	var deleted []Position
	for _, l := range queued {
		_, exists := slices.BinarySearchFunc(built.positions, l.Position, descending.compare)
		if l.isEdit && !exists {
			deleted = append(deleted, l.Position)
		}
	}
	if len(deleted) == 0 {
		return nil
	}
	segments, err := readSearchSegments(ctx, s.reads)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, segment := range segments {
		if spanned := segment.spanned(deleted); len(spanned) > 0 {
			rows = append(rows, []any{segment.id, encodePositions(spanned)})
		}
	}
	return s.execInBatches(ctx, `INSERT INTO search_deletions (segment_id, positions) VALUES ($1, $2)`, rows)
}

// HasDeletions reports whether EraseDeleted has work.
func (s *SearchStore) HasDeletions(ctx context.Context) (bool, error) {
	exists, err := scanValue[bool](s.reads.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM search_deletions)`))
	return exists, wrap("read the search index", err)
}

// EraseDeleted erases the deleted links from the segment that has waited longest. It returns false if none has any.
func (s *SearchStore) EraseDeleted(ctx context.Context) (found bool, err error) {
	found, err = s.eraseDeleted(ctx)
	return found, wrap("erase deleted links from the search index", err)
}

func (s *SearchStore) eraseDeleted(ctx context.Context) (found bool, err error) {
	var (
		segmentID, lastID int64
		deleted           []Position
	)
	err = each(ctx, s.reads, func(row scanner) error {
		var encoded []byte
		err := row.Scan(&lastID, &segmentID, &encoded)
		for position := range slices.Chunk(encoded, positionSize) {
			deleted = append(deleted, decodePosition(position))
		}
		return err
	}, `SELECT id, segment_id, positions FROM search_deletions
		WHERE segment_id = (SELECT segment_id FROM search_deletions ORDER BY id LIMIT 1) ORDER BY id`)
	if err != nil || len(deleted) == 0 {
		return false, err
	}

	// A segment that has been replaced meanwhile needs nothing, because its successor was built without the links.
	segments, err := collect(ctx, s.reads, scanSearchSegment,
		`SELECT `+searchSegmentColumns+` FROM search_segments WHERE id = $1 AND state = 'live'`, segmentID)
	if err != nil {
		return false, err
	}
	if len(segments) > 0 {
		if err := s.eraseFrom(ctx, segments[0], deleted); err != nil {
			return false, err
		}
	}
	_, err = s.clicks.ExecContext(ctx,
		`DELETE FROM search_deletions WHERE segment_id = $1 AND id <= $2`, segmentID, lastID)
	return true, err
}

// eraseFrom erases from a segment those of some links that it holds.
func (s *SearchStore) eraseFrom(ctx context.Context, segment searchSegment, deleted []Position) error {
	held, err := newPositionReader(s.reads, &s.dialect, segment).readAll(ctx)
	if err != nil {
		return err
	}
	documents := roaring.New()
	for _, position := range deleted {
		if document, isHeld := slices.BinarySearchFunc(held, position, descending.compare); isHeld {
			documents.AddInt(document)
		}
	}
	if documents.IsEmpty() {
		return nil
	}

	defer s.eraser.request()
	for first := 0; first < segment.PageCount(); first += searchPageBatch {
		var changed [][]any
		err := background.Run(background.KeepUp, func() (err error) {
			changed, err = s.erasePages(ctx, segment, first, documents)
			return err
		})
		if err != nil {
			return err
		}
		if err := s.execInBatches(ctx, `UPDATE search_pages SET data = $1 WHERE id = $2`, changed); err != nil {
			return err
		}
	}
	return nil
}

// erasePages reads one batch of a segment's pages, and returns the new data and the ID of each that must change.
func (s *SearchStore) erasePages(
	ctx context.Context, segment searchSegment, first int, documents *roaring.Bitmap,
) (changed [][]any, err error) {
	var ids []int64
	for number := first; number < min(first+searchPageBatch, segment.PageCount()); number++ {
		ids = append(ids, searchPageID(segment.id, number))
	}
	pages, err := readSearchPages(ctx, s.reads, &s.dialect, ids)
	if err != nil {
		return nil, err
	}
	for i, page := range pages {
		erased, err := segment.Erase(first+i, page, documents)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(erased, page) {
			changed = append(changed, []any{erased, ids[i]})
		}
	}
	return changed, nil
}

// execInBatches runs a statement for each set of arguments, in short transactions.
func (s *SearchStore) execInBatches(ctx context.Context, statement string, argSets [][]any) error {
	for batch := range slices.Chunk(argSets, searchPageBatch) {
		err := s.transact(ctx, s.clicks, func(tx transaction) error {
			_, err := tx.execEach(ctx, statement, batch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
