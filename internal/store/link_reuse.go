package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"atajo/internal/link"
)

// reuseHash is stored, and so must never change. It is nil for a link that can
// neither stand in for another nor be replaced by one.
func reuseHash(l *link.Link) any {
	if l.Owner == 0 || !l.Plain() {
		return nil
	}
	return int64(xxhash.Sum64String(strconv.FormatInt(l.Owner, 10) + " " + strconv.FormatInt(l.Domain, 10) + " " + l.URL))
}

// findTwin returns the oldest link that can stand in for l, or nil. The twin of
// an alias must have that alias.
func findTwin(ctx context.Context, tx *changeTx, l *link.Link) (*link.Link, error) {
	var w where
	w.add(`l.reuse_hash = %s AND l.owner_id = %s AND l.domain_id = %s AND l.url = %s`, reuseHash(l), l.Owner, l.Domain, l.URL)
	if l.Kind == link.Alias {
		w.add(`l.key = %s`, l.Key().Code)
	}
	// Left to itself, SQLite would go through all links of the owner.
	twin, err := scanLink(tx.QueryRowContext(ctx, `SELECT `+linkColumns+` FROM links l `+tx.dialect.byReuseHash+` `+linkJoins+
		` WHERE `+w.String()+` ORDER BY l.created_at, l.id LIMIT 1`, w.args...))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return twin, err
}
