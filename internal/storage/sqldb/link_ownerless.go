package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"atajo/internal/core/auth"
)

// ownerlessIndex returns the range of the links that have no owner. It may include some that have got one.
func ownerlessIndex() indexRange {
	return indexRange{
		table:  `ownerless_links o`,
		rank:   `o.created_at`,
		id:     `o.link_id`,
		clicks: clickTotalOf(`o.link_id`),
	}
}

// wantsOwnerless reports whether the filter selects only links that have no owner.
func (f LinkFilter) wantsOwnerless() bool {
	return f.Maker != "" || (f.Anonymous != nil && *f.Anonymous)
}

// contradictsItself reports whether the filter asks for links that both have an owner and have none.
func (f LinkFilter) contradictsItself() bool {
	wantsOwned := !f.Owners.All() || (f.Anonymous != nil && !*f.Anonymous)
	return wantsOwned && f.wantsOwnerless()
}

// readOwnerlessBackfill returns the position below which links may be missing from ownerless_links, or nil if none is.
func readOwnerlessBackfill(ctx context.Context, q querier) (*Position, error) {
	var p Position
	err := q.QueryRowContext(ctx, `SELECT created_at, link_id FROM ownerless_backfill`).Scan(&p.Rank, &p.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &p, err
}

// BackfillOwnerless adds some of the links that are older than the index of links without an owner to that index, and
// reports whether more are left. Until none is, a list of such links is a scan. Any number of servers may call it.
func (s *LinkStore) BackfillOwnerless(ctx context.Context) (more bool, err error) {
	const step = "index the links without an owner"
	after, err := readOwnerlessBackfill(ctx, s.reads)
	if err != nil || after == nil {
		return false, wrap(step, err)
	}
	index, _ := indexFor(LinkFilter{Owners: auth.AllOwners()})
	c, err := s.newScan(s.reads).nextChunk(ctx, index, after)
	if err != nil {
		return false, wrap(step, err)
	}

	w := c.where(&s.dialect)
	w.add(`l.owner_id + 0 IS NULL`)
	err = s.transactInBackground(ctx, func(tx transaction) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO ownerless_links (created_at, link_id) SELECT l.created_at, l.id FROM links l
			WHERE `+w.String()+` ON CONFLICT DO NOTHING`, w.args...)
		if err != nil {
			return err
		}
		if c.last == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM ownerless_backfill`)
			return err
		}
		_, err = tx.ExecContext(ctx,
			`UPDATE ownerless_backfill SET created_at = $1, link_id = $2 WHERE created_at = $3 AND link_id = $4`,
			c.last.Rank, c.last.ID, after.Rank, after.ID)
		return err
	})
	return c.last != nil, wrap(step, err)
}
