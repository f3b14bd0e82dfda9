package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// Update finds a link as Find does, lets edit change it, and stores and returns the result as a new version. If edit
// changes nothing, the version stays. If it returns an error, nothing changes and Update returns that error.
//
// Update may call edit several times, each with a fresh copy of the link. To move the link, edit sets its Owner and
// OwnerName. It must replace the link's slices and options, and not write into them.
func (s *LinkStore) Update(
	ctx context.Context, by audit.Actor, domain int64, code string, edit func(*link.Link) error,
) (*link.Link, error) {
	return s.update(ctx, by, link.Key{Domain: domain, Code: code}, 0, edit)
}

// Revert is Update for an edit that puts back an earlier version of a link, which the history then says.
func (s *LinkStore) Revert(
	ctx context.Context, by audit.Actor, l *link.Link, version int64, edit func(*link.Link) error,
) (*link.Link, error) {
	return s.update(ctx, by, link.Key{Domain: l.Domain, Code: l.Code}, version, func(current *link.Link) error {
		if current.ID != l.ID { // The link has been deleted, and its code used again.
			return link.ErrNotFound
		}
		return edit(current)
	})
}

func (s *LinkStore) update(
	ctx context.Context, by audit.Actor, key link.Key, revertedTo int64, edit func(*link.Link) error,
) (*link.Link, error) {
	var (
		l       *link.Link
		isMoved bool
	)
	err := s.withFeedLock(ctx, linkRetryKey(key.Domain, key.Code), func(tx *changeTx) (err error) {
		l, err = findLink(ctx, tx, key.Domain, key.Code)
		if err != nil {
			return err
		}
		before := *l
		if err := edit(l); err != nil {
			return err
		}
		isMoved = l.Owner != before.Owner
		return saveVersion(ctx, tx, by, &before, l, revertedTo)
	})
	if err == nil && isMoved {
		s.settleMovesOf(ctx, linkScope(l.ID))
	}
	return l, err
}

// saveVersion stores an edited link with its history and its event, unless it equals the link before the edit.
func saveVersion(ctx context.Context, tx *changeTx, by audit.Actor, before, edited *link.Link, revertedTo int64) error {
	isMoved := edited.Owner != before.Owner
	if isMoved {
		recipient, err := requireRecipient(ctx, tx, edited.Owner)
		if err != nil {
			return err
		}
		edited.OwnerName = recipient.Name
	}
	changes := audit.DiffLinks(before, edited)
	if len(changes) == 0 {
		return nil
	}
	if err := addVersions(ctx, tx.transaction, by, changes, edited); err != nil {
		return err
	}
	if err := markRevert(ctx, tx.transaction, edited, revertedTo); err != nil {
		return err
	}
	if err := saveFormerTargets(ctx, tx.transaction, edited, slices.Collect(before.Targets())); err != nil {
		return err
	}
	if err := saveEditedLink(ctx, tx, edited); err != nil {
		return err
	}
	if err := saveExternalID(ctx, tx, before, edited); err != nil {
		return err
	}
	if err := unscheduleDeletions(ctx, tx, before); err != nil {
		return err
	}
	if err := scheduleDeletions(ctx, tx, edited); err != nil {
		return err
	}
	if err := deleteTags(ctx, tx, before); err != nil {
		return err
	}
	if err := insertTags(ctx, tx, edited); err != nil {
		return err
	}

	event := linkEvent(by, audit.LinkUpdated, edited)
	event.Links[0].RevertedTo = revertedTo
	event.Changes = audit.RedactLink(changes)
	if isMoved {
		event.FormerOwner = before.Owner
		if err := moveClicks(ctx, tx, []int64{edited.ID}, before.Owner, edited.Owner); err != nil {
			return err
		}
	}
	return appendEvents(ctx, tx.transaction, event)
}

// saveEditedLink stores an edited link's own row, and its click limit.
func saveEditedLink(ctx context.Context, tx *changeTx, l *link.Link) error {
	if err := saveClickLimit(ctx, tx, l); err != nil {
		return err
	}
	key := l.Key()
	tx.invalidate(key)
	_, err := tx.ExecContext(ctx, `
		UPDATE links SET (`+editableColumns+`, version, updated_at)
			= ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		WHERE domain_id = $14 AND key = $15`,
		append(editableValues(l), l.Version, l.UpdatedAt.UnixMilli(), key.Domain, key.Code)...)
	return wrap("update link", err)
}
