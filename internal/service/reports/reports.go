// Package reports takes visitors' reports of abusive links, and lets admins work through them.
//
// submit.go is the visitor's side, which reveals nothing about any link. This file reads the queue, and decide.go and
// plan.go act on a report.
package reports

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"atajo/internal/core/abuse"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/blocks"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/makers"
	"atajo/internal/storage/sqldb"
)

// AllStatuses asks List for the reports of every status.
const AllStatuses = "all"

// Config is what a Service needs.
type Config struct {
	DB      *sqldb.DB
	Caches  *caches.Caches
	Domains *domains.Service
	Links   *links.Service
	Blocks  *blocks.Service
	Makers  *makers.Service
	Users   *accounts.Users

	SharedBuckets ratelimit.SharedBuckets // may be nil
}

// Service is safe for concurrent use.
type Service struct {
	config       Config
	addressLimit *ratelimit.AddressLimiter
	nodeLimit    *ratelimit.Limiter
	changed      chan struct{} // tells Run that this process has changed a report
	rateLimited  atomic.Int64  // how many reports were refused for a limit
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{
		config:       config,
		addressLimit: ratelimit.NewAddressLimiter(addressRate(), config.SharedBuckets),
		nodeLimit:    ratelimit.NewLimiter(nodeRate(), nil),
		changed:      make(chan struct{}, 1),
	}
}

// Case is a report together with what an admin needs to judge it.
type Case struct {
	*abuse.Report
	// Link is the link that has the reported code now, or nil. It is not the reported link if that was deleted, and
	// its code used again.
	Link *link.Link
	// Targets holds every URL to which Link can send a visitor.
	Targets []string
	// ReportedTargets is Targets as they were at the time of the report. It is empty once that link is deleted.
	ReportedTargets []string
}

// IsRetargeted reports whether the short link leads elsewhere than when it was reported.
func (c Case) IsRetargeted() bool {
	return c.Link != nil && !slices.Equal(c.Targets, c.ReportedTargets)
}

// CanLock reports whether there is a link that the report justifies locking: the reported one, or one that the same
// owner has made with its code.
func (c Case) CanLock() bool {
	return c.Link != nil && (c.Link.ID == c.LinkID || c.OwnerName != "" && c.OwnerName == c.Link.OwnerName)
}

// HasQuery reports whether a reported target has a query, without which blockPath does the same as blockUrl.
func (c Case) HasQuery() bool {
	return slices.ContainsFunc(c.ReportedTargets, func(target string) bool { return strings.Contains(target, "?") })
}

// size estimates the bytes of the case's text.
func (c Case) size() int {
	size := len(c.Address) + len(c.Reason)
	for _, target := range slices.Concat(c.Targets, c.ReportedTargets) {
		size += len(target)
	}
	return size
}

// Get returns a report.
func (s *Service) Get(ctx context.Context, p auth.Principal, id int64) (Case, error) {
	if err := authz.Authorize(p, authz.ManageReports); err != nil {
		return Case{}, err
	}
	report, err := s.config.DB.Reports.Get(ctx, id)
	if err != nil {
		return Case{}, err
	}
	return s.caseOf(ctx, report)
}

// List returns a page of the reports with a status, the newest first. An empty status means the open ones.
func (s *Service) List(
	ctx context.Context, p auth.Principal, status string, request paging.Request,
) (paging.Page[Case], error) {
	if err := authz.Authorize(p, authz.ManageReports); err != nil {
		return paging.Page[Case]{}, err
	}
	only := cmp.Or(abuse.Status(status), abuse.StatusOpen)
	if status == AllStatuses {
		only = ""
	} else if !slices.Contains(abuse.Statuses(), only) {
		return paging.Page[Case]{}, errs.Invalid("status",
			"%.80q is not a status; use open, resolved, dismissed, unmatched or all", status)
	}
	list := paging.List[Case, int64]{
		Name: "reports",
		Key:  func(c Case) int64 { return c.ID },
		Fetch: func(after int64, limit int) ([]Case, error) {
			return s.fetch(ctx, sqldb.ReportQuery{Status: only, From: after, Limit: limit})
		},
		FetchBefore: func(before int64, limit int) ([]Case, error) {
			return s.fetch(ctx, sqldb.ReportQuery{Status: only, From: before, Limit: limit, Backward: true})
		},
	}
	return list.Page(request)
}

// CountOpen returns the number of open reports.
func (s *Service) CountOpen(ctx context.Context, p auth.Principal) (int, error) {
	if err := authz.Authorize(p, authz.ManageReports); err != nil {
		return 0, err
	}
	return s.config.DB.Reports.CountOpen(ctx)
}

// fetch returns the cases of a query, or those that fit in a page with paging.ErrTruncated.
func (s *Service) fetch(ctx context.Context, query sqldb.ReportQuery) ([]Case, error) {
	found, err := s.config.DB.Reports.List(ctx, query)
	if err != nil {
		return nil, err
	}
	var (
		cases []Case
		bytes int
	)
	for _, report := range found {
		if bytes > paging.MaxBytes {
			return cases, paging.ErrTruncated
		}
		c, err := s.caseOf(ctx, report)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
		bytes += c.size()
	}
	return cases, nil
}

func (s *Service) caseOf(ctx context.Context, report *abuse.Report) (Case, error) {
	c := Case{Report: report}
	if !report.IsMatched() {
		return c, nil
	}
	l, err := s.config.DB.Links.Find(ctx, report.Key.Domain, report.Key.Code)
	if err == nil && l.ID == report.LinkID {
		c.ReportedTargets, err = s.targetsAt(ctx, l, report.LinkVersion)
	}
	if errors.Is(err, link.ErrNotFound) {
		return c, nil
	}
	if err != nil {
		return Case{}, err
	}
	c.Link = l
	c.Targets = targetsOf(&l.Route)
	return c, nil
}

// targetsAt returns the targets that a link had in one of its versions.
func (s *Service) targetsAt(ctx context.Context, l *link.Link, version int64) ([]string, error) {
	state, err := s.config.DB.Links.StateAt(ctx, l, version)
	if err != nil {
		return nil, err
	}
	options := link.Options{Rules: state.Rules, Split: state.Split, ExpiredURL: state.ExpiredURL}
	return targetsOf(&link.Route{URL: state.URL, Options: &options}), nil
}

// targetsOf returns each URL to which a link can send a visitor, once. Its own URL is the first.
func targetsOf(route *link.Route) []string {
	var targets []string
	route.FindURL(func(url string) bool {
		if !slices.Contains(targets, url) {
			targets = append(targets, url)
		}
		return false
	})
	return targets
}
