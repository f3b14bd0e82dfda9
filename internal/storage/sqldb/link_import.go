package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/background"
)

// LinkImport is a request to import one link, together with its outcome.
type LinkImport struct {
	// Link may be deleted. Its Owner is then the user for whom its code stays reserved.
	Link *link.Link
	By   audit.Actor
	// RowHash identifies the row of the imported file if that row had no code, and is otherwise 0. It is stored with
	// the link, so that a later import of the same file can recognize the row.
	RowHash int64
	// CheckOnly asks only whether the link has a Conflict. The link is never stored.
	CheckOnly bool

	// LinkStore.Import sets at most one of the next four fields. If it sets none, it has stored the link, unless
	// CheckOnly is true.

	// SameRow is the existing link that has the same RowHash.
	SameRow *link.Link
	// Conflict is the existing link, which may be deleted, that keeps Link from having its code.
	Conflict *link.Link
	// ExternalIDHolder is the owner's link that has Link's external ID. Pass it to ExternalIDTaken.
	ExternalIDHolder *link.Link
	// Raced is true if a concurrent create took the code after Import had checked it.
	Raced bool

	// Revived is true if the link replaced one that its owner had deleted. If that was an alias in another letter case,
	// Import has made Link an alias.
	Revived bool

	// partialIn is the database that has SameRow or Conflict, if that link is large and was read without its text.
	partialIn *engine
}

// Existing returns a copy of the import in which SameRow and Conflict are whole. In the import itself a large link
// lacks its URL, options, title and tags, so that a batch holds bounded memory. If that link has been deleted since,
// the copy has Raced set.
func (imp *LinkImport) Existing(ctx context.Context) (*LinkImport, error) {
	whole := *imp
	if imp.partialIn == nil {
		return &whole, nil
	}
	existing := &whole.Conflict
	if imp.SameRow != nil {
		existing = &whole.SameRow
	}
	found, err := readLinksByID(ctx, imp.partialIn.reads, &imp.partialIn.dialect, []int64{(*existing).ID})
	if err != nil {
		return nil, wrap("read link", err)
	}
	if len(found) == 0 {
		whole.Raced = true
	} else {
		*existing = found[0]
	}
	return &whole, nil
}

// Import durably stores each link whose code is free, in order and in one transaction, and sets the outcome of every
// import. The transaction holds the feed's lock, which blocks other changes, so pass at most about a thousand links.
//
// It adds one marker to the change feed for all new codes together. A change for each of a million codes would push
// every real change out of the nodes' memory.
func (s *LinkStore) Import(ctx context.Context, imports []*LinkImport) error {
	if len(imports) == 0 {
		return nil
	}
	kinds := make([]link.Kind, len(imports))
	for i, imp := range imports {
		kinds[i] = imp.Link.Kind
	}
	// Each call has a queue of its own, so that an import that meets a locked row delays no other import.
	err := s.retryWhileLocked(ctx, retryKey{operation: "import", id: imports[0].Link.ID}, func() error {
		// An earlier attempt may have set outcomes, and changed kinds.
		for i, imp := range imports {
			*imp = LinkImport{Link: imp.Link, By: imp.By, RowHash: imp.RowHash, CheckOnly: imp.CheckOnly}
			imp.Link.Kind = kinds[i]
		}
		return s.importOnce(ctx, imports)
	})
	return wrap("import links", err)
}

// CheckImports finds the SameRow or the Conflict that each import has among the existing links. It takes no lock and
// stores nothing. The imports must be CheckOnly, and their links need neither an ID nor a generated code.
func (s *LinkStore) CheckImports(ctx context.Context, imports []*LinkImport) error {
	checker := newImportChecker(imports)
	for _, e := range []*engine{s.dryRunOf, s.engine} {
		if e == nil {
			continue
		}
		if err := checker.readExisting(ctx, e.reads, e); err != nil {
			return wrap("check imported links", err)
		}
	}
	checker.accept(imports)
	return nil
}

