// Package tags lists, counts, renames and deletes the tags of links. A tag exists only as a field of the links that
// have it, which package links sets.
package tags

import (
	"cmp"
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// MaxByOffset is the most tags that ListByOffset returns at once.
const MaxByOffset = 10_000

// Service is safe for concurrent use.
type Service struct {
	db     *sqldb.DB
	owners *accounts.Owners
	links  *links.Service
}

// New returns a Service.
func New(db *sqldb.DB, owners *accounts.Owners, linkService *links.Service) *Service {
	return &Service{db: db, owners: owners, links: linkService}
}

// List returns a page of the tags on one owner's links, by name, with their numbers of links. An empty name means the
// principal's own links.
func (s *Service) List(
	ctx context.Context, p auth.Principal, ownerName string, request paging.Request,
) (paging.Page[sqldb.Tag], error) {
	return s.ListVisible(ctx, p, cmp.Or(ownerName, p.Account.Name), request)
}

// ListVisible is List, except that an empty name means authz.DefaultOwners.
func (s *Service) ListVisible(
	ctx context.Context, p auth.Principal, ownerName string, request paging.Request,
) (paging.Page[sqldb.Tag], error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return paging.Page[sqldb.Tag]{}, err
	}
	owners, err := s.owners.SelectOrNone(ctx, p, ownerName)
	if err != nil {
		return paging.Page[sqldb.Tag]{}, err
	}
	list := paging.List[sqldb.Tag, string]{
		Name: "tags",
		Key:  func(tag sqldb.Tag) string { return tag.Name },
		Fetch: func(after string, limit int) ([]sqldb.Tag, error) {
			if err := validate.Line("cursor", after, links.MaxTagLength); err != nil {
				return nil, err
			}
			return s.db.Tags.List(sqldb.WithScanUser(ctx, p.Account.ID), owners, after, limit)
		},
	}
	return list.Page(request)
}

// Names returns the first names of the tags on one owner's links. An empty name means the principal's own. Unlike List,
// its cost does not grow with the links.
func (s *Service) Names(ctx context.Context, p auth.Principal, ownerName string, limit int) ([]string, error) {
	return s.VisibleNames(ctx, p, NamesRequest{Owner: cmp.Or(ownerName, p.Account.Name), Limit: limit})
}

// NamesRequest asks for the names of tags, in order.
type NamesRequest struct {
	Owner string // the name of the account whose links have the tags; empty for authz.DefaultOwners
	After string // leaves out the names up to and including this one
	Limit int
}

// VisibleNames returns the names of the tags that a request selects, among the links that the principal may see.
func (s *Service) VisibleNames(ctx context.Context, p auth.Principal, request NamesRequest) ([]string, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return nil, err
	}
	if err := validate.Line("tag", request.After, links.MaxTagLength); err != nil {
		return nil, err
	}
	owners, err := s.owners.SelectOrNone(ctx, p, request.Owner)
	if err != nil {
		return nil, err
	}
	return s.db.Tags.Names(ctx, owners, request.After, request.Limit)
}

// ListByOffset returns one page of the tags that contain the search text, among the links of
// authz.DefaultOwners.
func (s *Service) ListByOffset(
	ctx context.Context, p auth.Principal, search string, request paging.OffsetRequest,
) (paging.OffsetPage[sqldb.Tag], error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return paging.OffsetPage[sqldb.Tag]{}, err
	}
	if err := validate.Search(search); err != nil {
		return paging.OffsetPage[sqldb.Tag]{}, err
	}
	if err := request.Validate(MaxByOffset); err != nil {
		return paging.OffsetPage[sqldb.Tag]{}, err
	}
	ctx = sqldb.WithScanUser(ctx, p.Account.ID)
	return s.db.Tags.ListByOffset(ctx, sqldb.TagFilter{Owners: authz.DefaultOwners(p), Search: search}, request)
}

// Totals returns the clicks for each of some names that ListByOffset has returned.
func (s *Service) Totals(ctx context.Context, p auth.Principal, names []string) (map[string]sqldb.Totals, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	return s.db.Tags.Totals(sqldb.WithScanUser(ctx, p.Account.ID), authz.DefaultOwners(p), names)
}
