// Package shares manages the secret addresses at which an outsider reads the statistics of one link or one tag
// (shares.go, create.go), and decides what such an address shows (page.go).
package shares

import (
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/core/share"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
)

const (
	// visitsPerMinute is how often one client address may open a share's page, or try to.
	visitsPerMinute = 300
	// reportsPerMinute is how many reports one share gives, to all of its readers together.
	reportsPerMinute = 120
	// maxWaitingReports is how many requests may wait on a node for the one report of a share that is being read.
	maxWaitingReports = 16
)

// Config is what a Service needs.
type Config struct {
	DB      *sqldb.DB
	Owners  *accounts.Owners
	Domains *domains.Service
	Links   *links.Service
	Stats   *stats.Service
	// SharedBuckets, if not nil, make the rate limits hold over all nodes together.
	SharedBuckets ratelimit.SharedBuckets
}

// Service manages shares. It is safe for concurrent use.
type Service struct {
	config Config
	db     *sqldb.DB

	visits  *ratelimit.AddressLimiter
	reports *ratelimit.Limiter
	readers *ratelimit.Slots
}

// New returns a Service.
func New(config Config) *Service {
	shared := config.SharedBuckets
	return &Service{
		config:  config,
		db:      config.DB,
		visits:  ratelimit.NewAddressLimiter(ratelimit.Rate{N: visitsPerMinute, Per: time.Minute}, shared),
		reports: ratelimit.NewLimiter(ratelimit.Rate{N: reportsPerMinute, Per: time.Minute}, shared),
		readers: ratelimit.NewSlots(1, maxWaitingReports),
	}
}

// WhyStopped says why a share's address answers 404 at present, or returns "" if it works.
func WhyStopped(s *share.Share) string {
	if err := authz.AuthorizeSharedPage(s); err != nil {
		return err.Error()
	}
	return ""
}

// MakerName returns who made a share, as the audit log names them.
func MakerName(s *share.Share) string {
	if s.Maker.Anonymous() {
		return audit.CommandLineActor
	}
	return s.Maker.Account.Name
}

// List returns an owner's shares, the newest first. An empty owner means authz.DefaultOwners.
func (s *Service) List(
	ctx context.Context, p auth.Principal, owner string, request paging.Request,
) (paging.Page[*share.Share], error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return paging.Page[*share.Share]{}, err
	}
	owners, err := s.config.Owners.Select(ctx, p, owner)
	if err != nil {
		return paging.Page[*share.Share]{}, err
	}
	return paging.List[*share.Share, int64]{
		Name: "shares",
		Key:  func(listed *share.Share) int64 { return listed.ID },
		Fetch: func(after int64, limit int) ([]*share.Share, error) {
			return s.db.Shares.List(ctx, sqldb.ShareQuery{Owners: owners, After: after, Limit: limit})
		},
		FetchBefore: func(before int64, limit int) ([]*share.Share, error) {
			return s.db.Shares.List(ctx, sqldb.ShareQuery{Owners: owners, After: before, Reverse: true, Limit: limit})
		},
	}.Page(request)
}

// GetToRevoke returns a share if the principal may revoke it.
func (s *Service) GetToRevoke(ctx context.Context, p auth.Principal, id int64) (*share.Share, error) {
	if err := authz.Authorize(p, authz.ManageShares); err != nil {
		return nil, err
	}
	found, err := s.db.Shares.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if !authz.CanSee(p, found.Owner.ID) {
		return nil, share.ErrNotFound
	}
	return found, authz.AuthorizeFor(p, authz.ManageShares, found.Owner)
}

// Revoke ends a share, at once on every node.
func (s *Service) Revoke(ctx context.Context, p auth.Principal, id int64) error {
	if _, err := s.GetToRevoke(ctx, p, id); err != nil {
		return err
	}
	return s.db.Shares.Delete(ctx, audit.ActorOf(p), id)
}
