// Package stats builds reports of the recorded clicks, for one link or for an overview of many.
//
// A Query is first resolved to a period, which is a range of whole quarter-hours divided into the buckets of a time
// series (period.go, buckets.go), and its Filter to a selection of clicks (filter.go). A reader then collects the
// counts of that range (reader.go, counts.go), from which the Report is made (report.go).
//
// A filtered query scans the log of single clicks. An unfiltered one reads the rollups, whose cost depends on the
// length of the range and not on the number of clicks, and scans only for what they cannot answer exactly
// (unfiltered.go). Whatever is still not exact is named in the report's notes (notes.go).
package stats

import (
	"context"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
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
	owners  *accounts.Owners
	domains *domains.Service
}

// New returns a Service.
func New(db *sqldb.DB, log *eventlog.Log, owners *accounts.Owners, domains *domains.Service) *Service {
	return &Service{db: db, log: log, owners: owners, domains: domains}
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
	return s.report(ctx, p, l, selection, q)
}

// Overview returns the statistics of all links of the named owner. An empty name means authz.DefaultOwners.
// Clicks on links that have since been deleted are included, unless the query has a filter.
//
// The error for an owner whose links the principal may not see is the same as for one that does not exist.
func (s *Service) Overview(ctx context.Context, p auth.Principal, ownerName string, q Query) (*Report, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	owners, err := s.owners.Select(ctx, p, ownerName)
	if err != nil {
		return nil, err
	}

	selection, err := s.SelectOfOwners(ctx, owners, q.Filter)
	if err != nil {
		return nil, err
	}
	return s.report(ctx, p, nil, selection, q)
}

// CountClicks returns all recorded clicks on the links of authz.DefaultOwners, and how many of them bots made. It
// never scans the log.
func (s *Service) CountClicks(ctx context.Context, p auth.Principal) (clicks, bots int64, err error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return 0, 0, err
	}
	owners := authz.DefaultOwners(p)
	if owners.None() {
		return 0, 0, nil
	}
	end := time.Now().Add(quarterHour).Truncate(quarterHour)
	rollups, err := s.readRollups(ctx, subjectOf(click.Selection{Owners: owners}), 0, end.Unix())
	if err != nil {
		return 0, 0, err
	}
	total := rollups.sum()
	return total.clicks, total.bots, nil
}

// report returns the report of a selection that has no range yet. l is nil for an overview.
func (s *Service) report(
	ctx context.Context, principal auth.Principal, l *link.Link, selection click.Selection, q Query,
) (*Report, error) {
	ctx = sqldb.WithScanUser(ctx, principal.Account.ID)
	return s.read(ctx, &reader{link: l, selection: selection}, q)
}

// read completes a reader that says what to read with the range of a query, and returns its report.
func (s *Service) read(ctx context.Context, r *reader, q Query) (*Report, error) {
	p, err := q.resolve(time.Now())
	if err != nil {
		return nil, err
	}
	filterName := q.Filter.narrowing()
	if filterName != "" {
		if err := s.RequireLog(filterName); err != nil {
			return nil, err
		}
	}

	r.Service = s
	r.selection.From = p.from.Unix()
	r.selection.To = p.to.Unix()
	r.isFiltered = filterName != ""
	r.zone = p.from.Location()
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	report, err := r.report(ctx, p)
	if err != nil || q.Compare == "" {
		return report, err
	}
	return report, r.addPrevious(ctx, report)
}
