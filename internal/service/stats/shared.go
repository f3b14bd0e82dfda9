package stats

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// OfSharedLink returns the statistics of a link for a share, which the caller must have checked. The report has no
// targets, and no notes on them. The query's filter is not used.
func (s *Service) OfSharedLink(ctx context.Context, l *link.Link, q Query) (*Report, error) {
	q.Filter = nil
	selection, err := s.SelectOfLink(ctx, l, q.Filter)
	if err != nil {
		return nil, err
	}
	return s.read(withSharedScans(ctx), &reader{link: l, selection: selection, isShared: true}, q)
}

// OfSharedTag is OfSharedLink for an owner's links with a tag. The report has no tags, and no notes on them.
func (s *Service) OfSharedTag(ctx context.Context, ownerID int64, tag string, q Query) (*Report, error) {
	q.Filter = Filter{FilterTag: {tag}}
	selection, err := s.SelectOfOwners(ctx, auth.OwnedBy(ownerID), q.Filter)
	if err != nil {
		return nil, err
	}
	return s.read(withSharedScans(ctx), &reader{selection: selection, isShared: true}, q)
}

// withSharedScans makes all shares count as one user, so that together they hold at most one slot for scans.
func withSharedScans(ctx context.Context) context.Context {
	return sqldb.WithScanUser(ctx, auth.NoOwner)
}
