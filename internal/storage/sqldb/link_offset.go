package sqldb

import (
	"context"
	"fmt"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

// maxOffsetPageBytes has room for 500 links with the longest target, or for paging.MaxLimit of half that.
const maxOffsetPageBytes = 4 * paging.MaxBytes

// ListByOffset counts the links that match a filter, and returns those on one page. It may read all of them, so it runs
// as a scan, for offsetScanTimeout at most. A link that has rules or a split gets one empty rule in their place.
//
// A numbered page cannot end early, so one that exceeds maxOffsetPageBytes is an error.
func (s *LinkStore) ListByOffset(
	ctx context.Context, f LinkFilter, request paging.OffsetRequest,
) (result paging.OffsetPage[*link.Link], err error) {
	err = s.runOffsetScan(ctx, func(ctx context.Context, sc *scan) (err error) {
		f, err = sc.withCandidates(ctx, f)
		if err != nil {
			return err
		}
		result.Total, err = sc.countLinks(ctx, f)
		if err != nil || request.Limit == 0 || int64(request.Offset) >= result.Total {
			return err
		}
		result.Items, err = sc.linksAtOffset(ctx, f, request)
		return err
	})
	return result, wrap("list links", err)
}

// SumClicks returns the sum of the click totals of the links that match a filter. It runs as a scan, like ListByOffset.
func (s *LinkStore) SumClicks(ctx context.Context, f LinkFilter) (sum int64, err error) {
	err = s.runOffsetScan(ctx, func(ctx context.Context, sc *scan) (err error) {
		_, from, w := sc.selectAll(f)
		query := fmt.Sprintf(`
			SELECT CAST(COALESCE(SUM(t.clicks), 0) AS BIGINT)
			FROM %s JOIN link_totals t ON t.link_id = l.id WHERE %s`, from, w)
		sum, err = scanValue[int64](sc.db.QueryRowContext(ctx, query, w.args...))
		return err
	})
	return sum, wrap("sum clicks", err)
}

// selectAll returns the FROM and WHERE clauses for all links that match a filter, and the index that they read.
func (sc *scan) selectAll(f LinkFilter) (index indexRange, from string, w *where) {
	index, remaining := indexFor(f)
	if f.candidates != nil {
		index = index.narrowedTo(sc.dialect, f.candidates)
	}
	w = index.conditions.clone()
	from = index.table + index.joinLinks(sc.dialect, w)
	w.addFilter(sc.dialect, remaining)
	return index, from, w
}

func (sc *scan) countLinks(ctx context.Context, f LinkFilter) (int64, error) {
	index, from, w := sc.selectAll(f)
	if _, remaining := indexFor(f); remaining.selectsAll() {
		// Each entry of the index counts, so its link need not be read.
		from = index.table
		w = index.conditions.clone()
	}
	query := fmt.Sprintf(`SELECT COUNT(*) FROM %s WHERE %s`, from, w)
	return scanValue[int64](sc.db.QueryRowContext(ctx, query, w.args...))
}

func (sc *scan) linksAtOffset(ctx context.Context, f LinkFilter, request paging.OffsetRequest) ([]*link.Link, error) {
	ids, w, err := sc.idsAtOffset(ctx, f, request)
	if err != nil {
		return nil, err
	}
	query := fmt.Sprintf(`SELECT %s FROM links l %s WHERE l.id IN (%s) ORDER BY %s`,
		sizedLinkColumns(), linkJoins, ids, orderBy(request, linkSortKey(request.By), `l.id`))
	found, err := collect(ctx, sc.db, scanSizedLink, query, w.args...)
	if err != nil {
		return nil, err
	}
	return sc.wholeOffsetPage(ctx, found)
}

// idsAtOffset returns a subquery or a list with the IDs of a page's links, and a where with its arguments.
func (sc *scan) idsAtOffset(ctx context.Context, f LinkFilter, request paging.OffsetRequest) (string, *where, error) {
	top, err := sc.mostClickedAtOffset(ctx, f, request)
	if err != nil || len(top) > 0 {
		w := &where{}
		return strings.Join(bindEach(w, top), `, `), w, err
	}

	index, from, w := sc.selectAll(f)
	idOrder := orderBy(request, linkSortKey(request.By), `l.id`)
	switch request.By {
	case paging.ByAge:
		idOrder = orderBy(request, index.rank, index.id)
	case paging.ByClicks, paging.ByPeople:
		from += ` LEFT JOIN link_totals t ON t.link_id = l.id`
	}

	// The subquery sorts and skips the links before the page as IDs, which is cheaper than as whole rows.
	limit := w.bind(request.Limit)
	offset := w.bind(request.Offset)
	ids := fmt.Sprintf(`SELECT l.id FROM %s WHERE %s ORDER BY %s LIMIT %s OFFSET %s`, from, w, idOrder, limit, offset)
	return ids, w, nil
}

// mostClickedAtOffset returns the IDs of a page near the top of the order by clicks, if the zones can fill it.
// Otherwise it returns none.
func (sc *scan) mostClickedAtOffset(ctx context.Context, f LinkFilter, request paging.OffsetRequest) ([]int64, error) {
	if request.By != paging.ByClicks || !request.Descending || request.Offset > paging.MaxLimit {
		return nil, nil
	}
	q := LinkQuery{LinkFilter: f, ByClicks: true, Limit: request.Offset + request.Limit}
	links, isComplete, err := sc.clickedByZones(ctx, q)
	if err != nil || !isComplete || len(links) < q.Limit {
		return nil, err
	}
	var ids []int64
	for _, l := range links[request.Offset:] {
		ids = append(ids, l.ID)
	}
	return ids, nil
}

// wholeOffsetPage returns the links with their text, except for that of rules and splits.
func (sc *scan) wholeOffsetPage(ctx context.Context, found []sizedLink) ([]*link.Link, error) {
	var links []*link.Link
	bytes := 0
	err := eachWhole(ctx, sc.db, sc.dialect, found, func(l *link.Link) error {
		if l.Opts().HasRulesOrSplit() {
			l.Options.Rules = []link.Rule{{}}
			l.Options.Split = nil
		}
		bytes += l.Size()
		if bytes > maxOffsetPageBytes {
			return errs.Invalid("", "the links on this page take more than %d MiB; ask for at most %d on a page",
				maxOffsetPageBytes>>20, len(links))
		}
		links = append(links, l)
		return nil
	})
	return links, err
}

// linkSortKey returns the expression that links are sorted by.
func linkSortKey(by paging.SortKey) string {
	switch by {
	case paging.ByName:
		return `l.key`
	case paging.ByURL:
		return `l.url`
	case paging.ByTitle:
		// The words column begins with the title in folded case, and so sorts alike on both engines.
		return `CASE l.title WHEN '' THEN '' ELSE l.words END`
	case paging.ByClicks:
		return `COALESCE(t.clicks, 0)`
	case paging.ByPeople:
		return `COALESCE(t.clicks - t.bots, 0)`
	case paging.ByRandom:
		return `RANDOM()`
	default:
		return `l.created_at`
	}
}

// orderBy returns the ORDER BY list for a page.
func orderBy(request paging.OffsetRequest, key, tieBreaker string) string {
	if request.Descending {
		return key + ` DESC, ` + tieBreaker + ` DESC`
	}
	return key + `, ` + tieBreaker
}
