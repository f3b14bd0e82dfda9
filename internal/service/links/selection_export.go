package links

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Selected is a Selection that has been checked, and whose links can be read for an export.
type Selected struct {
	// OwnerName is the account that has all the links. It is empty for authz.DefaultOwners.
	OwnerName string
	// Each visits the links in the order of sqldb.LinkStore.Each.
	Each func(ctx context.Context, visit func(*link.Link) error) error
}

// Select checks a selection for an export. A code that has no link is an error.
func (s *Service) Select(ctx context.Context, p auth.Principal, selection Selection) (Selected, error) {
	if err := authz.Authorize(p, authz.ExportLinks); err != nil {
		return Selected{}, err
	}
	if err := selection.validate(); err != nil {
		return Selected{}, err
	}
	if selection.Filter == nil {
		return s.selectRefs(ctx, p, selection)
	}
	query, err := s.queryOf(ctx, p, *selection.Filter)
	each := func(ctx context.Context, visit func(*link.Link) error) error {
		ctx = sqldb.WithScanUser(ctx, p.Account.ID)
		return s.config.DB.Links.EachMatching(ctx, query.LinkFilter, func(l *link.Link) error {
			if query.Status != "" && query.Policy.Status(&l.Route, query.Now) != query.Status {
				return nil
			}
			return visit(l)
		})
	}
	return Selected{OwnerName: selection.Filter.Owner, Each: each}, err
}

func (s *Service) selectRefs(ctx context.Context, p auth.Principal, selection Selection) (Selected, error) {
	found, err := s.findAll(ctx, p, selection)
	if err != nil {
		return Selected{}, err
	}
	// The audit log has an export under one owner, or else under the whole installation.
	selected := Selected{OwnerName: found[0].OwnerName}
	if slices.ContainsFunc(found, func(l *link.Link) bool { return l.Owner != found[0].Owner }) {
		if !authz.DefaultOwners(p).All() {
			return Selected{}, errs.Invalid("codes", "belong to several owners; export the links of one at a time")
		}
		selected.OwnerName = ""
	}

	slices.SortFunc(found, func(a, b *link.Link) int {
		return cmp.Or(cmp.Compare(exportGroup(a), exportGroup(b)), a.CreatedAt.Compare(b.CreatedAt))
	})
	ids := make([]int64, len(found))
	for i, l := range found {
		ids[i] = l.ID
	}
	selected.Each = func(ctx context.Context, visit func(*link.Link) error) error {
		var visitErr error
		err := s.config.DB.Links.EachByID(ctx, ids, func(l *link.Link) bool {
			if authz.AuthorizeLink(p, l) == nil {
				visitErr = visit(l)
			}
			return visitErr == nil
		})
		return errors.Join(err, visitErr)
	}
	return selected, nil
}

// exportGroup puts aliases after all other kinds of link.
func exportGroup(l *link.Link) int {
	if l.Kind == link.Alias {
		return 1
	}
	return 0
}

// findAll returns the links that a selection names by their codes, without their text.
func (s *Service) findAll(ctx context.Context, p auth.Principal, selection Selection) ([]*link.Link, error) {
	var missing []link.Ref
	source, err := s.open(ctx, p, selection, func(ref link.Ref) { missing = append(missing, ref) })
	if err != nil {
		return nil, err
	}
	var found []*link.Link
	for {
		page, err := source.next(ctx)
		switch {
		case err != nil:
			return nil, err
		case len(missing) > 0:
			return nil, errs.NotFound("there is no link %.80q", missing[0].Code)
		case len(page) == 0:
			return found, nil
		}
		for _, l := range page {
			route := link.Route{ID: l.ID, Owner: l.Owner, Kind: l.Kind}
			found = append(found, &link.Link{Route: route, OwnerName: l.OwnerName, CreatedAt: l.CreatedAt})
		}
	}
}
