package store

import (
	"context"
	"database/sql"
	"slices"

	"atajo/internal/link"
)

// Draft is a link to create.
type Draft struct {
	Link *link.Link
	// Admin lets an alias replace any deleted link, and not only its owner's.
	Admin bool

	// CreateLinks sets one of these two.
	Taken  bool
	Stored link.Stamped
}

// CreateLinks durably stores each draft whose code is free, in order. Calls
// that overlap share a commit, and so share a failure.
func (s *Store) CreateLinks(ctx context.Context, drafts []*Draft) error {
	return step("create links", s.creates.join(ctx, drafts, s.insertDrafts))
}

func (s *Store) insertDrafts(ctx context.Context, drafts []*Draft) error {
	insert := func(tx *changeTx) error {
		if err := clearWay(ctx, tx, drafts); err != nil {
			return err
		}
		stored, err := insertRows(ctx, tx, slices.DeleteFunc(slices.Clone(drafts), func(d *Draft) bool { return d.Taken }))
		if err != nil {
			return err
		}
		// Read before the commit, so that any edit gets a higher number.
		head, err := tx.publish(ctx)
		for _, d := range stored {
			d.Stored = link.Stamped{Route: new(d.Link.Route), Stamp: head.Head, Epoch: head.Epoch}
		}
		return err
	}
	// Generated codes tell the feed nothing, so nodes need not take turns for them.
	if slices.ContainsFunc(drafts, func(d *Draft) bool { return d.Link.Kind != link.Generated }) {
		return s.change(ctx, insert)
	}
	return s.transact(ctx, s.writes, func(tx transaction) error { return insert(&changeTx{transaction: tx}) })
}

// occupant is what a new link needs to know of the row at a key.
type occupant struct {
	kind        link.Kind
	deleted     bool
	formerOwner sql.NullInt64
}

func (o occupant) yieldsTo(d *Draft) bool {
	return o.deleted && (d.Admin || (o.formerOwner.Valid && o.formerOwner.Int64 == d.Link.Owner))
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
func clearWay(ctx context.Context, tx *changeTx, drafts []*Draft) error {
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

// insertRows leaves it to the unique key to decide who gets a code, and returns
// the drafts that got theirs.
func insertRows(ctx context.Context, tx *changeTx, drafts []*Draft) (stored []*Draft, err error) {
	rows := make([][]any, len(drafts))
	for i, d := range drafts {
		l := d.Link
		rows[i] = []any{
			l.ID, l.Domain, l.Key().Code, l.Code, int64(l.Kind), nullID(l.Owner), l.CreatedAt.UnixMilli(),
			nullTime(l.ExpiresAt), l.Disabled, l.Title, joinTags(l), searchWords(l), l.URL,
		}
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO links (id, domain_id, key, code, kind, owner_id, created_at, expires_at, disabled, title, tags, words, url)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT DO NOTHING`, rows)
	if err != nil {
		return nil, err
	}

	var links []*link.Link
	for i, d := range drafts {
		if d.Taken = inserted[i] == 0; d.Taken {
			continue
		}
		stored, links = append(stored, d), append(links, d.Link)
		if d.Link.Kind == link.Alias { // its "not found" may be cached
			tx.touch(d.Link.Key())
		}
	}
	return stored, insertTags(ctx, tx, links...)
}
