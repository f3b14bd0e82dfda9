package store

import (
	"context"

	"atajo/internal/link"
)

// Tag is a tag and the number of links that bear it.
type Tag struct {
	Name  string
	Links int64
}

// Tags returns a user's tags that sort after the given name, in order.
func (s *Store) Tags(ctx context.Context, owner int64, after string, limit int) ([]Tag, error) {
	tags, err := collect(ctx, s.reads, func(row scanner) (t Tag, err error) {
		err = row.Scan(&t.Name, &t.Links)
		return t, err
	}, `SELECT tag, COUNT(*) FROM link_tags WHERE owner_id = $1 AND tag > $2 GROUP BY tag ORDER BY tag LIMIT $3`,
		owner, after, limit)
	return tags, step("list tags", err)
}

func insertTags(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	var rows [][]any
	for _, l := range links {
		for _, tag := range l.Tags {
			rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID, l.Owner})
		}
	}
	_, err := tx.execEach(ctx, `INSERT INTO link_tags (tag, created_at, link_id, owner_id) VALUES ($1, $2, $3, $4)`, rows)
	return step("add tags", err)
}

func deleteTags(ctx context.Context, tx *changeTx, l *link.Link) error {
	var rows [][]any
	for _, tag := range l.Tags {
		rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID})
	}
	_, err := tx.execEach(ctx, `DELETE FROM link_tags WHERE tag = $1 AND created_at = $2 AND link_id = $3`, rows)
	return step("remove tags", err)
}
