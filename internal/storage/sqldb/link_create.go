package sqldb

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/link"
)

// LinkInsert is a link to create.
type LinkInsert struct {
	Link *link.Link
	// ReplaceAnyDeleted lets an alias replace any deleted link, and not only its owner's.
	ReplaceAnyDeleted bool
	// Reuse asks for the owner's plain link to the same target, if there is one.
	Reuse bool
	// Accepts, if it is set, asks for any link of the owner's to the same target that it accepts.
	Accepts func(*link.Link) bool

	// CreateLinks sets one of these.
	Stored        link.VersionedRoute
	Taken         bool
	Reused        *link.Link // stands in for Link, which is not stored
	DomainDeleted bool       // the link's domain has been deleted
}

func (d *LinkInsert) wantsTwin() bool {
	return d.Link.Owner != 0 && (d.Accepts != nil || d.Reuse && d.Link.Plain())
}

// Create durably stores each draft whose code is free, in order. Calls
// that overlap share a commit, and so share a failure.
func (s *LinkStore) Create(ctx context.Context, drafts []*LinkInsert) error {
	return wrap("create links", s.creates.submit(ctx, drafts, s.insertDrafts))
}

func (s *LinkStore) insertDrafts(ctx context.Context, drafts []*LinkInsert) error {
	insert := func(tx *changeTx) error {
		stored, err := insertInOrder(ctx, tx, drafts)
		if err != nil {
			return err
		}
		if len(stored) > 0 && len(tx.keys) == 0 && s.markers.Take("", 1, time.Now()) == 0 {
			if err := tx.tryMarker(ctx); err != nil {
				return err
			}
		}
		// Read before the commit, so that any edit gets a higher number.
		version, err := tx.publish(ctx)
		for _, d := range stored {
			d.Stored = link.VersionedRoute{Route: new(d.Link.Route), Version: version}
		}
		return err
	}
	// Usual creates depend on no other row, so nodes need not take turns for them.
	if slices.ContainsFunc(drafts, func(d *LinkInsert) bool {
		return d.Link.Kind != link.Generated || d.wantsTwin() || d.Link.Domain != link.DefaultDomain
	}) {
		return s.change(ctx, insert)
	}
	return s.transact(ctx, s.writes, func(tx transaction) error { return insert(&changeTx{transaction: tx}) })
}

// insertInOrder inserts many drafts at once, but all that come before one with
// a wish for a twin first, since they may be its twin.
func insertInOrder(ctx context.Context, tx *changeTx, drafts []*LinkInsert) (stored []*LinkInsert, err error) {
	var run []*LinkInsert
	flush := func() error {
		if err := clearWay(ctx, tx, run); err != nil {
			return err
		}
		inserted, err := insertRows(ctx, tx, slices.DeleteFunc(run, func(d *LinkInsert) bool { return d.Taken }))
		stored, run = append(stored, inserted...), nil
		return err
	}
	domains := map[int64]bool{link.DefaultDomain: true}
	for _, d := range drafts {
		if !domains[d.Link.Domain] {
			if domains[d.Link.Domain], err = scanValue[bool](tx.QueryRowContext(ctx,
				`SELECT EXISTS (SELECT 1 FROM domains WHERE id = $1 AND NOT retired)`, d.Link.Domain)); err != nil {
				return nil, err
			}
		}
		if d.wantsTwin() {
			if err := flush(); err != nil {
				return nil, err
			}
			if d.Reused, err = findTwin(ctx, tx, d); err != nil {
				return nil, err
			}
		}
		if d.DomainDeleted = !domains[d.Link.Domain]; !d.DomainDeleted && d.Reused == nil {
			run = append(run, d)
		}
	}
	err = flush()
	return stored, err
}

// insertRows leaves it to the unique key to decide who gets a code, and returns
// the drafts that got theirs.
func insertRows(ctx context.Context, tx *changeTx, drafts []*LinkInsert) (stored []*LinkInsert, err error) {
	rows := make([][]any, len(drafts))
	for i, d := range drafts {
		l := d.Link
		rows[i] = append(editableValues(l), l.ID, l.Domain, l.Key().Code, l.Code, int64(l.Kind), nullID(l.Owner), l.CreatedAt.UnixMilli())
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO links (`+editableColumns+`, id, domain_id, key, code, kind, owner_id, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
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
		if d.Link.Opts().MaxClicks > 0 {
			if err := setLimit(ctx, tx, d.Link); err != nil {
				return nil, err
			}
		}
	}
	return stored, insertTags(ctx, tx, links...)
}
