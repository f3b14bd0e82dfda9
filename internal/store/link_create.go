package store

import (
	"context"
	"database/sql"
	"errors"

	"atajo/internal/link"
)

// Draft is a link to create.
type Draft struct {
	Link *link.Link
	// Admin lets an alias replace any deleted link, and not only its owner's.
	Admin bool

	// Taken is set by CreateLinks if the code was not free.
	Taken bool
}

// CreateLinks durably stores each draft whose code is free, in order. Calls
// that overlap share a commit, and so share a failure.
func (s *Store) CreateLinks(ctx context.Context, drafts []*Draft) error {
	return step("create links", s.creates.join(ctx, drafts, s.insertDrafts))
}

func (s *Store) insertDrafts(ctx context.Context, drafts []*Draft) error {
	return s.change(ctx, func(tx *changeTx) error {
		for _, d := range drafts {
			insert := insertExact
			if d.Link.Kind == link.Alias {
				insert = insertAlias
			}
			stored, err := insert(ctx, tx, d)
			if err != nil {
				return err
			}
			d.Taken = !stored
		}
		return nil
	})
}

// insertExact stores a link that matches in its own case only, unless it would
// take visits from an alias.
func insertExact(ctx context.Context, tx *changeTx, d *Draft) (bool, error) {
	l := d.Link
	shadows, err := scanValue[bool](tx.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM links WHERE domain_id = $1 AND key = $2 AND kind = $3)`,
		l.Domain, link.Fold(l.Code), link.Alias))
	if err != nil || shadows {
		return false, err
	}
	return insertRow(ctx, tx, l)
}

// insertAlias stores an alias, unless its key is in use or another code is
// spelled like it. Deleted links that the draft may replace give way.
func insertAlias(ctx context.Context, tx *changeTx, d *Draft) (bool, error) {
	const (
		atKey       = `FROM links WHERE domain_id = $1 AND key = $2`
		replaceable = `deleted AND ($3 OR COALESCE(former_owner_id, -1) = $4)`
	)
	l, key := d.Link, d.Link.Key()
	remove := func(code string) error {
		_, err := tx.ExecContext(ctx, `DELETE `+atKey+` AND `+replaceable, l.Domain, code, d.Admin, l.Owner)
		return err
	}

	var twin bool // a deleted link whose key is the alias's spelling
	if l.Code != key.Code {
		err := tx.QueryRowContext(ctx, `SELECT `+replaceable+` `+atKey, l.Domain, l.Code, d.Admin, l.Owner).Scan(&twin)
		if !twin && !errors.Is(err, sql.ErrNoRows) {
			return false, err
		}
	}
	if err := remove(key.Code); err != nil {
		return false, err
	}
	if stored, err := insertRow(ctx, tx, l); !stored {
		return false, err
	}
	tx.touch(key)
	if twin {
		tx.touch(link.Key{Domain: l.Domain, Code: l.Code})
		return true, remove(l.Code)
	}
	return true, nil
}

// insertRow leaves it to the unique key to decide who gets a code.
func insertRow(ctx context.Context, q querier, l *link.Link) (bool, error) {
	n, err := affected(ctx, q, `
		INSERT INTO links (id, domain_id, key, code, kind, owner_id, created_at, expires_at, disabled, title, tags, words, url)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT DO NOTHING`,
		l.ID, l.Domain, l.Key().Code, l.Code, int64(l.Kind), nullID(l.Owner), l.CreatedAt.UnixMilli(),
		nullTime(l.ExpiresAt), l.Disabled, l.Title, joinTags(l), searchWords(l), l.URL)
	if n == 0 {
		return false, err
	}
	return true, insertTags(ctx, q, l)
}
