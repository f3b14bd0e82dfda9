// Package blocks manages the hosts and URLs that no link may lead to, one by one and in blocklists.
package blocks

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// maxCursorLength bounds the text in a cursor, which comes from the client.
const maxCursorLength = 1000

// Service is safe for concurrent use.
type Service struct {
	db     *sqldb.DB
	caches *caches.Caches
	// loading lets one blocklist at a time be read into memory. It is a channel so that waiting can end with a context.
	loading chan struct{}
}

// New returns a Service.
func New(db *sqldb.DB, caches *caches.Caches) *Service {
	return &Service{db: db, caches: caches, loading: make(chan struct{}, 1)}
}

// List returns a page of the blocked hosts, by name.
func (s *Service) List(
	ctx context.Context, p auth.Principal, request paging.Request,
) (paging.Page[sqldb.BlockedHost], error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return paging.Page[sqldb.BlockedHost]{}, err
	}
	list := paging.List[sqldb.BlockedHost, string]{
		Name: "blocked",
		Key:  func(b sqldb.BlockedHost) string { return b.Host },
		Fetch: func(after string, limit int) ([]sqldb.BlockedHost, error) {
			if err := validate.Line("cursor", after, maxCursorLength); err != nil {
				return nil, err
			}
			return s.db.Blocks.List(ctx, after, limit)
		},
		FetchBefore: func(before string, limit int) ([]sqldb.BlockedHost, error) {
			if err := validate.Line("cursor", before, maxCursorLength); err != nil {
				return nil, err
			}
			return s.db.Blocks.ListBefore(ctx, before, limit)
		},
	}
	return list.Page(request)
}

// Add blocks a host and its subdomains, on any port. Existing links to them stop working, and new ones are rejected.
func (s *Service) Add(ctx context.Context, p auth.Principal, host string) (sqldb.BlockedHost, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return sqldb.BlockedHost{}, err
	}
	host, err := parseHost(host)
	if err != nil {
		return sqldb.BlockedHost{}, err
	}
	blocked, err := s.db.Blocks.Add(ctx, audit.ActorOf(p), host)
	if err != nil {
		return sqldb.BlockedHost{}, err
	}
	return blocked, s.caches.PolicyChanged(ctx)
}

// AddHosts is Add for up to sqldb.MaxBlocksAtOnce hosts. If one of them is invalid, it adds none.
func (s *Service) AddHosts(ctx context.Context, p auth.Principal, hosts []string) error {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return err
	}
	parsed := make([]string, len(hosts))
	for i, text := range hosts {
		host, err := parseHost(text)
		if err != nil {
			return err
		}
		parsed[i] = host
	}
	if err := s.db.Blocks.AddHosts(ctx, audit.ActorOf(p), parsed); err != nil {
		return err
	}
	return s.caches.PolicyChanged(ctx)
}

// Remove ends the block of a host. Other blocks may still cover the host or parts of it; see DescribeRemoval.
func (s *Service) Remove(ctx context.Context, p auth.Principal, host string) error {
	coverage, err := s.Coverage(p, host)
	if err != nil {
		return err
	}
	err = s.db.Blocks.Remove(ctx, audit.ActorOf(p), coverage.Host)
	if errs.KindOf(err) == errs.KindNotFound && len(coverage.Wider) > 0 {
		return errs.NotFound("%s is not on the list of blocked hosts, but is covered by %s; remove that instead",
			coverage.Host, nameBlocks(coverage.Wider))
	}
	if err != nil {
		return err
	}
	return s.caches.PolicyChanged(ctx)
}

// parseHost returns the stored form of a host.
func parseHost(text string) (string, error) {
	block, err := link.ParseBlockedHost("host", text)
	return string(block), err
}
