package sqldb

import (
	"context"
	"database/sql"
	"slices"

	"atajo/internal/core/link"
)

// insertIfCodeFree applies the rule in link_conflict.go. It returns the inserts whose links it stored, and sets Taken
// on the others.
func insertIfCodeFree(ctx context.Context, tx *changeTx, inserts []*LinkInsert) ([]*LinkInsert, error) {
	codes, err := readCodeTable(ctx, tx, inserts)
	if err != nil {
		return nil, err
	}

	var allReplaced []link.Key
	for _, ins := range inserts {
		conflict, replaced := codes.check(codeClaim{link: ins.Link, replaceAnyDeleted: ins.ReplaceAnyDeleted})
		ins.Taken = conflict != nil
		if !ins.Taken {
			codes.add(ins.Link, replaced)
			allReplaced = append(allReplaced, replaced...)
		}
	}
	if err := deleteReplacedLinks(ctx, tx, allReplaced); err != nil {
		return nil, err
	}

	accepted := slices.DeleteFunc(inserts, func(ins *LinkInsert) bool { return ins.Taken })
	return insertNewLinks(ctx, tx, accepted)
}

// readCodeTable reads the existing links that may collide with the inserts.
//
// It saves one lookup for each link that is not an alias. Such a link never replaces another, and its exact code is its
// key, so the unique index reports a conflict there when the row is inserted.
func readCodeTable(ctx context.Context, tx *changeTx, inserts []*LinkInsert) (codeTable, error) {
	var keys []link.Key
	for _, ins := range inserts {
		exact, folded := collisionKeys(ins.Link)
		keys = append(keys, folded)
		if ins.Link.Kind == link.Alias && exact != folded {
			keys = append(keys, exact)
		}
		keys = append(keys, variantKeys(ins.Link)...)
	}

	codes := codeTable{}
	const query = `SELECT kind, deleted, ` + reservedFor + ` FROM links l WHERE domain_id = $1 AND key = $2`
	err := tx.queryEach(ctx, query, keyArgs(keys), func(i int, row scanner) error {
		var (
			existing    link.Link
			formerOwner sql.NullInt64
		)
		if err := row.Scan(&existing.Kind, &existing.Deleted, &formerOwner); err != nil {
			return err
		}
		existing.Owner = formerOwner.Int64
		codes[keys[i]] = &existing
		return nil
	})
	return codes, err
}

// insertNewLinks inserts links with their click limits and tags. It returns the inserts that succeeded, and sets Taken
// on those that the unique index rejected.
func insertNewLinks(ctx context.Context, tx *changeTx, inserts []*LinkInsert) ([]*LinkInsert, error) {
	argSets := make([][]any, len(inserts))
	for i, ins := range inserts {
		argSets[i] = newLinkValues(ins.Link)
	}
	inserted, err := tx.execEach(ctx, `
		INSERT INTO links (`+newLinkColumns+`)
		`+tx.dialect.oneRow(`$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17`)+`
		ON CONFLICT DO NOTHING`, argSets)
	if err != nil {
		return nil, err
	}

	var (
		stored []*LinkInsert
		links  []*link.Link
	)
	for i, ins := range inserts {
		ins.Taken = inserted[i] == 0
		if ins.Taken {
			continue
		}
		l := ins.Link
		stored = append(stored, ins)
		links = append(links, l)
		// Somebody may have visited the alias before it existed, so "not found" may be cached for it.
		if l.Kind == link.Alias {
			tx.invalidate(l.Key())
		}
	}
	if err := insertClickLimits(ctx, tx, links); err != nil {
		return nil, err
	}
	if err := scheduleDeletions(ctx, tx, links...); err != nil {
		return nil, err
	}
	return stored, insertTags(ctx, tx, links...)
}
