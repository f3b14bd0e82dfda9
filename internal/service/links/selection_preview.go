package links

import (
	"context"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

const (
	// previewTimeout is how long Preview counts before it settles for a lower bound.
	previewTimeout = 8 * time.Second
	// previewExamples is how many links a Preview names.
	previewExamples = 5
)

// Preview describes the links of a Selection, for a person who is about to act on them.
type Preview struct {
	link.Count
	Unchangeable int       // how many of them the principal may not edit or delete
	NewestAt     time.Time // when the newest was created
}

// Preview counts the links of a selection. It leaves out the codes that have no link.
func (s *Service) Preview(ctx context.Context, p auth.Principal, selection Selection) (Preview, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return Preview{}, err
	}
	source, err := s.open(ctx, p, selection, func(link.Ref) {})
	if err != nil {
		return Preview{}, err
	}
	limited, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()

	var preview Preview
	for {
		page, err := source.next(limited)
		isTooSlow := limited.Err() != nil || errors.Is(err, sqldb.ErrScanTooLong) || errors.Is(err, sqldb.ErrScansBusy)
		preview.Partial = err != nil && isTooSlow && preview.Total > 0
		switch {
		case preview.Partial:
			return preview, nil
		case err != nil || len(page) == 0:
			return preview, err
		}
		for _, l := range page {
			preview.add(l, s.Status(l), authz.AuthorizeLinkChange(p, l) == nil)
		}
	}
}

// checkConfirmed returns a conflict if more links match a request's filter than were confirmed.
func (s *Service) checkConfirmed(ctx context.Context, p auth.Principal, request BulkRequest) error {
	if request.Confirmed == 0 || request.Filter == nil {
		return nil
	}
	current, err := s.Preview(ctx, p, request.Selection)
	if err != nil || current.Total <= request.Confirmed {
		return err
	}
	return errs.Conflict("", "%s match by now, and not %d; nothing was changed, so check them and try again",
		current.Count, request.Confirmed)
}

func (p *Preview) add(l *link.Link, status link.Status, isChangeable bool) {
	p.Total++
	if status == link.StatusActive {
		p.Active++
	}
	if !isChangeable {
		p.Unchangeable++
	}
	if l.CreatedAt.After(p.NewestAt) {
		p.NewestAt = l.CreatedAt
	}
	if len(p.Examples) < previewExamples {
		p.Examples = append(p.Examples, link.Example{Link: l, URL: l.URL})
	}
}
