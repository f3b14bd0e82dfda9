package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// maxReuseCandidates bounds how many links LinkInsert.Accepts is called with. If the owner has more links to the
// target, only the newest are considered.
const maxReuseCandidates = 1000

// wantsReuse reports whether an existing link should be looked for before a new one is stored.
func (ins *LinkInsert) wantsReuse() bool {
	if ins.Link.Owner == auth.NoOwner {
		return false
	}
	return ins.Accepts != nil || (ins.Reuse && ins.Link.Plain())
}

// canReuse reports whether a link with the same owner and target may be returned in place of the new one.
func (ins *LinkInsert) canReuse(existing *link.Link) bool {
	if ins.Accepts == nil {
		return existing.Plain()
	}
	return ins.Accepts(existing)
}

// findReusable returns the oldest link that can be reused for an insert, or nil if there is none.
func findReusable(ctx context.Context, tx *changeTx, ins *LinkInsert) (*link.Link, error) {
	if ins.Link.Kind == link.Alias {
		return findReusableAlias(ctx, tx, ins)
	}
	candidates, err := readReuseCandidates(ctx, tx, ins)
	if err != nil {
		return nil, err
	}
	var reusable *link.Link
	err = eachWhole(ctx, tx, tx.dialect, candidates, func(candidate *link.Link) error {
		if !ins.canReuse(candidate) {
			return nil
		}
		reusable = candidate
		return errEnough
	})
	return reusable, ignoreEnough(err)
}

// findReusableAlias is findReusable for an alias, for which only the link that already has that code can be reused.
func findReusableAlias(ctx context.Context, tx *changeTx, ins *LinkInsert) (*link.Link, error) {
	existing, err := findLink(ctx, tx, ins.Link.Domain, ins.Link.Code)
	if errors.Is(err, link.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if existing.Owner == ins.Link.Owner && existing.URL == ins.Link.URL && ins.canReuse(existing) {
		return existing, nil
	}
	return nil, nil
}

// readReuseCandidates returns links with the same owner, domain and target as the new one, oldest first. Without
// Accepts, the oldest plain link is the only candidate.
func readReuseCandidates(ctx context.Context, tx *changeTx, ins *LinkInsert) ([]sizedLink, error) {
	l := ins.Link
	plainHash := targetHash(l.Owner, l.Domain, l.URL, true)
	args := []any{l.Owner, l.Domain, l.URL, plainHash}
	selection := `l.reuse_hash = $4 ORDER BY l.created_at, l.id LIMIT 1`
	if ins.Accepts != nil {
		args = append(args, targetHash(l.Owner, l.Domain, l.URL, false))
		selection = fmt.Sprintf(
			`l.reuse_hash IN ($4, $5) ORDER BY l.created_at DESC, l.id DESC LIMIT %d`, maxReuseCandidates)
	}

	// Without the index hint, SQLite would read all links of the owner. The subquery has only IDs, because SQLite holds
	// its whole result.
	query := `
		SELECT ` + sizedLinkColumns() + ` FROM (
			SELECT l.id FROM links l ` + tx.dialect.reuseIndexHint + `
			WHERE l.owner_id = $1 AND l.domain_id = $2 AND l.url = $3 AND ` + selection + `
		) c ` + fmt.Sprintf(tx.dialect.joinLink, `c.id`) + ` ` + linkJoins + `
		ORDER BY l.created_at, l.id`
	return collect(ctx, tx, scanSizedLink, query, args...)
}

// reuseHash returns the value of a link's reuse_hash column, which is NULL for a link that can never be reused.
func reuseHash(l *link.Link) any {
	if l.Owner == auth.NoOwner || l.Deleted {
		return nil
	}
	return targetHash(l.Owner, l.Domain, l.URL, l.Plain())
}

// targetHash hashes what two links must have in common for one to be reused for the other. The result is stored, so the
// function must never change. Plain links hash differently from the rest, so that the index leads LinkInsert.Reuse to
// plain links only.
func targetHash(owner, domain int64, url string, plain bool) int64 {
	text := strconv.FormatInt(owner, 10) + " " + strconv.FormatInt(domain, 10) + " " + url
	if !plain {
		text = "with options " + text
	}
	return int64(xxhash.Sum64String(text))
}

// backfillReuseHashes is a schema migration. In data format 1 only plain links have a reuse_hash, and this gives one to
// every other link that has an owner.
func backfillReuseHashes(ctx context.Context, tx *sql.Tx) error {
	const pageSize = 5000
	var lastID int64
	scanUpdateArgs := func(row scanner) ([]any, error) {
		var (
			owner, domain int64
			key, url      string
		)
		if err := row.Scan(&lastID, &owner, &domain, &key, &url); err != nil {
			return nil, err
		}
		return []any{targetHash(owner, domain, url, false), domain, key}, nil
	}

	for {
		// The "+ 0" keeps the planner from using the index on owner_id.
		updates, err := collect(ctx, tx, scanUpdateArgs, `
			SELECT id, owner_id, domain_id, key, url FROM links
			WHERE id > $1 AND reuse_hash IS NULL AND owner_id + 0 IS NOT NULL ORDER BY id LIMIT $2`,
			lastID, pageSize)
		if err != nil {
			return err
		}
		for _, args := range updates {
			_, err := tx.ExecContext(ctx,
				`UPDATE links SET reuse_hash = $1 WHERE domain_id = $2 AND key = $3 AND reuse_hash IS NULL`, args...)
			if err != nil {
				return err
			}
		}
		if len(updates) < pageSize {
			return nil
		}
	}
}
