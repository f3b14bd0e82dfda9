package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

const (
	exportPageSize = 500
	// exportPageTimeout is long because the links of one page may lie beyond many links of another kind.
	exportPageTimeout = 5 * time.Minute
)

// selectWithDeleted returns a query for sized links, including deleted ones, with their import hash and their former
// owner.
func selectWithDeleted() string {
	return `SELECT ` + sizedLinkColumns() + `, l.import_mark, f.id, f.name
		FROM links l ` + linkJoins + ` LEFT JOIN users f ON f.id = ` + reservedFor
}

// scanWithDeleted reads a row of selectWithDeleted. The owner of a deleted link is set to its
// former owner, who may use its code again.
func scanWithDeleted(row scanner) (l sizedLink, rowHash int64, err error) {
	var (
		hash            sql.NullInt64
		formerOwnerID   sql.NullInt64
		formerOwnerName sql.NullString
	)
	l, err = scanSizedLink(longerRow{row, []any{&hash, &formerOwnerID, &formerOwnerName}})
	if err != nil {
		return sizedLink{}, 0, err
	}
	if l.Deleted {
		l.Owner = formerOwnerID.Int64
		l.OwnerName = formerOwnerName.String
	}
	return l, hash.Int64, nil
}

// longerRow is a row with extra columns at its end, for a scan function that knows only the first ones.
type longerRow struct {
	scanner
	extra []any // receive the extra columns
}

func (r longerRow) Scan(dest ...any) error { return r.scanner.Scan(append(dest, r.extra...)...) }

// Each visits the links of the given owners. For all owners it visits the deleted links too. It reads page by page,
// so it holds no connection while visit runs, and it may miss a link that is created meanwhile.
//
// Live links come oldest first, and aliases come after all other kinds. An alias may be added beside a code that
// differs from it only in case, but not the other way round, so only this order is sure to import again.
func (s *LinkStore) Each(ctx context.Context, owners auth.Owners, visit func(*link.Link) error) error {
	groups := []exportGroup{
		{owners: owners},
		{owners: owners, deleted: true},
		{owners: owners, aliases: true},
		{owners: owners, aliases: true, deleted: true},
	}
	for _, group := range groups {
		if group.deleted && !owners.All() {
			continue
		}
		if err := s.eachInGroup(ctx, group, visit); err != nil {
			return err
		}
	}
	return nil
}

// EachMatching is Each for the live links that a filter selects. It goes through them as List does.
func (s *LinkStore) EachMatching(ctx context.Context, filter LinkFilter, visit func(*link.Link) error) error {
	for _, isAlias := range []bool{false, true} {
		filter.isAlias = &isAlias
		q := LinkQuery{LinkFilter: filter, Reverse: true, Limit: exportPageSize}
		for more := true; more; {
			page, err := s.List(ctx, q)
			isTruncated := errors.Is(err, paging.ErrTruncated)
			if err != nil && !isTruncated {
				return err
			}
			for _, l := range page {
				if err := visit(l); err != nil {
					return err
				}
				q.After = q.PositionOf(l)
			}
			more = isTruncated || len(page) == exportPageSize
		}
	}
	return nil
}

// exportGroup selects links that one index can return in order.
type exportGroup struct {
	owners  auth.Owners
	aliases bool // only aliases; otherwise all other kinds
	deleted bool // only deleted links; otherwise only live ones
}

func (s *LinkStore) eachInGroup(ctx context.Context, group exportGroup, visit func(*link.Link) error) error {
	var last *link.Link
	for {
		page, err := s.exportPage(ctx, group, last)
		if err != nil {
			return wrap("read links", err)
		}
		if err := eachWhole(ctx, s.reads, &s.dialect, page, visit); err != nil {
			return err
		}
		if len(page) < exportPageSize {
			return nil
		}
		last = page[len(page)-1].Link
	}
}

// exportPage returns the links that follow last, which is nil for the first page.
func (s *LinkStore) exportPage(ctx context.Context, group exportGroup, last *link.Link) ([]sizedLink, error) {
	ctx, cancel := context.WithTimeout(ctx, exportPageTimeout)
	defer cancel()

	w := &where{}
	order := `l.id`
	if group.deleted {
		w.add(`l.deleted`)
		if last != nil {
			w.add(`l.id > %s`, last.ID)
		}
	} else {
		index, _ := indexFor(LinkFilter{Owners: group.owners})
		w = index.conditions.clone()
		order = index.rank + `, ` + index.id
		if last != nil {
			w.addPosition(&s.dialect, index.rank, index.id, `>`, LinkQuery{}.PositionOf(last))
		}
	}
	if group.aliases {
		w.add(`l.kind = %s`, int64(link.Alias))
	} else {
		w.add(`l.kind <> %s`, int64(link.Alias))
	}

	scanRow := func(row scanner) (sizedLink, error) {
		l, _, err := scanWithDeleted(row)
		return l, err
	}
	query := fmt.Sprintf(`%s WHERE %s ORDER BY %s LIMIT %d`, selectWithDeleted(), w, order, exportPageSize)
	return collect(ctx, s.reads, scanRow, query, w.args...)
}
