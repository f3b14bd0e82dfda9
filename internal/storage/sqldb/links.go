package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
)

// LinkStore reads and writes links.
type LinkStore struct {
	*engine
	rollups *RollupStore
	creates batcher[*LinkInsert]
	markers *ratelimit.Buckets // limits the markers that creates add to the change feed

	// dryRunOf is the real database, if this one is the temporary database of a dry run.
	dryRunOf *engine
}

func newLinkStore(e *engine, rollups *RollupStore) *LinkStore {
	markerRate := ratelimit.Rate{N: markerBurst, Per: markerBurst * markerInterval}
	return &LinkStore{
		engine:  e,
		rollups: rollups,
		creates: batcher[*LinkInsert]{spacing: &spacing{}},
		markers: ratelimit.NewBuckets(markerRate, 1),
	}
}

// Route looks up a key for a visit. It also finds deleted links.
func (s *LinkStore) Route(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	return findRoute(ctx, s.lookups, key)
}

// Route is Store.Route, as of whatever the standby has replayed.
func (r *Replica) Route(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	return findRoute(ctx, r.lookups, key)
}

func findRoute(ctx context.Context, q querier, key link.Key) (link.VersionedRoute, error) {
	var (
		found link.VersionedRoute
		row   routeRow
	)
	// One statement, so that the stamp is exactly as old as the row.
	err := q.QueryRowContext(ctx, `
		SELECT `+routeColumns+`, `+versionColumns+`
		FROM feed_head h LEFT JOIN links l ON l.domain_id = $1 AND l.key = $2 WHERE h.id = 1`,
		key.Domain, key.Code).Scan(append(row.fields(), &found.Epoch, &found.Seq, &found.Nonce)...)
	if err != nil {
		return link.VersionedRoute{}, wrap("look up link", err)
	}
	if row.id.Valid {
		found.Route = new(link.Route)
		*found.Route, err = row.route()
	}
	return found, wrap("look up link", err)
}

// Find returns the link that has the given code, or the alias that has it in
// another case. If there is none, or it is deleted, the error is link.ErrNotFound.
func (s *LinkStore) Find(ctx context.Context, domain int64, code string) (*link.Link, error) {
	return findLink(ctx, s.reads, domain, code)
}

func findLink(ctx context.Context, q querier, domain int64, code string) (*link.Link, error) {
	l, err := scanLink(q.QueryRowContext(ctx, `
		SELECT `+linkColumns+` FROM links l `+linkJoins+`
		WHERE l.domain_id = $1 AND l.key IN ($2, $3) AND (l.key = $2 OR l.kind = $4)
		ORDER BY l.key = $2 DESC LIMIT 1`,
		domain, code, link.Fold(code), int64(link.Alias)))
	if errors.Is(err, sql.ErrNoRows) || (err == nil && l.Deleted) {
		return nil, link.ErrNotFound
	}
	return l, wrap("read link", err)
}

// FindByID returns the link with the given ID, or link.ErrNotFound.
func (s *LinkStore) FindByID(ctx context.Context, id int64) (*link.Link, error) {
	l, err := scanLink(s.reads.QueryRowContext(ctx, `SELECT `+linkColumns+` FROM links l `+linkJoins+` WHERE l.id = $1 AND NOT l.deleted`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, link.ErrNotFound
	}
	return l, wrap("read link", err)
}

// Update finds a link as Link does, lets edit change it, and stores the
// result. An error from edit is returned as it is, and nothing changes.
func (s *LinkStore) Update(ctx context.Context, domain int64, code string, edit func(*link.Link) error) (*link.Link, error) {
	var l *link.Link
	err := s.change(ctx, func(tx *changeTx) (err error) {
		if l, err = findLink(ctx, tx, domain, code); err != nil {
			return err
		}
		if err := deleteTags(ctx, tx, l); err != nil {
			return err
		}
		if err := edit(l); err != nil {
			return err
		}
		if err := rewriteLink(ctx, tx, l); err != nil {
			return err
		}
		return insertTags(ctx, tx, l)
	})
	return l, err
}

// rewriteLink stores all that an edit can change, apart from the index of tags.
func rewriteLink(ctx context.Context, tx *changeTx, l *link.Link) error {
	if err := setLimit(ctx, tx, l); err != nil {
		return err
	}
	key := l.Key()
	tx.touch(key)
	_, err := tx.ExecContext(ctx, `UPDATE links SET (`+editableColumns+`) = ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		WHERE domain_id = $10 AND key = $11`, append(editableValues(l), key.Domain, key.Code)...)
	return wrap("update link", err)
}

// Delete finds a link as Link does, and deletes it unless allow returns an
// error. The code stays reserved for the link's owner, unless the link is locked.
func (s *LinkStore) Delete(ctx context.Context, domain int64, code string, allow func(*link.Link) error) error {
	var l *link.Link
	err := s.change(ctx, func(tx *changeTx) (err error) {
		if l, err = findLink(ctx, tx, domain, code); err != nil {
			return err
		}
		if err := allow(l); err != nil {
			return err
		}
		return wrap("delete link", emptyLink(ctx, tx, l))
	})
	if err != nil {
		return err
	}
	if l.Opts().HasRulesOrSplit() {
		_ = s.rollups.deleteTallies(ctx, click.OfLink(l.ID)) // they name its targets; failing this, the pruner removes them
	}
	s.logErasure.request()
	return nil
}

// emptyLink leaves only the row that keeps a link's code reserved.
func emptyLink(ctx context.Context, tx *changeTx, l *link.Link) error {
	key := l.Key()
	tx.touch(key)
	if _, err := tx.ExecContext(ctx, `
		UPDATE links SET deleted = TRUE, former_owner_id = CASE WHEN NOT locked THEN owner_id END, owner_id = NULL,
			url = '', options = '', title = '', tags = '', words = '', expires_at = NULL, reuse_hash = NULL
		WHERE domain_id = $1 AND key = $2`, key.Domain, key.Code); err != nil {
		return err
	}
	// A node that has yet to hear of this must not take the limit for lifted.
	if _, err := tx.ExecContext(ctx, `UPDATE link_limits SET allowed = 0 WHERE link_id = $1`, l.ID); err != nil {
		return err
	}
	// The second entry has the pruner come back for clicks that were held up on their way.
	now := time.Now()
	if _, err := tx.ExecContext(ctx, `INSERT INTO deleted_links (deleted_at, link_id) VALUES ($2, $1), ($3, $1)`,
		l.ID, now.UnixMilli(), now.Add(LedgerRetention).UnixMilli()); err != nil {
		return err
	}
	return deleteTags(ctx, tx, l)
}
