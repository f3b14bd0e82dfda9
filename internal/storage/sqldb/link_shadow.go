package sqldb

import (
	"context"
	"database/sql"
	"slices"

	"atajo/internal/core/link"
)

// occupant is what a new link needs to know of the row at a key.
type occupant struct {
	kind        link.Kind
	deleted     bool
	formerOwner sql.NullInt64
}

func (o occupant) yieldsTo(d *LinkInsert) bool {
	return o.deleted && (d.ReplaceAnyDeleted || (o.formerOwner.Valid && o.formerOwner.Int64 == d.Link.Owner))
}

// rivals returns the keys whose rows could stand in the way of a link, without
// the unique key telling so.
func rivals(l *link.Link) []link.Key {
	folded := link.Key{Domain: l.Domain, Code: link.Fold(l.Code)}
	if l.Kind == link.Alias && l.Code != folded.Code {
		return []link.Key{folded, {Domain: l.Domain, Code: l.Code}}
	}
	return []link.Key{folded}
}

// clearWay marks as taken each draft that would shadow a link, or be shadowed:
// an alias that is spelled like another code, and another code that folds to an
// alias. It removes the deleted links that aliases may replace.
func clearWay(ctx context.Context, tx *changeTx, drafts []*LinkInsert) error {
	var keys []link.Key
	for _, d := range drafts {
		keys = append(keys, rivals(d.Link)...)
	}
	occupants := map[link.Key]occupant{}
	if err := tx.queryEach(ctx, `SELECT kind, deleted, former_owner_id FROM links WHERE domain_id = $1 AND key = $2`,
		keyArgs(keys), func(i int, row scanner) error {
			var o occupant
			err := row.Scan(&o.kind, &o.deleted, &o.formerOwner)
			occupants[keys[i]] = o
			return err
		}); err != nil {
		return err
	}

	var replaced []link.Key
	for _, d := range drafts {
		inWay := slices.DeleteFunc(rivals(d.Link), func(key link.Key) bool {
			o, occupied := occupants[key]
			return !occupied || (d.Link.Kind != link.Alias && o.kind != link.Alias)
		})
		d.Taken = slices.ContainsFunc(inWay, func(key link.Key) bool {
			return d.Link.Kind != link.Alias || !occupants[key].yieldsTo(d)
		})
		if d.Taken {
			continue
		}
		for _, key := range inWay {
			delete(occupants, key)
			tx.touch(key)
		}
		replaced = append(replaced, inWay...)
		occupants[d.Link.Key()] = occupant{kind: d.Link.Kind}
	}
	_, err := tx.execEach(ctx, `DELETE FROM links WHERE domain_id = $1 AND key = $2`, keyArgs(replaced))
	return err
}

func keyArgs(keys []link.Key) [][]any {
	args := make([][]any, len(keys))
	for i, key := range keys {
		args[i] = []any{key.Domain, key.Code}
	}
	return args
}
