package sqldb

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// fieldSeparator separates the names in the fields column of link_versions.
const fieldSeparator = ","

// addVersions raises the version of links that have each had the given changes, and adds it to their history. The
// caller must then store the links themselves.
func addVersions(
	ctx context.Context, tx transaction, by audit.Actor, changes audit.Changes, links ...*link.Link,
) error {
	edits := make([]linkEdit, len(links))
	for i, l := range links {
		edits[i] = linkEdit{after: l, changes: changes}
	}
	return addEditVersions(ctx, tx, by, edits)
}

// addEditVersions is addVersions for links that have each had changes of their own.
func addEditVersions(ctx context.Context, tx transaction, by audit.Actor, edits []linkEdit) error {
	now := time.Now().UTC().Truncate(time.Millisecond)
	argSets := make([][]any, len(edits))
	for i, edit := range edits {
		encoded, err := json.Marshal(edit.changes)
		if err != nil {
			return err
		}
		l := edit.after
		l.Version++
		l.UpdatedAt = now
		argSets[i] = []any{
			l.ID, l.Version, now.UnixMilli(), by.Name, string(by.FrontEnd), nullIfZero(by.KeyID),
			strings.Join(edit.changes.Names(), fieldSeparator), string(encoded),
		}
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO link_versions (link_id, version, at, actor, front_end, key_id, fields, changes)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, argSets)
	return wrap("write the link's history", err)
}

// markRevert notes that a link's present version has put back an earlier one. It does nothing if that is 0.
func markRevert(ctx context.Context, tx transaction, l *link.Link, revertedTo int64) error {
	if revertedTo == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx,
		`UPDATE link_versions SET reverted_to = $1 WHERE link_id = $2 AND version = $3`, revertedTo, l.ID, l.Version)
	return wrap("write the link's history", err)
}
