package blocks

import (
	"context"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// ListURLs returns a page of the blocked URLs, newest first.
func (s *Service) ListURLs(
	ctx context.Context, p auth.Principal, request paging.Request,
) (paging.Page[sqldb.BlockedURL], error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return paging.Page[sqldb.BlockedURL]{}, err
	}
	list := paging.List[sqldb.BlockedURL, int64]{
		Name: "blocked-urls",
		Key:  func(b sqldb.BlockedURL) int64 { return b.ID },
		Fetch: func(id int64, limit int) ([]sqldb.BlockedURL, error) {
			return s.db.Blocks.ListURLs(ctx, id, limit)
		},
		FetchBefore: func(id int64, limit int) ([]sqldb.BlockedURL, error) {
			return s.db.Blocks.ListURLsBefore(ctx, id, limit)
		},
	}
	return list.Page(request)
}

// AddURL blocks a URL and what lies under its path. If it has a block already, in any spelling, that is returned.
func (s *Service) AddURL(ctx context.Context, p auth.Principal, url string) (sqldb.BlockedURL, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return sqldb.BlockedURL{}, err
	}
	parsed, err := parseURL(url)
	if err != nil {
		return sqldb.BlockedURL{}, err
	}
	blocked, err := s.db.Blocks.AddURL(ctx, audit.ActorOf(p), parsed.URL, parsed.Block)
	if err != nil {
		return sqldb.BlockedURL{}, err
	}
	return blocked, s.caches.PolicyChanged(ctx)
}

// AddURLs is AddURL for up to sqldb.MaxBlocksAtOnce URLs. If one of them is invalid, it adds none.
func (s *Service) AddURLs(ctx context.Context, p auth.Principal, urls []string) error {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return err
	}
	parsed := make([]sqldb.BlockedURL, len(urls))
	for i, url := range urls {
		blocked, err := parseURL(url)
		if err != nil {
			return err
		}
		parsed[i] = blocked
	}
	if err := s.db.Blocks.AddURLs(ctx, audit.ActorOf(p), parsed); err != nil {
		return err
	}
	return s.caches.PolicyChanged(ctx)
}

// RemoveURL ends the block of a URL, and returns it. Other blocks may still cover the URL; see Covering.
func (s *Service) RemoveURL(ctx context.Context, p auth.Principal, id int64) (sqldb.BlockedURL, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return sqldb.BlockedURL{}, err
	}
	blocked, err := s.db.Blocks.RemoveURL(ctx, audit.ActorOf(p), id)
	if err != nil {
		return sqldb.BlockedURL{}, err
	}
	return blocked, s.caches.PolicyChanged(ctx)
}

// Covering returns the blocks that cover a URL, which may lack its scheme.
func (s *Service) Covering(p auth.Principal, url string) ([]link.BlockMatch, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return nil, err
	}
	target, err := link.ParseReportedURL("url", url)
	if err != nil {
		return nil, err
	}
	return s.caches.Policy().BlocksOf(target.URL), nil
}

// parseURL returns the URL and the Block under which a URL is stored.
func parseURL(text string) (sqldb.BlockedURL, error) {
	block, err := link.ParseBlockedURL("url", text)
	return sqldb.BlockedURL{URL: link.WithScheme(strings.TrimSpace(text)), Block: block}, err
}
