package links

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
)

// MaxSelectedCodes is the most links that a Selection names one by one.
const MaxSelectedCodes = 2000

// Selection picks links, either by their codes or by the filters of a list.
type Selection struct {
	Refs   []link.Ref
	Filter *SelectionFilter
}

// NewSelection returns the selection of a request in which one domain serves both its codes and its filter. If it has
// codes and another filter, the selection has both, and is rejected when it is used.
func NewSelection(refs []link.Ref, domain string, filter SelectionFilter) Selection {
	if len(refs) > 0 && filter.IsEmpty() {
		return Selection{Refs: refs}
	}
	filter.Domain = domain
	return Selection{Refs: refs, Filter: &filter}
}

// SelectionFilter selects the links that List returns for the same values. Unlike there, an unknown owner or domain
// is an error.
type SelectionFilter struct {
	Search   string
	Owner    string // empty for authz.DefaultOwners
	Domain   string
	Status   string
	Criteria Criteria
	// NewestAt, unless it is zero, leaves out the links that were created later. It keeps a change to the links that
	// a Preview has counted.
	NewestAt time.Time
	// All confirms that a filter without conditions is meant, which a delete requires.
	All bool
}

// Narrows reports whether the filter may leave out some of its owner's links.
func (f SelectionFilter) Narrows() bool {
	return cmp.Or(strings.TrimSpace(f.Search), f.Domain, f.Status) != "" || !f.Criteria.SelectsAll()
}

// IsEmpty reports whether the filter has no condition, not even an owner.
func (f SelectionFilter) IsEmpty() bool { return f.Owner == "" && !f.Narrows() }

func (s Selection) validate() error {
	switch {
	case s.Filter != nil && len(s.Refs) > 0:
		return errs.Invalid("codes", "cannot be combined with a filter; give one of the two")
	case s.Filter == nil && len(s.Refs) == 0:
		return errs.Invalid("codes", "names no link; give some codes, or a filter")
	case len(s.Refs) > MaxSelectedCodes:
		return errs.Invalid("codes", "there are %d; give at most %d, or a filter", len(s.Refs), MaxSelectedCodes)
	default:
		return nil
	}
}

// linkSource reads the links of a Selection in pages of bounded size. It returns each link once.
type linkSource interface {
	// next returns the next page, which is empty at the end.
	next(ctx context.Context) ([]*link.Link, error)
	// reread returns the present state of a link from a page, or nil if it is no longer selected.
	reread(ctx context.Context, l *link.Link) (*link.Link, error)
}

// open checks a selection and returns its links. It calls missing for each code that has no link which the principal
// may see.
func (s *Service) open(
	ctx context.Context, p auth.Principal, selection Selection, missing func(link.Ref),
) (linkSource, error) {
	if err := selection.validate(); err != nil {
		return nil, err
	}
	if selection.Filter != nil {
		query, err := s.queryOf(ctx, p, *selection.Filter)
		return &filterSource{store: s.config.DB.Links, query: query, userID: p.Account.ID}, err
	}
	for _, ref := range selection.Refs {
		if _, err := s.config.Domains.Lookup(ref.Domain); err != nil {
			return nil, errs.Invalid("domain", "%s", err)
		}
	}
	return &refSource{service: s, principal: p, refs: selection.Refs, seen: map[int64]bool{}, missing: missing}, nil
}

// queryOf checks a filter, and returns the query for the first page of its links.
func (s *Service) queryOf(ctx context.Context, p auth.Principal, filter SelectionFilter) (sqldb.LinkQuery, error) {
	if _, err := s.config.Owners.Select(ctx, p, filter.Owner); err != nil {
		return sqldb.LinkQuery{}, err
	}
	if _, err := s.config.Domains.Lookup(filter.Domain); err != nil {
		return sqldb.LinkQuery{}, errs.Invalid("domain", "%s", err)
	}
	query, err := s.toQuery(ctx, p, ListRequest{
		Filter:   Filter{Search: filter.Search, Owner: filter.Owner, Domain: filter.Domain},
		Criteria: filter.Criteria,
		Status:   filter.Status,
		Sort:     SortByCreated,
	})
	query.Limit = sqldb.BulkStepLinks
	if !filter.NewestAt.IsZero() && (query.CreatedTo.IsZero() || filter.NewestAt.Before(query.CreatedTo)) {
		query.CreatedTo = filter.NewestAt
	}
	return query, err
}

// filterSource goes through a list from its newest link to its oldest. No edit changes a link's place in that order,
// so none is met twice, and links that are created meanwhile lie behind the start.
type filterSource struct {
	store  *sqldb.LinkStore
	query  sqldb.LinkQuery
	userID int64
	isDone bool
}

func (f *filterSource) next(ctx context.Context) ([]*link.Link, error) {
	if f.isDone {
		return nil, nil
	}
	page, err := f.store.List(sqldb.WithScanUser(ctx, f.userID), f.query)
	isTruncated := errors.Is(err, paging.ErrTruncated)
	if err != nil && !isTruncated {
		return nil, err
	}
	f.isDone = !isTruncated && len(page) < f.query.Limit
	if len(page) > 0 {
		f.query.After = f.query.PositionOf(page[len(page)-1])
	}
	return page, nil
}

func (f *filterSource) reread(ctx context.Context, l *link.Link) (*link.Link, error) {
	query := f.query
	query.After = query.PositionOf(l)
	query.After.ID++
	query.CreatedFrom = l.CreatedAt
	query.Limit = 1
	page, err := f.store.List(sqldb.WithScanUser(ctx, f.userID), query)
	if err != nil || len(page) == 0 || page[0].ID != l.ID {
		return nil, err
	}
	return page[0], nil
}

// refSource goes through links that are named by their codes.
type refSource struct {
	service   *Service
	principal auth.Principal
	refs      []link.Ref // those that are left
	seen      map[int64]bool
	missing   func(link.Ref)
}

func (r *refSource) next(ctx context.Context) ([]*link.Link, error) {
	var page []*link.Link
	for bytes := 0; len(r.refs) > 0 && len(page) < sqldb.BulkStepLinks && bytes < paging.MaxBytes; {
		ref := r.refs[0]
		r.refs = r.refs[1:]
		l, err := r.service.Get(ctx, r.principal, ref)
		switch {
		case errors.Is(err, link.ErrNotFound):
			r.missing(ref)
		case err != nil:
			return nil, err
		case !r.seen[l.ID]:
			r.seen[l.ID] = true
			page = append(page, l)
			bytes += l.Size()
		}
	}
	return page, nil
}

func (r *refSource) reread(ctx context.Context, l *link.Link) (*link.Link, error) {
	found, err := r.service.ListByID(ctx, r.principal, []int64{l.ID})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}
