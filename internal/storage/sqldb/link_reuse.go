package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"atajo/internal/core/link"
)

// maxTwinCandidates is how many links to one target Draft.Accepts is shown.
const maxTwinCandidates = 1000

// reuseHash returns the value of a link's reuse_hash column.
func reuseHash(l *link.Link) any {
	if l.Owner == 0 || l.Deleted {
		return nil
	}
	return targetHash(l.Owner, l.Domain, l.URL, l.Plain())
}

// targetHash is stored, and so must never change. Plain links have a hash of
// their own, so that Draft.Reuse finds no other.
func targetHash(owner, domain int64, url string, plain bool) int64 {
	text := strconv.FormatInt(owner, 10) + " " + strconv.FormatInt(domain, 10) + " " + url
	if !plain {
		text = "with options " + text
	}
	return int64(xxhash.Sum64String(text))
}

// findTwin returns the oldest link that can stand in for a draft, or nil. The
// twin of an alias must have that alias.
func findTwin(ctx context.Context, tx *changeTx, d *LinkInsert) (*link.Link, error) {
	l := d.Link
	if l.Kind == link.Alias {
		return findAliasTwin(ctx, tx, d)
	}
	var w where
	w.add(`l.owner_id = %s AND l.domain_id = %s AND l.url = %s`, l.Owner, l.Domain, l.URL)
	plain, order, limit := targetHash(l.Owner, l.Domain, l.URL, true), `l.created_at, l.id`, 1
	if d.Accepts == nil {
		w.add(`l.reuse_hash = %s`, plain)
	} else {
		w.add(`l.reuse_hash IN (%s, %s)`, plain, targetHash(l.Owner, l.Domain, l.URL, false))
		order, limit = `l.created_at DESC, l.id DESC`, maxTwinCandidates
	}
	// Left to itself, SQLite would go through all links of the owner.
	candidates, err := collect(ctx, tx, scanLink, fmt.Sprintf(
		`SELECT %s FROM (SELECT * FROM links l %s WHERE %s ORDER BY %s LIMIT %d) l %s ORDER BY l.created_at, l.id`,
		linkColumns, tx.dialect.byReuseHash, &w, order, limit, linkJoins), w.args...)
	if at := slices.IndexFunc(candidates, d.accepts); at >= 0 && err == nil {
		return candidates[at], nil
	}
	return nil, err
}

func findAliasTwin(ctx context.Context, tx *changeTx, d *LinkInsert) (*link.Link, error) {
	l, err := findLink(ctx, tx, d.Link.Domain, d.Link.Code)
	if errors.Is(err, link.ErrNotFound) {
		return nil, nil
	}
	if err != nil || l.Owner != d.Link.Owner || l.URL != d.Link.URL || !d.accepts(l) {
		return nil, err
	}
	return l, nil
}

func (d *LinkInsert) accepts(l *link.Link) bool {
	if d.Accepts == nil {
		return l.Plain()
	}
	return d.Accepts(l)
}

// hashLinksWithOptions is a migration. Format 1 gave a reuse_hash to plain links only.
func hashLinksWithOptions(ctx context.Context, tx *sql.Tx) error {
	const pageSize = 5000
	for after := int64(0); ; {
		updates, err := collect(ctx, tx, func(row scanner) ([]any, error) {
			var (
				owner, domain int64
				key, url      string
			)
			err := row.Scan(&after, &owner, &domain, &key, &url)
			return []any{targetHash(owner, domain, url, false), domain, key}, err
		}, `SELECT id, owner_id, domain_id, key, url FROM links
			WHERE id > $1 AND reuse_hash IS NULL AND owner_id + 0 IS NOT NULL ORDER BY id LIMIT $2`, after, pageSize)
		if err != nil {
			return err
		}
		for _, args := range updates {
			_, err := tx.ExecContext(ctx,
				`UPDATE links SET reuse_hash = $1 WHERE domain_id = $2 AND key = $3 AND reuse_hash IS NULL`, args...)
			if err != nil {
				return err
			}
		}
		if len(updates) < pageSize {
			return nil
		}
	}
}
