package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// The unique index of link_external_ids decides which link gets an external ID, so a create needs no feed lock for it.
// On PostgreSQL, a claim to an ID that another transaction has just claimed waits as for any locked row.

// externalIDColumn is the external ID of the link l, or NULL.
const externalIDColumn = `(SELECT external_id FROM link_external_ids WHERE link_id = l.id)`

// externalKey is what no two links may share.
type externalKey struct {
	owner int64
	id    string
}

func externalKeyOf(l *link.Link) externalKey { return externalKey{owner: l.Owner, id: l.ExternalID} }

// ExternalIDTaken returns the error for an external ID that another link of the same owner has.
func ExternalIDTaken(holder *link.Link) error {
	return errs.WithCode(errs.CodeExternalIDTaken, errs.Conflict("externalId",
		"%q is taken by the link %q; use that link, or choose another ID",
		holder.ExternalID, audit.RefOf(holder).Subject))
}

// withExternalID returns those of the links that have an external ID.
func withExternalID(links []*link.Link) []*link.Link {
	var found []*link.Link
	for _, l := range links {
		if l.ExternalID != "" {
			found = append(found, l)
		}
	}
	return found
}

// claimExternalIDs stores the external IDs of links, and returns the links whose ID is taken.
func claimExternalIDs(ctx context.Context, tx *changeTx, links ...*link.Link) (rejected []*link.Link, err error) {
	links = withExternalID(links)
	argSets := make([][]any, len(links))
	for i, l := range links {
		argSets[i] = []any{l.ID, l.Owner, l.CreatedAt.UnixMilli(), l.ExternalID}
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO link_external_ids (link_id, owner_id, created_at, external_id)
		`+tx.dialect.oneRow(`$1, $2, $3, $4`)+` ON CONFLICT (external_id, owner_id) DO NOTHING`, argSets)
	if err != nil {
		return nil, wrap("store external IDs", err)
	}
	for i, l := range links {
		if inserted[i] == 0 {
			rejected = append(rejected, l)
		}
	}
	return rejected, nil
}

// releaseExternalIDs frees the external IDs of links.
func releaseExternalIDs(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	_, err := tx.execEach(ctx, `DELETE FROM link_external_ids WHERE link_id = $1`, idArgs(withExternalID(links)))
	return wrap("free external IDs", err)
}

// idArgs returns the argument (id) for each link.
func idArgs(links []*link.Link) [][]any {
	argSets := make([][]any, len(links))
	for i, l := range links {
		argSets[i] = []any{l.ID}
	}
	return argSets
}

// readHolders returns the stored links that have the owner and the external ID of one of the given links. They have
// only their ID, Owner, ExternalID, Code and DomainName.
func readHolders(ctx context.Context, q querier, d *dialect, links []*link.Link) (map[externalKey]*link.Link, error) {
	idsByOwner := map[int64][]string{}
	for _, l := range withExternalID(links) {
		idsByOwner[l.Owner] = append(idsByOwner[l.Owner], l.ExternalID)
	}
	holders := map[externalKey]*link.Link{}
	add := func(row scanner) error {
		var l link.Link
		err := row.Scan(&l.ID, &l.Owner, &l.ExternalID, &l.Code, &l.DomainName)
		holders[externalKeyOf(&l)] = &l
		return err
	}
	query := `
		SELECT l.id, x.owner_id, x.external_id, l.code, COALESCE((SELECT name FROM domains WHERE id = l.domain_id), '')
		FROM link_external_ids x ` + d.linkOf(`x.link_id`) + `
		WHERE x.external_id ` + d.inTextArray + ` AND x.owner_id = $2`
	for owner, ids := range idsByOwner {
		if err := each(ctx, q, add, query, jsonArray(ids), owner); err != nil {
			return nil, wrap("read external IDs", err)
		}
	}
	return holders, nil
}

// insertIfFree is insertIfCodeFree for inserts that may have external IDs, of which no two may be the same. It sets
// ExternalIDHolder on those whose ID is taken.
func insertIfFree(ctx context.Context, tx *changeTx, inserts []*LinkInsert) ([]*LinkInsert, error) {
	var claims []*link.Link
	for _, ins := range inserts {
		if ins.Link.ExternalID != "" {
			claims = append(claims, ins.Link)
		}
	}
	if len(claims) == 0 {
		return insertIfCodeFree(ctx, tx, inserts)
	}

	rejected, err := claimExternalIDs(ctx, tx, claims...)
	if err != nil {
		return nil, err
	}
	holders, err := readHolders(ctx, tx, tx.dialect, rejected)
	if err != nil {
		return nil, err
	}
	if len(holders) < len(rejected) { // A holder has been deleted since, so another attempt will succeed.
		return nil, ErrLocked
	}
	var accepted []*LinkInsert
	for _, ins := range inserts {
		ins.ExternalIDHolder = holders[externalKeyOf(ins.Link)]
		if ins.ExternalIDHolder == nil {
			accepted = append(accepted, ins)
		}
	}

	stored, err := insertIfCodeFree(ctx, tx, slices.Clone(accepted))
	if err != nil {
		return nil, err
	}
	var unused []*link.Link
	for _, ins := range accepted {
		if ins.Taken {
			unused = append(unused, ins.Link)
		}
	}
	return stored, releaseExternalIDs(ctx, tx, unused...)
}

// saveExternalID follows an edit of a link's external ID or owner. It fails with a conflict if the ID is taken.
func saveExternalID(ctx context.Context, tx *changeTx, before, edited *link.Link) error {
	if externalKeyOf(before) == externalKeyOf(edited) {
		return nil
	}
	if err := releaseExternalIDs(ctx, tx, before); err != nil {
		return err
	}
	rejected, err := claimExternalIDs(ctx, tx, edited)
	if err != nil || len(rejected) == 0 {
		return err
	}
	if edited.Owner != before.Owner { // Whoever moves a link may have no right to see the recipient's.
		return externalIDTakenAtRecipient(edited)
	}
	holders, err := readHolders(ctx, tx, tx.dialect, rejected)
	if err != nil {
		return err
	}
	return ExternalIDTaken(holders[externalKeyOf(edited)]) // The feed's lock keeps it from being deleted.
}

// externalIDTakenAtRecipient returns the error for a link that cannot move, because its new owner has its external ID.
func externalIDTakenAtRecipient(moved *link.Link) error {
	return errs.WithCode(errs.CodeExternalIDTaken, errs.Conflict("externalId",
		"%q is taken by a link of %q; change or remove it to move this link", moved.ExternalID, moved.OwnerName))
}
