package sqldb

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// TagStore lists and counts the tags of links.
type TagStore struct {
	*engine
}

// Tag is a tag and the number of links that bear it.
type Tag struct {
	Name  string
	Links int64
}

// Names returns a user's tags that sort after the given name, in order. It
// jumps from one name to the next, so its cost does not grow with the links.
func (s *TagStore) Names(ctx context.Context, owner int64, after string, limit int) ([]string, error) {
	names, err := tagNames(ctx, s.lists, owner, after, limit)
	return names, wrap("list tags", err)
}

func tagNames(ctx context.Context, q querier, owner int64, after string, limit int) ([]string, error) {
	// With a plain = the order would also be that of everybody's tags, which PostgreSQL may then sift.
	const next = `(SELECT g.tag FROM link_tags g WHERE g.owner_id IN ($1, $1) AND g.tag > %s ORDER BY g.owner_id, g.tag LIMIT 1)`
	return collect(ctx, q, scanValue[string], fmt.Sprintf(`
		WITH RECURSIVE names (tag, place) AS (
			SELECT `+next+`, 1
			UNION ALL
			SELECT `+next+`, place + 1 FROM names WHERE tag IS NOT NULL AND place < $3)
		SELECT tag FROM names WHERE tag IS NOT NULL ORDER BY place`, `$2`, `names.tag`), owner, after, limit)
}

// List is TagNames with counts, which take a scan.
func (s *TagStore) List(ctx context.Context, owner int64, after string, limit int) (tags []Tag, err error) {
	err = s.scanning(ctx, func(ctx context.Context, sc *scan) error {
		names, err := tagNames(ctx, sc.db, owner, after, limit)
		if err != nil {
			return err
		}
		for _, name := range names {
			links, err := sc.count(ctx, tagIndex(owner, name))
			if err != nil {
				return err
			}
			tags = append(tags, Tag{Name: name, Links: int64(links)})
		}
		return nil
	})
	if errors.Is(err, ErrScanTooLong) {
		return nil, errs.Unavailable("these tags have too many links to count in time; ask for fewer with limit")
	}
	return tags, wrap("list tags", err)
}

func (sc *scan) count(ctx context.Context, ix index) (entries int, err error) {
	err = sc.walk(ctx, ix, nil, func(st stretch) (bool, error) {
		if st.last != nil {
			entries += sc.stride()
			return false, nil
		}
		w := st.where(sc.dialect)
		rest, err := scanValue[int](sc.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+ix.table+` WHERE `+w.String(), w.args...))
		if err != nil {
			return true, err
		}
		entries += rest
		return true, sc.advance(ctx, rest)
	})
	return entries, err
}

func insertTags(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	var rows [][]any
	for _, l := range links {
		for _, tag := range l.Tags {
			rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID, l.Owner})
		}
	}
	_, err := tx.execEach(ctx, `INSERT INTO link_tags (tag, created_at, link_id, owner_id) VALUES ($1, $2, $3, $4)`, rows)
	return wrap("add tags", err)
}

func deleteTags(ctx context.Context, tx *changeTx, l *link.Link) error {
	var rows [][]any
	for _, tag := range l.Tags {
		rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID})
	}
	_, err := tx.execEach(ctx, `DELETE FROM link_tags WHERE tag = $1 AND created_at = $2 AND link_id = $3`, rows)
	return wrap("remove tags", err)
}
