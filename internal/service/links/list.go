package links

import (
	"cmp"
	"context"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/search"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// The orders of List.
const (
	SortByCreated = "created" // newest first
	SortByClicks  = "clicks"  // most clicked first
)

// Filter selects among the links that a principal may see. An empty field, other than Owner, selects all.
type Filter struct {
	Search       string // words, as package search matches them
	Owner        string // the name of a user or a team; empty for authz.DefaultOwners
	Domain       string
	WithTags     sqldb.TagSet
	WithoutTags  sqldb.TagSet
	CreatedFrom  time.Time // inclusive
	CreatedTo    time.Time // inclusive
	Unexpired    bool
	NotExhausted bool // leaves out the links that have reached their click limit
}

// ListRequest asks for a page of links.
type ListRequest struct {
	Filter
	Criteria Criteria // take the place of the same parts of Filter
	Status   string   // one of link.Statuses, or empty for any
	Sort     string   // SortByCreated if empty
	Page     paging.Request
}

// List returns a page of the links that the principal may see and the request selects. A page of large links may
// end before its limit, and then has a cursor.
func (s *Service) List(ctx context.Context, p auth.Principal, request ListRequest) (paging.Page[*link.Link], error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return paging.Page[*link.Link]{}, err
	}
	request.Sort = cmp.Or(request.Sort, SortByCreated)
	query, err := s.toQuery(ctx, p, request)
	if err != nil {
		return paging.Page[*link.Link]{}, err
	}
	fetch := func(from *sqldb.Position, limit int, reverse bool) ([]*link.Link, error) {
		query.After = from
		query.Limit = limit
		query.Reverse = reverse
		return s.config.DB.Links.List(sqldb.WithScanUser(ctx, p.Account.ID), query)
	}
	list := paging.List[*link.Link, *sqldb.Position]{
		Name:  request.Sort,
		Key:   query.PositionOf,
		Fetch: func(after *sqldb.Position, limit int) ([]*link.Link, error) { return fetch(after, limit, false) },
		FetchBefore: func(before *sqldb.Position, limit int) ([]*link.Link, error) {
			return fetch(before, limit, true)
		},
	}
	return list.Page(request.Page)
}

// ListByID returns the links with the given IDs that still exist and that the principal may see, in no particular
// order.
func (s *Service) ListByID(ctx context.Context, p auth.Principal, ids []int64) ([]*link.Link, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return nil, err
	}
	found, err := s.config.DB.Links.ListByID(ctx, ids)
	return slices.DeleteFunc(found, func(l *link.Link) bool { return authz.AuthorizeLink(p, l) != nil }), err
}

// PositionOf returns a link's place in one of the orders of List.
func PositionOf(l *link.Link, sort string) sqldb.Position {
	return *sqldb.LinkQuery{ByClicks: sort == SortByClicks}.PositionOf(l)
}

// ListByOffset returns one page of the matching links that the principal may see, and the total number of matches.
// It may read all of them, and is for the APIs that number their pages. Those do not show the contents of rules and
// splits, so the links have only an empty rule in place of them.
func (s *Service) ListByOffset(
	ctx context.Context, p auth.Principal, filter Filter, request paging.OffsetRequest,
) (paging.OffsetPage[*link.Link], error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return paging.OffsetPage[*link.Link]{}, err
	}
	dbFilter, err := s.toDBFilter(ctx, p, filter)
	if err != nil {
		return paging.OffsetPage[*link.Link]{}, err
	}
	if err := request.Validate(paging.MaxLimit); err != nil {
		return paging.OffsetPage[*link.Link]{}, err
	}
	return s.config.DB.Links.ListByOffset(sqldb.WithScanUser(ctx, p.Account.ID), dbFilter, request)
}

// SumClicks returns the sum of the click totals of the links of authz.DefaultOwners.
func (s *Service) SumClicks(ctx context.Context, p auth.Principal) (int64, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return 0, err
	}
	ctx = sqldb.WithScanUser(ctx, p.Account.ID)
	return s.config.DB.Links.SumClicks(ctx, sqldb.LinkFilter{Owners: authz.DefaultOwners(p)})
}

// toQuery checks a request, and returns its query for the first page.
func (s *Service) toQuery(ctx context.Context, p auth.Principal, request ListRequest) (sqldb.LinkQuery, error) {
	if request.Criteria.Anonymous != "" || request.Criteria.Maker != "" {
		if err := authz.AuthorizeMakerFilter(p); err != nil {
			return sqldb.LinkQuery{}, err
		}
	}
	status := link.Status(request.Status)
	if status != "" && !slices.Contains(link.Statuses(), status) {
		return sqldb.LinkQuery{}, errs.Invalid("status",
			"%.80q is not a status; use one of %s", status, link.Statuses())
	}
	if request.Sort != SortByCreated && request.Sort != SortByClicks {
		return sqldb.LinkQuery{}, errs.Invalid("sort", "%.80q is not an order; use created or clicks", request.Sort)
	}
	filter, err := s.toDBFilter(ctx, p, request.Filter)
	if err == nil {
		err = request.Criteria.Apply(&filter)
	}
	return sqldb.LinkQuery{
		LinkFilter: filter,
		Status:     status,
		Now:        time.Now(),
		Policy:     s.config.Caches.Policy(),
		ByClicks:   request.Sort == SortByClicks,
	}, err
}

// toDBFilter checks a filter, turns its names into IDs, and limits it to what the principal may see. An unknown
// owner or domain is no error, and matches nothing.
func (s *Service) toDBFilter(ctx context.Context, p auth.Principal, filter Filter) (sqldb.LinkFilter, error) {
	words, err := search.Parse(filter.Search, s.findDomain)
	if err != nil {
		return sqldb.LinkFilter{}, err
	}
	for _, tags := range []sqldb.TagSet{filter.WithTags, filter.WithoutTags} {
		if _, err := cleanTags(tags.Names); err != nil {
			return sqldb.LinkFilter{}, err
		}
	}
	owners, err := s.config.Owners.SelectOrNone(ctx, p, filter.Owner)
	if err != nil {
		return sqldb.LinkFilter{}, err
	}

	dbFilter := sqldb.LinkFilter{
		Owners:       owners,
		Search:       words,
		WithTags:     filter.WithTags,
		WithoutTags:  filter.WithoutTags,
		CreatedFrom:  filter.CreatedFrom,
		CreatedTo:    filter.CreatedTo,
		NotExhausted: filter.NotExhausted,
	}
	if filter.Unexpired {
		dbFilter.UnexpiredAt = time.Now()
	}
	if filter.Domain != "" {
		domain, err := s.config.Domains.Lookup(filter.Domain)
		if err != nil {
			dbFilter.Owners = auth.Owners{}
		}
		dbFilter.Domain = &domain.ID
	}
	return dbFilter, nil
}

// findDomain is a search.DomainFinder.
func (s *Service) findDomain(name string) (id int64, ok bool) {
	domain, err := s.config.Domains.Lookup(name)
	return domain.ID, err == nil
}
