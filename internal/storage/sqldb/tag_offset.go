package sqldb

import (
	"context"
	"fmt"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
)

// TagFilter selects tags.
type TagFilter struct {
	Owners auth.Owners
	Search string // part of the name, with ASCII letters in any case; empty for all
}

// ListByOffset counts the tags that match a filter, and returns those on one page. It may read every tag of every link
// of the owners, so it runs as a scan, for offsetScanTimeout at most.
func (s *TagStore) ListByOffset(
	ctx context.Context, f TagFilter, request paging.OffsetRequest,
) (result paging.OffsetPage[Tag], err error) {
	err = s.runOffsetScan(ctx, func(ctx context.Context, sc *scan) (err error) {
		result.Total, err = sc.countTags(ctx, f)
		if err != nil {
			return err
		}
		result.Items, err = sc.tagsAtOffset(ctx, f, request)
		return err
	})
	return result, wrap("list tags", err)
}

func (sc *scan) countTags(ctx context.Context, f TagFilter) (int64, error) {
	w := sc.whereTags(f)
	query := fmt.Sprintf(`SELECT COUNT(*) FROM (SELECT 1 FROM link_tags g WHERE %s GROUP BY g.tag) AS tags`, w)
	return scanValue[int64](sc.db.QueryRowContext(ctx, query, w.args...))
}

func (sc *scan) tagsAtOffset(ctx context.Context, f TagFilter, request paging.OffsetRequest) ([]Tag, error) {
	from := `link_tags g`
	sortKey := `g.tag`
	switch request.By {
	case paging.ByLinks:
		sortKey = `COUNT(*)`
	case paging.ByClicks:
		from += ` LEFT JOIN link_totals t ON t.link_id = g.link_id`
		sortKey = `COALESCE(SUM(t.clicks), 0)`
	case paging.ByPeople:
		from += ` LEFT JOIN link_totals t ON t.link_id = g.link_id`
		sortKey = `COALESCE(SUM(t.clicks - t.bots), 0)`
	}
	w := sc.whereTags(f)
	limit := w.bind(request.Limit)
	offset := w.bind(request.Offset)
	query := fmt.Sprintf(`SELECT g.tag, COUNT(*) FROM %s WHERE %s GROUP BY g.tag ORDER BY %s LIMIT %s OFFSET %s`,
		from, w, orderBy(request, sortKey, `g.tag`), limit, offset)
	return collect(ctx, sc.db, scanTag, query, w.args...)
}

func scanTag(row scanner) (tag Tag, err error) {
	err = row.Scan(&tag.Name, &tag.Links)
	return tag, err
}

// Totals are the clicks on a set of links.
type Totals struct {
	Clicks int64
	Bots   int64 // the part of Clicks that programs made
}

// Totals returns, for each of the tags, the clicks on the owners' links that have it. It runs as a scan, like
// ListByOffset.
func (s *TagStore) Totals(ctx context.Context, owners auth.Owners, tags []string) (map[string]Totals, error) {
	totals := map[string]Totals{}
	if len(tags) == 0 {
		return totals, nil
	}
	readRow := func(row scanner) error {
		var (
			tag string
			sum Totals
		)
		err := row.Scan(&tag, &sum.Clicks, &sum.Bots)
		totals[tag] = sum
		return err
	}
	err := s.runOffsetScan(ctx, func(ctx context.Context, sc *scan) error {
		w := sc.whereTags(TagFilter{Owners: owners})
		w.add(`g.tag IN (` + strings.Join(bindEach(w, tags), `, `) + `)`)
		query := fmt.Sprintf(`
			SELECT g.tag, CAST(SUM(t.clicks) AS BIGINT), CAST(SUM(t.bots) AS BIGINT)
			FROM link_tags g JOIN link_totals t ON t.link_id = g.link_id WHERE %s GROUP BY g.tag`, w)
		return each(ctx, sc.db, readRow, query, w.args...)
	})
	return totals, wrap("read the totals of tags", err)
}

// whereTags returns the conditions of a filter on link_tags, whose alias is g.
func (sc *scan) whereTags(f TagFilter) *where {
	w := &where{}
	w.addOwners(`g.owner_id`, f.Owners)
	if f.Search != "" {
		w.add(like(`g.tag`, sc.dialect.likeNoCase, w.bind(likePattern(f.Search))))
	}
	return w
}
