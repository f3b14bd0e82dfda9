package sqldb

import (
	"context"
	"maps"

	"atajo/internal/core/link"
)

// importChecker decides which links of an import to store. It reads the existing links that matter with one query for
// each domain and one for the row hashes, and then decides in memory.
type importChecker struct {
	// These are the values to look for.
	keysByDomain map[int64][]string
	rowHashes    []int64
	links        []*link.Link

	// These hold the links that were found, and those that have been accepted so far.
	codes     codeTable
	byRowHash map[int64]*link.Link
	holders   map[externalKey]*link.Link
	// partialIn has the database of each link that was found and is partial.
	partialIn map[*link.Link]*engine
}

func newImportChecker(imports []*LinkImport) *importChecker {
	c := &importChecker{
		keysByDomain: map[int64][]string{},
		codes:        make(codeTable, len(imports)),
		byRowHash:    map[int64]*link.Link{},
		holders:      map[externalKey]*link.Link{},
		partialIn:    map[*link.Link]*engine{},
	}
	for _, imp := range imports {
		c.links = append(c.links, imp.Link)
		domain := imp.Link.Domain
		exact, folded := collisionKeys(imp.Link)
		c.keysByDomain[domain] = append(c.keysByDomain[domain], exact.Code)
		if folded != exact {
			c.keysByDomain[domain] = append(c.keysByDomain[domain], folded.Code)
		}
		if imp.RowHash != 0 {
			c.rowHashes = append(c.rowHashes, imp.RowHash)
		}
	}
	return c
}

// readExisting adds the relevant links of one database. They take the place of any links with the same key or row hash
// from an earlier call.
func (c *importChecker) readExisting(ctx context.Context, q querier, e *engine) error {
	d := &e.dialect
	addLink := func(row scanner) error {
		l, rowHash, err := scanWithDeleted(row)
		if err != nil {
			return err
		}
		if l.isPartial() {
			c.partialIn[l.Link] = e
		}
		c.codes[l.Key()] = l.Link
		if rowHash != 0 && !l.Deleted {
			c.byRowHash[rowHash] = l.Link
		}
		return nil
	}

	holders, err := readHolders(ctx, q, d, c.links)
	if err != nil {
		return err
	}
	maps.Copy(c.holders, holders)

	byKeys := selectWithDeleted() + ` WHERE l.key ` + d.inTextArray + ` AND l.domain_id = $2`
	for domain, keys := range c.keysByDomain {
		if err := each(ctx, q, addLink, byKeys, jsonArray(keys), domain); err != nil {
			return err
		}
	}
	if len(c.rowHashes) == 0 {
		return nil
	}
	byRowHashes := selectWithDeleted() + ` WHERE l.import_mark ` + d.inIntegerArray + ` AND l.import_mark IS NOT NULL`
	return each(ctx, q, addLink, byRowHashes, jsonArray(c.rowHashes))
}

// accept applies the rule in link_conflict.go. It returns the imports to store and the keys of the deleted links that
// they replace, and sets the outcome of the imports that it rejects.
func (c *importChecker) accept(imports []*LinkImport) (accepted []*LinkImport, allReplaced []link.Key) {
	for _, imp := range imports {
		imp.SameRow = c.byRowHash[imp.RowHash]
		if imp.SameRow != nil {
			imp.partialIn = c.partialIn[imp.SameRow]
			continue
		}
		conflict, replaced := c.codes.check(codeClaim{link: imp.Link, isImport: true})
		imp.Conflict = conflict
		imp.partialIn = c.partialIn[conflict]
		if conflict != nil {
			continue
		}
		imp.ExternalIDHolder = c.holders[externalKeyOf(imp.Link)]
		if imp.ExternalIDHolder != nil || imp.CheckOnly {
			continue
		}
		if imp.Link.ExternalID != "" {
			c.holders[externalKeyOf(imp.Link)] = imp.Link
		}

		imp.Revived = len(replaced) > 0
		c.codes.add(imp.Link, replaced)
		if imp.RowHash != 0 {
			c.byRowHash[imp.RowHash] = imp.Link
		}
		accepted = append(accepted, imp)
		allReplaced = append(allReplaced, replaced...)
	}
	return accepted, allReplaced
}
