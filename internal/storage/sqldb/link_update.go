package sqldb

import (
	"context"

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
		l        *link.Link
		isMoved  bool
		hadMaker bool
	)
	err := s.withFeedLock(ctx, linkRetryKey(key.Domain, key.Code), func(tx *changeTx) (err error) {
		l, err = findLink(ctx, tx, key.Domain, key.Code)
		if err != nil {
			return err
		}
		before := *l
		hadMaker = l.Maker != ""
		if err := edit(l); err != nil {
			return err
		}
		isMoved = l.Owner != before.Owner
		if isMoved {
			recipient, err := requireRecipient(ctx, tx, l.Owner)
			if err != nil {
				return err
			}
			l.OwnerName = recipient.Name
			l.Maker = ""
		}
		changes := audit.DiffLinks(&before, l)
		if len(changes) == 0 {
			return nil
		}
		return saveEdits(ctx, tx, by, linkEdit{before: &before, after: l, changes: changes, revertedTo: revertedTo})
	})
	if err == nil && isMoved {
		s.settleMovesOf(ctx, linkScope(l.ID))
		if hadMaker {
			s.eraser.request()
		}
	}
	return l, err
}
