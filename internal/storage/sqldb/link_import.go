package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/pace"
)

// LinkImport is a link that an import brings. The Owner of a deleted one is the
// user for whom its code stays reserved.
type LinkImport struct {
	Link *link.Link
	// RowHash stands for the row of a file that gave the link no code, or is 0. It
	// is stored, so that a later run can tell that the row is done.
	RowHash int64
	// CheckOnly asks only whether the link has a Rival.
	CheckOnly bool

	// ImportLinks sets at most one of these. With none, the link is stored.
	SameRow  *link.Link // has the same Mark
	Conflict *link.Link // has the code, or an alias that would be shadowed
	Raced    bool       // a link that was created meanwhile has the code

	// Revived says that the link took the place of one that its owner had deleted.
	// If that was an alias in another case, the link has become an alias.
	Revived bool
}

// Import durably stores each arrival whose code is free, in order and in
// one transaction. Other changes wait for that, so pass about a thousand at most.
//
// One marker in the change feed stands for all new codes, since a million would
// push out every real change.
func (s *LinkStore) Import(ctx context.Context, arrivals []*LinkImport) error {
	known := newSurvey(arrivals)
	if s.dryRunOf != nil {
		if err := known.read(ctx, s.dryRunOf.reads, &s.dryRunOf.dialect); err != nil {
			return wrap("import links", err)
		}
	}
	return wrap("import links", s.change(ctx, func(tx *changeTx) error {
		tx.pacer = pace.New()
		if err := requireDomains(ctx, tx, arrivals); err != nil {
			return err
		}
		if err := known.read(ctx, tx, tx.dialect); err != nil {
			return err
		}
		admitted, replaced := known.admit(arrivals)
		if len(admitted) > 0 {
			tx.addMarker()
		}
		for _, key := range replaced {
			tx.touch(key)
		}
		if _, err := tx.execEach(ctx, `DELETE FROM links WHERE domain_id = $1 AND key = $2`, keyArgs(replaced)); err != nil {
			return err
		}
		return insertArrivals(ctx, tx, admitted)
	}))
}

// requireDomains fails if the domain of a live link has been deleted.
func requireDomains(ctx context.Context, tx *changeTx, arrivals []*LinkImport) error {
	checked := []int64{link.DefaultDomain}
	for _, a := range arrivals {
		if a.Link.Deleted || slices.Contains(checked, a.Link.Domain) {
			continue
		}
		checked = append(checked, a.Link.Domain)
		retired, err := scanValue[bool](tx.QueryRowContext(ctx, `SELECT retired FROM domains WHERE id = $1`, a.Link.Domain))
		if err != nil {
			return err
		}
		if retired {
			return errs.Conflict("", "the domain %s was deleted during the import; run it again", a.Link.DomainName)
		}
	}
	return nil
}

func insertArrivals(ctx context.Context, tx *changeTx, arrivals []*LinkImport) error {
	rows := make([][]any, len(arrivals))
	for i, a := range arrivals {
		l := a.Link
		owner, formerOwner := l.Owner, int64(0)
		if l.Deleted {
			owner, formerOwner = formerOwner, owner
		}
		rows[i] = append(editableValues(l), l.ID, l.Domain, l.Key().Code, l.Code, int64(l.Kind), nullID(owner), l.CreatedAt.UnixMilli(),
			nullID(formerOwner), l.Deleted, nullID(a.RowHash))
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO links (`+editableColumns+`, id, domain_id, key, code, kind, owner_id, created_at, former_owner_id, deleted, import_mark)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
		ON CONFLICT DO NOTHING`, rows)
	if err != nil {
		return err
	}

	var (
		links          []*link.Link
		totals, limits [][]any
	)
	for i, a := range arrivals {
		if a.Raced = inserted[i] == 0; a.Raced {
			continue
		}
		l := a.Link
		links = append(links, l)
		if l.ImportedClicks > 0 {
			totals = append(totals, []any{l.ID, l.ImportedClicks})
		}
		if allowed := l.Opts().MaxClicks; allowed > 0 {
			limits = append(limits, []any{l.ID, allowed, l.Spent})
		}
	}
	if _, err := tx.execEach(ctx, `INSERT INTO link_totals (link_id, clicks, imported) VALUES ($1, $2, $2)`, totals); err != nil {
		return err
	}
	if _, err := tx.execEach(ctx, `INSERT INTO link_limits (link_id, allowed, spent) VALUES ($1, $2, $3)`, limits); err != nil {
		return err
	}
	return insertTags(ctx, tx, links...)
}

// IDForDeletedCodes returns the ID of the named domain. One that was never
// added gets the row of a deleted domain, which only keeps its codes reserved.
func (s *DomainStore) IDForDeletedCodes(ctx context.Context, name string) (id int64, err error) {
	err = s.changePolicy(ctx, func(tx *changeTx) error {
		id, err = scanValue[int64](tx.QueryRowContext(ctx, `
			INSERT INTO domains (id, name, root_url, not_found_url, retired) VALUES ((SELECT MAX(id) + 1 FROM domains), $1, '', '', TRUE)
			ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id`, name))
		return err
	})
	return id, wrap("save domain", err)
}
