package sqldb

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// The queries in this file read only the codes of links. Each reads a bounded part of an index, so its cost does not
// grow with the number of links.

// CodeEntry is a link, reduced to its code and what decides who finds it.
type CodeEntry struct {
	ID      int64
	Key     link.Key
	Code    string
	Kind    link.Kind
	Owner   int64
	Deleted bool
}

const codeEntryColumns = `l.id, l.domain_id, l.key, l.code, l.kind, COALESCE(l.owner_id, 0), l.deleted`

func scanCodeEntry(row scanner) (e CodeEntry, err error) {
	err = row.Scan(&e.ID, &e.Key.Domain, &e.Key.Code, &e.Code, &e.Kind, &e.Owner, &e.Deleted)
	return e, err
}

// CodesAt returns the links, deleted ones too, that have the given keys. The codes must be link.Storable.
func (s *LinkStore) CodesAt(ctx context.Context, keys []link.Key) ([]CodeEntry, error) {
	entries, err := collect(ctx, s.reads, scanCodeEntry,
		`SELECT `+codeEntryColumns+` FROM `+s.dialect.linksByKeys, encodeKeys(keys))
	return entries, wrap("read codes", err)
}

// CodesFrom returns up to limit links of a domain, deleted ones too, whose keys are the given one or follow it.
func (s *LinkStore) CodesFrom(ctx context.Context, key link.Key, limit int) ([]CodeEntry, error) {
	entries, err := collect(ctx, s.reads, scanCodeEntry, `
		SELECT `+codeEntryColumns+` FROM links l WHERE l.domain_id = $1 AND l.key >= $2
		ORDER BY l.domain_id, l.key LIMIT $3`, key.Domain, key.Code, limit)
	return entries, wrap("read codes", err)
}

// NewestCodes returns up to limit of the newest links of some owners, on any domain.
func (s *LinkStore) NewestCodes(ctx context.Context, owners auth.Owners, limit int) ([]CodeEntry, error) {
	where := `NOT l.deleted`
	args := []any{limit}
	if !owners.All() {
		where = `l.owner_id = $2`
		args = append(args, owners.OwnerID())
	}
	entries, err := collect(ctx, s.reads, scanCodeEntry, `
		SELECT `+codeEntryColumns+` FROM links l WHERE `+where+`
		ORDER BY l.created_at DESC, l.id DESC LIMIT $1`, args...)
	return entries, wrap("read codes", err)
}