// importOnce is one attempt of Import.
func (s *LinkStore) importOnce(ctx context.Context, imports []*LinkImport) error {
	checker := newImportChecker(imports)
	// A dry run must see the links of the real database as well as those that it has stored itself.
	if realDB := s.dryRunOf; realDB != nil {
		if err := checker.readExisting(ctx, realDB.reads, realDB); err != nil {
			return err
		}
	}
	return s.withFeedLockOnce(ctx, func(tx *changeTx) error {
		return background.Run(background.KeepUp, func() error { return s.storeImports(ctx, tx, checker, imports) })
	})
}

// storeImports stores the links that the checker accepts.
func (s *LinkStore) storeImports(
	ctx context.Context, tx *changeTx, checker *importChecker, imports []*LinkImport,
) error {
	if err := checkImportDomains(ctx, tx, imports); err != nil {
		return err
	}
	if err := checker.readExisting(ctx, tx, s.engine); err != nil {
		return err
	}
	accepted, replaced := checker.accept(imports)
	if len(accepted) > 0 {
		tx.addMarker()
	}
	if err := deleteReplacedLinks(ctx, tx, replaced); err != nil {
		return err
	}
	return insertImportedLinks(ctx, tx, accepted)
}

// checkImportDomains fails if a link is on a domain that has been deleted, unless the link is deleted too.
func checkImportDomains(ctx context.Context, tx *changeTx, imports []*LinkImport) error {
	checked := []int64{link.DefaultDomain}
	for _, imp := range imports {
		l := imp.Link
		if l.Deleted || slices.Contains(checked, l.Domain) {
			continue
		}
		checked = append(checked, l.Domain)
		deleted, err := scanValue[bool](tx.QueryRowContext(ctx, `SELECT retired FROM domains WHERE id = $1`, l.Domain))
		if err != nil {
			return err
		}
		if deleted {
			return errs.Conflict("", "the domain %s was deleted during the import; run it again", l.DomainName)
		}
	}
	return nil
}

// insertImportedLinks inserts links with their click totals, click limits and tags. It sets Raced on the imports that
// the unique index rejects, which can happen because generated codes are created without the feed's lock.
func insertImportedLinks(ctx context.Context, tx *changeTx, imports []*LinkImport) error {
	argSets := make([][]any, len(imports))
	for i, imp := range imports {
		l := imp.Link
		var formerOwner int64
		if l.Deleted {
			formerOwner = l.Owner
		}
		argSets[i] = append(newLinkValues(l), nullIfZero(formerOwner), l.Deleted, nullIfZero(imp.RowHash))
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO links (`+newLinkColumns+`, former_owner_id, deleted, import_mark)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
			`+formerOwnerValue(`$18`)+`, $19, $20)
		ON CONFLICT DO NOTHING`, argSets)
	if err != nil {
		return err
	}

	var (
		stored   []*link.Link
		imported linkEventList
	)
	for i, imp := range imports {
		imp.Raced = inserted[i] == 0
		if imp.Raced {
			continue
		}
		stored = append(stored, imp.Link)
		if !imp.Link.Deleted {
			imported.add(imp.By, audit.LinkImported, imp.Link)
		}
	}
	if err := appendEvents(ctx, tx.transaction, imported.events...); err != nil {
		return err
	}
	if err := insertImportedCounts(ctx, tx, stored); err != nil {
		return err
	}
	rejected, err := claimExternalIDs(ctx, tx, stored...)
	if err != nil {
		return err
	}
	if len(rejected) > 0 { // A concurrent create has taken the ID, which the next attempt will find.
		return ErrLocked
	}
	if err := scheduleDeletions(ctx, tx, stored...); err != nil {
		return err
	}
	return insertTags(ctx, tx, stored...)
}

// insertImportedCounts stores the click totals and the click limits that imported links bring with them.
func insertImportedCounts(ctx context.Context, tx *changeTx, links []*link.Link) error {
	if err := insertImportedTotals(ctx, tx.transaction, links); err != nil {
		return err
	}
	return insertClickLimits(ctx, tx, links)
}
