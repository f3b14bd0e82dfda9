package sqldb

import (
	"context"
	"strconv"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/share"
)

// BeforeTagRename prepares the shares of some owners for the renaming of a tag on their links. A share of the old name
// gets the new one. But no share may come to show links that it did not, so it is revoked if the owner has links with
// the new name, and so is a share of the new name if the owner has links with the old one.
func (s *ShareStore) BeforeTagRename(ctx context.Context, by audit.Actor, owners auth.Owners, from, to string) error {
	return s.changeTagShares(ctx, owners, []string{from, to}, func(tx *changeTx, found *share.Share) error {
		otherTag := to
		if found.Tag == to {
			otherTag = from
		}
		others, err := collect(ctx, tx, scanValue[int],
			`SELECT 1 FROM link_tags WHERE owner_id = $1 AND tag = $2 LIMIT 1`, found.Owner.ID, otherTag)
		switch {
		case err != nil:
			return err
		case len(others) > 0:
			return revokeShare(ctx, tx, by, found)
		case found.Tag == from:
			return retagShare(ctx, tx, by, found, to)
		default:
			return nil
		}
	})
}

// Retag undoes BeforeTagRename for a tag whose new name no link has got.
func (s *ShareStore) Retag(ctx context.Context, by audit.Actor, owners auth.Owners, from, to string) error {
	return s.changeTagShares(ctx, owners, []string{from}, func(tx *changeTx, found *share.Share) error {
		return retagShare(ctx, tx, by, found, to)
	})
}

// AfterTagDelete revokes some owners' shares of a tag, except where the owner still has a link with that tag.
func (s *ShareStore) AfterTagDelete(ctx context.Context, by audit.Actor, owners auth.Owners, tag string) error {
	return s.changeTagShares(ctx, owners, []string{tag}, func(tx *changeTx, found *share.Share) error {
		isInUse, err := scanValue[bool](tx.QueryRowContext(ctx,
			`SELECT EXISTS (SELECT 1 FROM link_tags WHERE owner_id = $1 AND tag = $2)`, found.Owner.ID, tag))
		if err != nil || isInUse {
			return err
		}
		return revokeShare(ctx, tx, by, found)
	})
}

// changeTagShares calls change in one transaction for each share that the owners have of one of the tags.
func (s *ShareStore) changeTagShares(
	ctx context.Context, owners auth.Owners, tags []string, change func(*changeTx, *share.Share) error,
) error {
	w := &where{}
	w.addOwners(`s.owner_id`, owners)
	w.add(`s.tag IN (` + strings.Join(bindEach(w, tags), `, `) + `)`)
	key := retryKey{operation: "change the shares of a tag", id: owners.OwnerID(), name: tags[0]}
	err := s.withFeedLock(ctx, key, func(tx *changeTx) error {
		shares, err := collect(ctx, tx, scanShare, selectShares(tx.dialect)+` AND `+w.String(), w.args...)
		if err != nil {
			return err
		}
		for _, found := range shares {
			if err := change(tx, found); err != nil {
				return err
			}
		}
		return nil
	})
	return wrap("change the shares of a tag", err)
}

func retagShare(ctx context.Context, tx *changeTx, by audit.Actor, s *share.Share, tag string) error {
	if _, err := tx.ExecContext(ctx, `UPDATE shares SET tag = $2 WHERE id = $1`, s.ID, tag); err != nil {
		return err
	}
	return appendEvents(ctx, tx.transaction, audit.Event{
		Actor:   by,
		Action:  audit.ShareUpdated,
		Subject: strconv.FormatInt(s.ID, 10),
		Owner:   s.Owner.ID,
		Changes: audit.Changes{"tag": audit.NewChange(s.Tag, tag)},
	})
}
