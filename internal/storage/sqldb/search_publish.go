package sqldb

import (
	"context"
	"errors"
)

// searchPageBatch is how many pages one transaction writes or deletes. Creates wait for it on SQLite.
const searchPageBatch = 250

// errSegmentChanged means that another process has been maintaining the index at the same time.
var errSegmentChanged = errors.New("another server has changed the search index")

// publish stores a segment in short transactions, and then makes it live in one, in which it also calls alsoDo. A
// segment without links is not stored.
func (s *SearchStore) publish(ctx context.Context, segment builtSegment, alsoDo func(transaction) error) error {
	if len(segment.positions) == 0 {
		return s.transact(ctx, s.clicks, alsoDo)
	}
	newest := segment.positions[0]
	oldest := segment.positions[len(segment.positions)-1]
	id, err := scanValue[int64](s.clicks.QueryRowContext(ctx, `
		INSERT INTO search_segments (state, links, size, term_pages, filter_pages, newest_at, oldest_at)
		VALUES ('writing', $1, $2, $3, $4, $5, $6) RETURNING id`,
		len(segment.positions), segment.size, segment.index.TermPages, segment.index.FilterPages,
		newest.Rank, oldest.Rank))
	if err != nil {
		return err
	}
	for first := 0; first < segment.pageCount(); first += searchPageBatch {
		if err := s.writePages(ctx, id, segment, first); err != nil {
			return err
		}
	}
	return s.transact(ctx, s.clicks, func(tx transaction) error {
		if err := changeSegmentState(ctx, tx, id, "writing", "live"); err != nil {
			return err
		}
		return alsoDo(tx)
	})
}

func (g builtSegment) pageCount() int {
	return g.index.PageCount() + (len(g.positions)+positionsPerPage-1)/positionsPerPage
}

func (g builtSegment) encodePage(number int) ([]byte, error) {
	if number < g.index.PageCount() {
		return g.index.Encode(number)
	}
	positions := g.positions[(number-g.index.PageCount())*positionsPerPage:]
	return encodePositions(positions[:min(positionsPerPage, len(positions))]), nil
}

// writePages writes one batch of a segment's pages.
func (s *SearchStore) writePages(ctx context.Context, id int64, segment builtSegment, first int) error {
	var rows [][]any
	for number := first; number < min(first+searchPageBatch, segment.pageCount()); number++ {
		page, err := segment.encodePage(number)
		if err != nil {
			return err
		}
		rows = append(rows, []any{searchPageID(id, number), page})
	}
	return s.transact(ctx, s.clicks, func(tx transaction) error {
		// This locks the segment's row, and fails if DeleteUnused has claimed it.
		if err := changeSegmentState(ctx, tx, id, "writing", "writing"); err != nil {
			return err
		}
		_, err := tx.execEach(ctx, `INSERT INTO search_pages (id, data) VALUES ($1, $2)`, rows)
		return err
	})
}

func changeSegmentState(ctx context.Context, tx transaction, id int64, from, to string) error {
	changed, err := rowsAffected(ctx, tx,
		`UPDATE search_segments SET state = $1 WHERE id = $2 AND state = $3`, to, id, from)
	if err == nil && changed == 0 {
		return errSegmentChanged
	}
	return err
}

// DeleteUnused deletes the segments that have been replaced, and those that were left half written.
func (s *SearchStore) DeleteUnused(ctx context.Context) error {
	return wrap("delete segments of the search index", s.deleteUnused(ctx))
}

func (s *SearchStore) deleteUnused(ctx context.Context) error {
	ids, err := collect(ctx, s.clicks, scanValue[int64],
		`UPDATE search_segments SET state = 'retired' WHERE state <> 'live' RETURNING id`)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		defer s.eraser.request()
	}
	for _, id := range ids {
		for deleted := int64(searchPageBatch); deleted == searchPageBatch; {
			deleted, err = rowsAffected(ctx, s.clicks, `
				DELETE FROM search_pages WHERE id IN (
					SELECT id FROM search_pages WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3)`,
				searchPageID(id, 0), searchPageID(id+1, 0), searchPageBatch)
			if err != nil {
				return err
			}
		}
		if _, err := s.clicks.ExecContext(ctx, `DELETE FROM search_segments WHERE id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}
