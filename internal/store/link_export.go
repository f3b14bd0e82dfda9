package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"atajo/internal/link"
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

// EachLink visits the links of one owner, or with 0 all links and all deleted
// ones. It reads page by page, so a slow visitor holds no connection, and a link
// that is created meanwhile may be missed.
//
// Aliases come last. An alias may be added beside a code that folds to it, but
// not the other way round, so only this order is sure to import again.
func (s *Store) EachLink(ctx context.Context, owner int64, visit func(*link.Link) error) error {
	for _, kinds := range []string{`l.kind <> %s`, `l.kind = %s`} {
		for last, full := (*link.Link)(nil), true; full; {
			page, err := s.exportPage(ctx, kinds, owner, last)
			if err != nil {
				return step("read links", err)
			}
			for _, last = range page {
				if err := visit(last); err != nil {
					return err
				}
			}
			full = len(page) == exportPageSize
		}
	}
	return nil
}

func (s *Store) exportPage(ctx context.Context, kinds string, owner int64, last *link.Link) ([]*link.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, exportPatience)
	defer cancel()
	var w where
	w.add(kinds, int64(link.Alias))
	order := continueAfter(&w, owner, last)
	return collect(ctx, s.reads, func(row scanner) (*link.Link, error) {
		l, _, err := scanKept(row)
		return l, err
	}, fmt.Sprintf(`%s WHERE %s ORDER BY %s LIMIT %d`, selectKept, &w, order, exportPageSize), w.args...)
}

// continueAfter selects the links behind last, which may be nil, and returns an
// order that an index has.
func continueAfter(w *where, owner int64, last *link.Link) (order string) {
	if owner == 0 {
		if last != nil {
			w.add(`l.id > %s`, last.ID)
		}
		return `l.id`
	}
	w.add(`l.owner_id = %s`, owner)
	if last != nil {
		w.add(`(l.created_at, l.id) > (%s, %s)`, last.CreatedAt.UnixMilli(), last.ID)
	}
	return `l.created_at, l.id`
}
