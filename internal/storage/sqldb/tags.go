package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// TagStore lists and counts the tags of links.
type TagStore struct {
	*engine
}

// Tag is a tag and the number of links that have it.
type Tag struct {
	Name  string
	Links int64
}

// Names returns the names of the owners' tags that sort after the given one, in order. It seeks from one name to the
// next in the index, so its cost does not grow with the number of links.
func (s *TagStore) Names(ctx context.Context, owners auth.Owners, after string, limit int) ([]string, error) {
	names, err := tagNames(ctx, s.lists, owners, after, limit)
	return names, wrap("list tags", err)
}

func tagNames(ctx context.Context, q querier, owners auth.Owners, after string, limit int) ([]string, error) {
	if owners.None() {
		return nil, nil
	}
	args := []any{after, limit}
	nextName := `(SELECT g.tag FROM link_tags g WHERE g.tag > %s ORDER BY g.tag LIMIT 1)`
	if !owners.All() {
		// With "owner_id = $3", PostgreSQL sees that the index of everybody's tags has the same order, and may read
		// that one and filter it. The IN list keeps it on the index by owner.
		nextName = `(SELECT g.tag FROM link_tags g
			WHERE g.owner_id IN ($3, $3) AND g.tag > %s ORDER BY g.owner_id, g.tag LIMIT 1)`
		args = append(args, owners.OwnerID())
	}
	query := fmt.Sprintf(`
		WITH RECURSIVE names (tag, place) AS (
			SELECT %s, 1
			UNION ALL
			SELECT %s, place + 1 FROM names WHERE tag IS NOT NULL AND place < $2)
		SELECT tag FROM names WHERE tag IS NOT NULL ORDER BY place`,
		fmt.Sprintf(nextName, `$1`), fmt.Sprintf(nextName, `names.tag`))
	return collect(ctx, q, scanValue[string], query, args...)
}

// List returns the same tags as Names does, with their numbers of links. Counting those takes a scan.
func (s *TagStore) List(ctx context.Context, owners auth.Owners, after string, limit int) ([]Tag, error) {
	var tags []Tag
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) error {
		names, err := tagNames(ctx, sc.db, owners, after, limit)
		if err != nil {
			return err
		}
		for _, name := range names {
			links, err := sc.countEntries(ctx, tagIndex(owners, name))
			if err != nil {
				return err
			}
			tags = append(tags, Tag{Name: name, Links: int64(links)})
		}
		return nil
	})
	if errors.Is(err, ErrScanTooLong) {
		return nil, errs.WithCode(errs.CodeQueryTooBroad,
			errs.Unavailable("these tags have too many links to count in time; ask for fewer with limit"))
	}
	return tags, wrap("list tags", err)
}

func insertTags(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	var rows [][]any
	for _, l := range links {
		for _, tag := range l.Tags {
			rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID, l.Owner})
		}
	}
	const insert = `INSERT INTO link_tags (tag, created_at, link_id, owner_id) VALUES ($1, $2, $3, $4)`
	_, err := tx.execEach(ctx, insert, rows)
	return wrap("add tags", err)
}

func deleteTags(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	var rows [][]any
	for _, l := range links {
		for _, tag := range l.Tags {
			rows = append(rows, []any{tag, l.CreatedAt.UnixMilli(), l.ID})
		}
	}
	_, err := tx.execEach(ctx, `DELETE FROM link_tags WHERE tag = $1 AND created_at = $2 AND link_id = $3`, rows)
	return wrap("remove tags", err)
}

// LinkIDs returns the IDs of the owners' links that have any of some tags, in ascending order. It returns false if
// there are more than limit.
func (s *TagStore) LinkIDs(ctx context.Context, owners auth.Owners, tags []string, limit int) ([]int64, bool, error) {
	ids := []int64{}
	for _, tag := range tags {
		var w where
		w.addOwners(`owner_id`, owners)
		w.add(`tag = %s`, tag)
		query := `SELECT link_id FROM link_tags WHERE ` + w.String() + ` LIMIT ` + w.bind(limit+1)
		tagged, err := collect(ctx, s.reads, scanValue[int64], query, w.args...)
		if err != nil {
			return nil, false, wrap("list the links of a tag", err)
		}
		ids = append(ids, tagged...)
		slices.Sort(ids)
		ids = slices.Compact(ids)
		if len(ids) > limit {
			return nil, false, nil
		}
	}
	return ids, true, nil
}

// maxTagLookups is how many links one statement of EachOfLinks reads.
const maxTagLookups = 2000

// EachOfLinks calls visit with the tags of each of the given links that has some, belongs to the owners, and is not
// deleted.
func (s *TagStore) EachOfLinks(
	ctx context.Context, owners auth.Owners, ids []int64, visit func(linkID int64, tags []string),
) error {
	visitRow := func(row scanner) error {
		var (
			id, owner int64
			tags      string
		)
		if err := row.Scan(&id, &owner, &tags); err != nil {
			return err
		}
		if owners.Includes(owner) {
			visit(id, strings.Split(tags, tagSeparator))
		}
		return nil
	}
	query := `SELECT id, COALESCE(owner_id, 0), tags FROM links
		WHERE id ` + s.dialect.inIntegerArray + ` AND tags <> '' AND NOT deleted`
	for batch := range slices.Chunk(slices.Sorted(slices.Values(ids)), maxTagLookups) {
		read := func(db querier) error { return each(ctx, db, visitRow, query, jsonArray(batch)) }
		if err := s.readYieldingIfBusy(ctx, s.lists, read); err != nil {
			return wrap("read the tags of links", err)
		}
	}
	return nil
}
