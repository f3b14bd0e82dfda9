// Package makers lets admins see who makes anonymous links, and stop them. A maker is a keyed hash of a client's
// address, which package links stores with each anonymous link.
package makers

import (
	"cmp"
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// Addresses change hands, so every refusal ends.
const (
	DefaultRefusalDays = 30
	MaxRefusalDays     = 366

	day = 24 * time.Hour
	// refusalTimeout bounds the write of a refusal, whose context has no deadline.
	refusalTimeout = 30 * time.Second
)

// The orders of List.
const (
	SortByLinks  = "links"  // most links first
	SortByRecent = "recent" // latest link first
)

// Service is safe for concurrent use.
type Service struct {
	db    *sqldb.DB
	links *links.Service
}

// New returns a Service.
func New(db *sqldb.DB, linkService *links.Service) *Service {
	return &Service{db: db, links: linkService}
}

// ListRequest asks for a page of makers.
type ListRequest struct {
	Since   time.Time // leaves out the makers whose last link is older
	Refused string    // "true", "false", or empty for all
	Sort    string    // SortByLinks if empty
	Page    paging.Request
}

// List returns a page of the makers who have links or are refused.
func (s *Service) List(ctx context.Context, p auth.Principal, request ListRequest) (paging.Page[sqldb.Maker], error) {
	if err := authz.Authorize(p, authz.ManageMakers); err != nil {
		return paging.Page[sqldb.Maker]{}, err
	}
	sort := cmp.Or(request.Sort, SortByLinks)
	if sort != SortByLinks && sort != SortByRecent {
		return paging.Page[sqldb.Maker]{}, errs.Invalid("sort", "%.80q is not an order; use links or recent", sort)
	}
	refused, err := links.ParseBoolFilter("refused", request.Refused)
	if err != nil {
		return paging.Page[sqldb.Maker]{}, err
	}

	fetcher := func(reverse bool) func(*sqldb.MakerPosition, int) ([]sqldb.Maker, error) {
		return func(from *sqldb.MakerPosition, limit int) ([]sqldb.Maker, error) {
			if from != nil && !link.Storable(from.Hash) {
				return nil, errs.WithCode(errs.CodeCursorInvalid, errs.Invalid("cursor", "is not from this list"))
			}
			return s.db.Makers.List(ctx, sqldb.MakerQuery{
				ActiveSince: request.Since,
				Refused:     refused,
				ByLastLink:  sort == SortByRecent,
				Reverse:     reverse,
				After:       from,
				Limit:       limit,
			})
		}
	}
	list := paging.List[sqldb.Maker, *sqldb.MakerPosition]{
		Name:        "makers by " + sort,
		Key:         func(m sqldb.Maker) *sqldb.MakerPosition { return &m.Position },
		Fetch:       fetcher(false),
		FetchBefore: fetcher(true),
	}
	return list.Page(request.Page)
}

// Get returns one maker.
func (s *Service) Get(ctx context.Context, p auth.Principal, maker string) (sqldb.Maker, error) {
	hash, err := authorizeAndParse(p, maker)
	if err != nil {
		return sqldb.Maker{}, err
	}
	return s.db.Makers.Find(ctx, hash)
}

// Retention returns how long an anonymous link keeps its maker, or 0 if it gets none.
func (s *Service) Retention(ctx context.Context, p auth.Principal) (time.Duration, error) {
	if err := authz.Authorize(p, authz.ManageMakers); err != nil {
		return 0, err
	}
	settings, err := s.db.Settings.Server(ctx)
	return settings.MakerRetention, err
}

// Result says what Stop or Allow has done. Its BulkResult counts the links that were locked or unlocked.
type Result struct {
	links.BulkResult
	Maker sqldb.Maker // as it is afterwards
}

// Stop refuses a maker's new links on every node, for DefaultRefusalDays unless it is refused already, and then locks
// all its links. That takes as long as it needs, so ctx should have no deadline. After an error, another call does the
// rest.
func (s *Service) Stop(ctx context.Context, p auth.Principal, maker string) (Result, error) {
	return s.StopUntil(ctx, p, maker, time.Time{})
}

// StopUntil is Stop with a refusal that ends at the given time, unless that is zero.
func (s *Service) StopUntil(ctx context.Context, p auth.Principal, maker string, until time.Time) (Result, error) {
	hash, err := authorizeAndParse(p, maker)
	if err != nil {
		return Result{}, err
	}
	now := time.Now()
	if !until.IsZero() && (!until.After(now) || until.After(now.Add(MaxRefusalDays*day))) {
		return Result{}, errs.Invalid("until",
			"must lie ahead, by at most %d days, since addresses change hands", MaxRefusalDays)
	}
	refused, err := s.setRefusal(ctx, p, hash, func(m sqldb.Maker) time.Time {
		return links.StoredTime(cmp.Or(until, m.RefusedUntil, now.Add(DefaultRefusalDays*day)))
	})
	if err != nil {
		return Result{}, err
	}
	return s.setLocked(ctx, p, refused, true)
}

// Allow lifts a maker's refusal, if it has one. With unlock it then unlocks all its links, as Stop locks them.
func (s *Service) Allow(ctx context.Context, p auth.Principal, maker string, unlock bool) (Result, error) {
	hash, err := authorizeAndParse(p, maker)
	if err != nil {
		return Result{}, err
	}
	allowed, err := s.setRefusal(ctx, p, hash, func(sqldb.Maker) time.Time { return time.Time{} })
	if err != nil || !unlock {
		return Result{Maker: allowed}, err
	}
	return s.setLocked(ctx, p, allowed, false)
}

func (s *Service) setRefusal(
	ctx context.Context, p auth.Principal, hash string, choose func(sqldb.Maker) time.Time,
) (sqldb.Maker, error) {
	ctx, cancel := context.WithTimeout(ctx, refusalTimeout)
	defer cancel()
	return s.db.Makers.SetRefusal(ctx, audit.ActorOf(p), hash, choose)
}

func (s *Service) setLocked(ctx context.Context, p auth.Principal, maker sqldb.Maker, locked bool) (Result, error) {
	filter := links.SelectionFilter{Criteria: links.Criteria{Maker: maker.Hash}}
	changed, err := s.links.Bulk(ctx, p, links.BulkRequest{
		Selection: links.Selection{Filter: &filter},
		Set:       links.Fields{Locked: &locked},
	})
	return Result{BulkResult: changed, Maker: maker}, err
}

func authorizeAndParse(p auth.Principal, maker string) (hash string, err error) {
	if err := authz.Authorize(p, authz.ManageMakers); err != nil {
		return "", err
	}
	return link.ParseMaker(maker)
}
