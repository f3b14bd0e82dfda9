package clicks

import (
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/stats"
)

// Query selects single clicks, as the user wrote it. The zero Query selects all that are kept.
type Query struct {
	// From and To are each an RFC 3339 time, or a date that stands for that whole day in Zone.
	From, To string
	// Zone is an IANA name. The default is UTC.
	Zone   string
	Filter stats.Filter
}

// selection is what a valid Query selects among the clicks that a principal may see.
type selection struct {
	click.Selection
	zone *time.Location
}

// selectOfLink returns link.ErrNotFound if the principal may not see the link.
func (s *Service) selectOfLink(ctx context.Context, p auth.Principal, l *link.Link, q Query) (selection, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return selection{}, err
	}
	if err := authz.AuthorizeLink(p, l); err != nil {
		return selection{}, err
	}
	filtered, err := s.config.Stats.SelectOfLink(ctx, l, q.Filter)
	if err != nil {
		return selection{}, err
	}
	return s.withRange(filtered, q)
}

// selectOfOwner takes an empty name for authz.DefaultOwners.
func (s *Service) selectOfOwner(ctx context.Context, p auth.Principal, ownerName string, q Query) (selection, error) {
	owners, err := s.selectOwners(ctx, p, ownerName)
	if err != nil {
		return selection{}, err
	}
	filtered, err := s.config.Stats.SelectOfOwners(ctx, owners, q.Filter)
	if err != nil {
		return selection{}, err
	}
	return s.withRange(filtered, q)
}

func (s *Service) selectOwners(ctx context.Context, p auth.Principal, ownerName string) (auth.Owners, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return auth.Owners{}, err
	}
	return s.config.Owners.Select(ctx, p, ownerName)
}

func (s *Service) withRange(filtered click.Selection, q Query) (selection, error) {
	if err := s.config.Stats.RequireLog(""); err != nil {
		return selection{}, err
	}
	r, err := stats.ParseRange(q.From, q.To, q.Zone)
	if err != nil {
		return selection{}, err
	}
	filtered.From = r.From
	filtered.To = r.To
	return selection{Selection: filtered, zone: r.Zone}, nil
}
