package sqldb

import (
	"context"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/click"
)

// TargetStore remembers the URLs that edits have taken from links. A single click holds only a click.TargetID, which
// belongs either to one of its link's present targets or to one of these.
type TargetStore struct {
	*engine
}

// FormerTarget identifies a URL that a link once had.
type FormerTarget struct {
	LinkID int64
	ID     click.TargetID
}

// Former returns the URLs of those of the targets that are known.
func (s *TargetStore) Former(ctx context.Context, targets []FormerTarget) (map[FormerTarget]string, error) {
	urls := map[FormerTarget]string{}
	if len(targets) == 0 {
		return urls, nil
	}
	wanted := map[FormerTarget]bool{}
	var linkIDs, targetIDs []int64
	for _, target := range targets {
		wanted[target] = true
		linkIDs = append(linkIDs, target.LinkID)
		targetIDs = append(targetIDs, int64(target.ID))
	}
	add := func(row scanner) error {
		var (
			target FormerTarget
			url    string
		)
		err := row.Scan(&target.LinkID, &target.ID, &url)
		if wanted[target] {
			urls[target] = url
		}
		return err
	}
	// Without the "+ 0", the database would search the index for every pair of a link and a target.
	query := `SELECT link_id, target_id, url FROM former_targets WHERE link_id ` + s.dialect.inIntegerArray +
		` AND target_id + 0 ` + strings.Replace(s.dialect.inIntegerArray, "$1", "$2", 1)
	err := each(ctx, s.reads, add, query, jsonArray(linkIDs), jsonArray(targetIDs))
	return urls, wrap("read former targets", err)
}

// Prune deletes some of the URLs that were replaced before the given time, and reports whether there may be more.
func (s *TargetStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM former_targets WHERE (link_id, target_id) IN (
			SELECT link_id, target_id FROM former_targets WHERE replaced_at < $1 LIMIT $2`+s.dialect.skipLocked+`)`,
		before.UnixMilli(), maxPruneRows)
	return deleted == maxPruneRows, wrap("prune former targets", err)
}

// saveReplacedTargets stores the targets that edits have taken from their links.
func saveReplacedTargets(ctx context.Context, tx transaction, edits []linkEdit) error {
	var argSets [][]any
	for _, edit := range edits {
		present := slices.Collect(edit.after.Targets())
		for url := range edit.before.Targets() {
			if !slices.Contains(present, url) {
				argSets = append(argSets, []any{edit.after.ID, int64(click.TargetIDOf(url)), url})
			}
		}
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO former_targets (link_id, target_id, url, replaced_at) VALUES ($1, $2, $3, `+tx.dialect.nowMillis+`)
		ON CONFLICT (link_id, target_id) DO UPDATE SET replaced_at = excluded.replaced_at`, argSets)
	return wrap("save former targets", err)
}

func deleteFormerTargets(ctx context.Context, tx transaction, linkID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM former_targets WHERE link_id = $1`, linkID)
	return err
}
