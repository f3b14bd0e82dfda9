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

func insertTags(ctx context.Context, q querier, l *link.Link) error {
	for _, tag := range l.Tags {
		if _, err := q.ExecContext(ctx,
			`INSERT INTO link_tags (tag, created_at, link_id, owner_id) VALUES ($1, $2, $3, $4)`,
			tag, l.CreatedAt.UnixMilli(), l.ID, l.Owner); err != nil {
			return step("add tag", err)
		}
	}
	return nil
}

func deleteTags(ctx context.Context, q querier, l *link.Link) error {
	for _, tag := range l.Tags {
		if _, err := q.ExecContext(ctx,
			`DELETE FROM link_tags WHERE tag = $1 AND created_at = $2 AND link_id = $3`,
			tag, l.CreatedAt.UnixMilli(), l.ID); err != nil {
			return step("remove tag", err)
		}
	}
	return nil
}
