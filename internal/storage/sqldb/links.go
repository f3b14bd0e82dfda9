package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strconv"

	"atajo/internal/core/audit"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
)

// LinkStore reads and writes links.
//
// A deleted link keeps its row, emptied of everything but its code, so that the code is not given to another user.
type LinkStore struct {
	*engine
	rollups     *RollupStore
	creates     batcher[*LinkInsert]
	markerLimit *ratelimit.Buckets // limits the markers that Create adds to the change feed

	anonymousCreates batcher[*LinkInsert]

	// dryRunOf is the real database if this store belongs to the temporary database of a dry run, and otherwise nil.
	dryRunOf *engine
}

func newLinkStore(e *engine, rollups *RollupStore) *LinkStore {
	markerRate := ratelimit.Rate{N: markerBurst, Per: markerBurst * markerInterval}
	return &LinkStore{
		engine:      e,
		rollups:     rollups,
		creates:     batcher[*LinkInsert]{isBusy: e.busy.Load},
		markerLimit: ratelimit.NewBuckets(markerRate, 1),

		anonymousCreates: batcher[*LinkInsert]{isBusy: e.busy.Load},
	}
}

// Find returns the link that has the given code, or else the alias that has it in another letter case. If there is no
// such link, or it is deleted, the error is link.ErrNotFound.
func (s *LinkStore) Find(ctx context.Context, domain int64, code string) (*link.Link, error) {
	return findLink(ctx, s.reads, domain, code)
}

func findLink(ctx context.Context, q querier, domain int64, code string) (*link.Link, error) {
	l, err := scanLink(q.QueryRowContext(ctx, `
		SELECT `+linkColumns+` FROM links l `+linkJoins+`
		WHERE l.domain_id = $1 AND l.key IN ($2, $3) AND (l.key = $2 OR l.kind = $4)
		ORDER BY l.key = $2 DESC LIMIT 1`,
		domain, code, link.Fold(code), int64(link.Alias)))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, link.ErrNotFound
	case err != nil:
		return nil, wrap("read link", err)
	case l.Deleted:
		return nil, link.ErrNotFound
	default:
		return l, nil
	}
}

// FindByID returns the link with the given ID. If there is none, or it is deleted, the error is link.ErrNotFound.
func (s *LinkStore) FindByID(ctx context.Context, id int64) (*link.Link, error) {
	l, err := scanLink(s.reads.QueryRowContext(ctx,
		`SELECT `+linkColumns+` FROM links l `+linkJoins+` WHERE l.id = $1 AND NOT l.deleted`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, link.ErrNotFound
	}
	return l, wrap("read link", err)
}

func linkRetryKey(domain int64, code string) retryKey {
	return retryKey{operation: "change link", id: domain, name: code}
}

// Delete finds a link as Find does, and deletes it. If allow returns an error, nothing changes and Delete returns that
// error. The code stays reserved, and the link's owner may use it again unless the link was locked.
func (s *LinkStore) Delete(
	ctx context.Context, by audit.Actor, domain int64, code string, allow func(*link.Link) error,
) error {
	var l *link.Link
	err := s.withFeedLock(ctx, linkRetryKey(domain, code), func(tx *changeTx) (err error) {
		l, err = findLink(ctx, tx, domain, code)
		if err != nil {
			return err
		}
		if err := allow(l); err != nil {
			return err
		}
		return wrap("delete link", deleteLinks(ctx, tx, by, l))
	})
	if err == nil {
		s.cleanUpAfterDelete(ctx, l)
	}
	return err
}

// cleanUpAfterDelete follows the commit of deleteLinks.
func (s *LinkStore) cleanUpAfterDelete(ctx context.Context, links ...*link.Link) {
	// The rollups of a link with rules or a split contain its targets, so they are deleted at once. If that fails,
	// PruneDeletedLinks removes them later, as it does for all other links. A move that is under way needs them first.
	for _, l := range links {
		if l.Opts().HasRulesOrSplit() && s.settleMovesOf(ctx, linkScope(l.ID)) {
			_ = s.rollups.deleteSubject(ctx, click.OfLink(l.ID))
		}
	}
	s.eraser.request()
}

// deleteLinks empties the rows of links, removes what other tables have about them, such as their history and single
// clicks, and schedules the removal of their statistics.
func deleteLinks(ctx context.Context, tx *changeTx, by audit.Actor, links ...*link.Link) error {
	var (
		deleted linkEventList
		keys    []link.Key
		linkIDs []int64
		clicked []int64
	)
	for _, l := range links {
		deleted.add(by, audit.LinkDeleted, l)
		tx.invalidate(l.Key())
		keys = append(keys, l.Key())
		linkIDs = append(linkIDs, l.ID)
		if l.Clicks != l.ImportedClicks {
			clicked = append(clicked, l.ID)
		}
	}
	if err := appendEvents(ctx, tx.transaction, deleted.events...); err != nil {
		return err
	}
	_, err := tx.execEach(ctx, `
		UPDATE links SET deleted = TRUE, owner_id = NULL,
			former_owner_id = CASE WHEN NOT locked THEN `+formerOwnerValue(`links.owner_id`)+` END,
			url = '', options = '', title = '', tags = '', words = '', expires_at = NULL, reuse_hash = NULL,
			created_by = NULL
		WHERE domain_id = $1 AND key = $2`, keyArgs(keys))
	if err != nil {
		return err
	}

	ids := idArgs(links)
	for _, statement := range deleteStatements(tx.dialect) {
		if _, err := tx.execEach(ctx, statement, ids); err != nil {
			return err
		}
	}
	if err := releaseExternalIDs(ctx, tx, links...); err != nil {
		return err
	}
	if err := unscheduleDeletions(ctx, tx, links...); err != nil {
		return err
	}
	if err := deleteLinkShares(ctx, tx, linkIDs); err != nil {
		return err
	}
	if err := deleteTags(ctx, tx, links...); err != nil {
		return err
	}
	return addTombstones(ctx, tx.transaction, clicked, tx.dialect.limitLockWait)
}

// deleteStatements returns the steps of deleting a link that need only its ID, which is $1.
func deleteStatements(d *dialect) []string {
	return []string{
		// The click limit is set to zero and not deleted. A node that still has the link in its cache would take a
		// missing row to mean that the limit has been removed, and would allow every visit.
		`UPDATE link_limits SET allowed = 0 WHERE link_id = $1 AND ` + d.lockClickLimit,
		// The link is queued for pruning twice. The second time removes clicks that were delivered after the first.
		`INSERT INTO deleted_links (deleted_at, link_id) VALUES (` + d.nowMillis + `, $1),
			(` + d.nowMillis + ` + ` + strconv.FormatInt(LedgerRetention.Milliseconds(), 10) + `, $1)`,
		`DELETE FROM former_targets WHERE link_id = $1`,
		`DELETE FROM link_versions WHERE link_id = $1`,
	}
}
