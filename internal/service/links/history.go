package links

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
)

// History returns a page of a link's versions up to l.Version, newest first.
func (s *Service) History(
	ctx context.Context, p auth.Principal, l *link.Link, request paging.Request,
) (paging.Page[audit.Version], error) {
	if err := authorizeRead(p, l); err != nil {
		return paging.Page[audit.Version]{}, err
	}
	list := paging.List[audit.Version, int64]{
		Name: "history",
		Key:  func(v audit.Version) int64 { return v.Number },
		Fetch: func(after int64, limit int) ([]audit.Version, error) {
			if after == 1 {
				return nil, nil
			}
			newest := l.Version
			if after > 1 {
				newest = min(newest, after-1)
			}
			return s.config.DB.Links.Versions(ctx, l, newest, max(1, newest-int64(limit)+1))
		},
		FetchBefore: func(before int64, limit int) ([]audit.Version, error) {
			if before >= l.Version {
				return nil, nil
			}
			oldest := max(1, before+1)
			return s.config.DB.Links.Versions(ctx, l, oldest, min(l.Version, oldest+int64(limit)-1))
		},
	}
	return list.Page(request)
}

// LastEditor returns the name of whoever made a link's present version, or "" if it has never been edited.
func (s *Service) LastEditor(ctx context.Context, p auth.Principal, l *link.Link) (string, error) {
	if err := authorizeRead(p, l); err != nil {
		return "", err
	}
	if l.Version == 1 {
		return "", nil
	}
	return s.config.DB.Links.LastEditor(ctx, l)
}

// stateAt returns the fields that a link had in a version.
func (s *Service) stateAt(ctx context.Context, l *link.Link, version int64) (audit.LinkState, error) {
	if version < 1 || version > l.Version {
		return audit.LinkState{}, errs.Invalid("version",
			"the link has no version %d; its first is 1, and its newest is %d", version, l.Version)
	}
	return s.config.DB.Links.StateAt(ctx, l, version)
}

func authorizeRead(p auth.Principal, l *link.Link) error {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return err
	}
	return authz.AuthorizeLink(p, l)
}
