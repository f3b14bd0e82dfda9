package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"atajo/internal/core/link"
)

const (
	exportPageSize = 500
	// exportPatience is for one page, which may lie behind many links of another kind.
	exportPatience = 5 * time.Minute
)

// selectKept reads deleted links too, with the user who may use their code again.
const selectKept = `SELECT ` + linkColumns + `, l.import_mark, f.id, f.name
	FROM links l ` + linkJoins + ` LEFT JOIN users f ON f.id = l.former_owner_id`

// scanKept reads selectKept. A deleted link gets its former owner as its owner.
func scanKept(row scanner) (l *link.Link, mark int64, err error) {
	var (
		importMark, formerID sql.NullInt64
		formerName           sql.NullString
	)
	if l, err = scanLink(longerRow{row, []any{&importMark, &formerID, &formerName}}); err == nil && l.Deleted {
		l.Owner, l.OwnerName = formerID.Int64, formerName.String
	}
	return l, importMark.Int64, err
}

// longerRow has more columns than its reader knows of.
type longerRow struct {
	scanner
	more []any
}

func (r longerRow) Scan(dest ...any) error { return r.scanner.Scan(append(dest, r.more...)...) }

// Each visits the links of one owner, or with 0 all links and all deleted
// ones. It reads page by page, so a slow visitor holds no connection, and a link
// that is created meanwhile may be missed.
//
// Live links come oldest first, and aliases last. An alias may be added beside
// a code that folds to it, but not the other way round, so only this order is
// sure to import again.
func (s *LinkStore) Each(ctx context.Context, owner int64, visit func(*link.Link) error) error {
	for _, aliases := range []bool{false, true} {
		if err := s.eachLinkOf(ctx, exportGroup{owner: owner, aliases: aliases}, visit); err != nil {
			return err
		}
		if owner != 0 {
			continue
		}
		if err := s.eachLinkOf(ctx, exportGroup{aliases: aliases, deleted: true}, visit); err != nil {
			return err
		}
	}
	return nil
}

// exportGroup selects links that one index can give in order.
type exportGroup struct {
	owner            int64 // 0 for all
	aliases, deleted bool
}

func (s *LinkStore) eachLinkOf(ctx context.Context, group exportGroup, visit func(*link.Link) error) error {
	var last *link.Link
	for {
		page, err := s.exportPage(ctx, group, last)
		if err != nil {
			return wrap("read links", err)
		}
		for _, last = range page {
			if err := visit(last); err != nil {
				return err
			}
		}
		if len(page) < exportPageSize {
			return nil
		}
	}
}

// exportPage returns the links that follow last, which is nil for the first page.
func (s *LinkStore) exportPage(ctx context.Context, group exportGroup, last *link.Link) ([]*link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, exportPatience)
	defer cancel()
	var w where
	if group.aliases {
		w.add(`l.kind = %s`, int64(link.Alias))
	} else {
		w.add(`l.kind <> %s`, int64(link.Alias))
	}
	order := `l.created_at, l.id`
	switch {
	case group.deleted:
		order = `l.id`
		w.add(`l.deleted`)
	case group.owner != 0: // a deleted link has no owner
		w.add(`l.owner_id = %s`, group.owner)
	default:
		w.add(`NOT l.deleted`)
	}
	if last != nil && group.deleted {
		w.add(`l.id > %s`, last.ID)
	} else if last != nil {
		w.bound(&s.dialect, `l.created_at`, `l.id`, `>`, &Position{Rank: last.CreatedAt.UnixMilli(), ID: last.ID})
	}
	return collect(ctx, s.reads, func(row scanner) (*link.Link, error) {
		l, _, err := scanKept(row)
		return l, err
	}, fmt.Sprintf(`%s WHERE %s ORDER BY %s LIMIT %d`, selectKept, &w, order, exportPageSize), w.args...)
}
