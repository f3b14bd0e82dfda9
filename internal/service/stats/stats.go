// Package stats builds reports of the recorded clicks, for one link or for an overview of many.
//
// A Query is first resolved to a period, which is a range of whole quarter-hours divided into the buckets of a time
// series (period.go, buckets.go). The stored rollups of that range are then merged into one click.Aggregate, from
// which the Report is made (report.go). An overview also ranks the most clicked links (top_links.go).
//
// Since a report reads rollups and never single clicks, its cost depends on the length of its range, and not on the
// number of clicks or links.
package stats

import (
	"context"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
)

// Service reads statistics. It is safe for concurrent use.
type Service struct {
	db      *sqldb.DB
	log     *eventlog.Log
	users   *accounts.Users
	domains *domains.Service
}

// New returns a Service.
func New(db *sqldb.DB, log *eventlog.Log, users *accounts.Users, domains *domains.Service) *Service {
	return &Service{db: db, log: log, users: users, domains: domains}
}

// OfLink returns the statistics of a link. It returns link.ErrNotFound if the principal may not see the link.
func (s *Service) OfLink(ctx context.Context, p auth.Principal, l *link.Link, q Query) (*Report, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	if err := authz.AuthorizeLink(p, l); err != nil {
		return nil, err
	}
	selection, err := s.SelectOfLink(ctx, l, q.Filter)
	if err != nil {
		return nil, err
	}
	if q.Filter.narrowing() != "" {
		return s.readFiltered(ctx, selection, q)
	}
	report, aggregate, err := s.readReport(ctx, click.OfLink(l.ID), q)
	if err != nil {
		return nil, err
	}
	if l.Opts().HasRulesOrSplit() || len(aggregate.Top(click.Targets, 1)) > 0 {
		report.Targets = targetBreakdown(aggregate, l, report.humanClicks())
	}
	return report, nil
}

// Overview returns the statistics of all links of the named owner. An empty name means all links that the principal
// may see. Clicks on links that have since been deleted are included.
//
// The error for a user whose links the principal may not see is the same as for one who does not exist.
func (s *Service) Overview(ctx context.Context, p auth.Principal, ownerName string, q Query) (*Report, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	owners, err := s.users.OwnersNamed(ctx, p, ownerName)
	if err != nil {
		return nil, err
	}
	if owners.None() {
		return nil, errs.NotFound("there is no user named %.80q", ownerName)
	}

	selection, err := s.SelectOfOwners(ctx, owners, q.Filter)
	if err != nil {
		return nil, err
	}
	if q.Filter.narrowing() != "" {
		return s.readFiltered(ctx, selection, q)
	}

	subject := click.Everything
	if !owners.All() {
		subject = click.OfOwner(owners.UserID())
	}
	report, aggregate, err := s.readReport(ctx, subject, q)
	if err != nil {
		return nil, err
	}
	report.Links, err = s.topLinks(ctx, owners, report, aggregate.Links())
	return report, err
}

// readReport returns a report without Targets and Links, and the aggregate from which the caller can add those.
func (s *Service) readReport(ctx context.Context, subject click.Subject, q Query) (*Report, *click.Aggregate, error) {
	p, err := q.resolve(time.Now())
	if err != nil {
		return nil, nil, err
	}
	var aggregate click.Aggregate
	from := p.from.Unix()
	to := p.to.Unix()
	err = s.db.Rollups.Aggregates(ctx, subject, from, to, func(encoded []byte) error {
		return aggregate.AddBetween(encoded, from, to)
	})
	if err != nil {
		return nil, nil, err
	}
	return newReport(p, &aggregate), &aggregate, nil
}
