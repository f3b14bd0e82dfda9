package sqldb

import (
	"context"
	"fmt"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/lib/background"
)

// maxPendingTombstones is the number of tombstones from which DeleteDue waits for the click log to purge some. Queries
// of single clicks hold all of them in memory, and send them to ClickHouse.
const maxPendingTombstones = 50_000

// scheduleDeletions enters the links that have a DeletionTime in scheduled_deletions.
func scheduleDeletions(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	_, err := tx.execEach(ctx, `INSERT INTO scheduled_deletions (delete_at, link_id) VALUES ($1, $2)`,
		deletionArgs(links))
	return wrap("schedule deletions", err)
}

// unscheduleDeletions undoes scheduleDeletions.
func unscheduleDeletions(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	_, err := tx.execEach(ctx, `DELETE FROM scheduled_deletions WHERE delete_at = $1 AND link_id = $2`,
		deletionArgs(links))
	return wrap("cancel deletions", err)
}

func deletionArgs(links []*link.Link) [][]any {
	var argSets [][]any
	for _, l := range links {
		if at := l.DeletionTime(); !at.IsZero() {
			argSets = append(argSets, []any{at.UnixMilli(), l.ID})
		}
	}
	return argSets
}

// isDueCondition selects the rows of scheduled_deletions, as s, whose time has come. It goes by the database's clock,
// so that one node whose clock is wrong cannot delete links early. The subquery lets the index be used.
func isDueCondition(d *dialect) string { return `s.delete_at <= (SELECT ` + d.nowMillis + `)` }

// HasDueDeletions reports whether the time to delete any link has come. It reads one entry of an index.
func (s *LinkStore) HasDueDeletions(ctx context.Context) (bool, error) {
	ids, err := collect(ctx, s.reads, scanValue[int64], `
		SELECT link_id FROM scheduled_deletions s WHERE `+isDueCondition(&s.dialect)+` ORDER BY delete_at LIMIT 1`)
	return len(ids) > 0, wrap("look for links to delete", err)
}

// DeletionPass is the state of one pass through the links that are due for deletion. The zero value starts one.
type DeletionPass struct {
	after   Position // the time and the ID of the last link that was deleted or skipped
	halving int      // how often the size of a step is halved, to single out a link that needs a locked row
}

// DeleteDue runs one transaction of a pass, and reports whether another should follow. It deletes links as Delete
// does, in the server's name. The caller should leave time for other writes before the next call. Any number of
// processes may call it at once. A link that needs a locked row is left for a later pass, and so are all links
// while the click log has maxPendingTombstones.
func (s *LinkStore) DeleteDue(ctx context.Context, pass *DeletionPass) (more bool, err error) {
	excess, err := collect(ctx, s.reads, scanValue[int],
		`SELECT 1 FROM click_tombstones LIMIT 1 OFFSET $1`, maxPendingTombstones-1)
	if err != nil || len(excess) > 0 {
		return false, wrap("count the click log's tombstones", err)
	}

	var links []*link.Link
	err = s.withFeedLockOnce(ctx, func(tx *changeTx) error {
		step := func() (err error) {
			links, err = readDue(ctx, tx, pass)
			if err != nil {
				return err
			}
			return deleteLinks(ctx, tx, audit.Server(), links...)
		}
		if s.busy.Load() {
			return background.Run(background.KeepUp, step)
		}
		return step()
	})
	isBlocked := isLockTimeout(err) && ctx.Err() == nil && len(links) > 0
	switch {
	case isBlocked && len(links) > 1:
		pass.halving++
		return true, nil
	case isBlocked: // This one link is skipped.
	case err != nil || len(links) == 0:
		return false, wrap("delete links that are due", err)
	default:
		pass.halving = max(pass.halving-1, 0)
		s.cleanUpAfterDelete(ctx, links...)
	}
	last := links[len(links)-1]
	pass.after = Position{Rank: last.DeletionTime().UnixMilli(), ID: last.ID}
	return true, nil
}

// readDue returns the links of a pass's next step, the longest due first.
func readDue(ctx context.Context, tx *changeTx, pass *DeletionPass) ([]*link.Link, error) {
	d := tx.dialect
	w := &where{conditions: []string{isDueCondition(d)}}
	w.addPosition(d, `s.delete_at`, `s.link_id`, `>`, &pass.after)
	query := fmt.Sprintf(`
		SELECT %s FROM (
			SELECT s.delete_at, s.link_id FROM scheduled_deletions s WHERE %s ORDER BY s.delete_at, s.link_id LIMIT %d
		) c %s %s ORDER BY c.delete_at, c.link_id`,
		sizedLinkColumns(), w, max(maxStepLinks>>pass.halving, 1), d.linkOf(`c.link_id`), linkJoins)
	return readStep(ctx, tx, query, w.args)
}
