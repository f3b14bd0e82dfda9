package misses

import (
	"context"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// minFetch is the least number of misses that are read at once, since many of them may have become links.
const minFetch = 200

// List returns a page of the missed codes, the most visited first. It leaves out those that lead to a link by now.
// domainName is empty for all domains.
func (s *Service) List(
	ctx context.Context, p auth.Principal, domainName string, request paging.Request,
) (paging.Page[link.Miss], error) {
	if err := authz.Authorize(p, authz.ReadMisses); err != nil {
		return paging.Page[link.Miss]{}, err
	}
	var query sqldb.MissQuery
	if domainName != "" {
		domain, err := s.domains.Lookup(domainName)
		if err != nil {
			return paging.Page[link.Miss]{}, err
		}
		query.Domain = &domain.ID
	}
	list := paging.List[link.Miss, sqldb.MissPosition]{
		Name: "misses",
		Key:  positionOf,
		Fetch: func(after sqldb.MissPosition, limit int) ([]link.Miss, error) {
			if !link.Storable(after.Key.Code) { // Only a forged cursor has such a code.
				after.Key.Code = ""
			}
			query.After = after
			return s.fetch(ctx, query, limit)
		},
	}
	return list.Page(request)
}

func positionOf(m link.Miss) sqldb.MissPosition {
	return sqldb.MissPosition{Visits: m.Visits, Key: m.Key()}
}

// fetch returns up to limit misses that are still unknown.
func (s *Service) fetch(ctx context.Context, query sqldb.MissQuery, limit int) ([]link.Miss, error) {
	query.Limit = max(limit, minFetch)
	var unknown []link.Miss
	for len(unknown) < limit {
		stored, err := s.db.Misses.List(ctx, query)
		if err != nil {
			return nil, err
		}
		existing, err := s.readLinksFor(ctx, stored)
		if err != nil {
			return nil, err
		}
		for _, m := range stored {
			m.DomainName = s.nameOfDomain(m)
			entry, found := existing.find(m.Domain, m.Code)
			m.Deleted = found
			if (!found || entry.Deleted) && !existing.forwards(m) {
				unknown = append(unknown, m)
			}
		}
		if len(stored) < query.Limit {
			break
		}
		query.After = positionOf(stored[len(stored)-1])
	}
	return unknown[:min(len(unknown), limit)], nil
}

// existingLinks holds the links that may serve some missed codes.
type existingLinks struct {
	byKey      map[link.Key]sqldb.CodeEntry
	forwarding map[int64]bool // by the ID of a link that has ForwardPath
}

func (s *Service) readLinksFor(ctx context.Context, misses []link.Miss) (existingLinks, error) {
	var keys []link.Key
	for _, m := range misses {
		for _, code := range append(parentsOf(m.Code), m.Code) {
			keys = append(keys, link.Key{Domain: m.Domain, Code: code})
			keys = append(keys, link.Key{Domain: m.Domain, Code: link.Fold(code)})
		}
	}
	entries, err := s.db.Links.CodesAt(ctx, slices.Compact(keys))
	if err != nil {
		return existingLinks{}, err
	}
	existing := existingLinks{byKey: map[link.Key]sqldb.CodeEntry{}, forwarding: map[int64]bool{}}
	for _, entry := range entries {
		existing.byKey[entry.Key] = entry
	}

	var parentIDs []int64
	for _, m := range misses {
		for _, parent := range parentsOf(m.Code) {
			if entry, found := existing.find(m.Domain, parent); found {
				parentIDs = append(parentIDs, entry.ID)
			}
		}
	}
	if len(parentIDs) == 0 {
		return existing, nil
	}
	slices.Sort(parentIDs)
	parents, err := s.db.Links.ListByID(ctx, slices.Compact(parentIDs))
	for _, l := range parents {
		existing.forwarding[l.ID] = l.Opts().ForwardPath
	}
	return existing, err
}

// find returns the link that has exactly this code, or else an alias that differs from it only in case. A deleted link
// comes last.
func (e existingLinks) find(domain int64, code string) (sqldb.CodeEntry, bool) {
	exact, hasExact := e.byKey[link.Key{Domain: domain, Code: code}]
	alias, hasAlias := e.byKey[link.Key{Domain: domain, Code: link.Fold(code)}]
	if hasAlias && alias.Kind == link.Alias && (!hasExact || exact.Deleted) {
		return alias, true
	}
	return exact, hasExact
}

// forwards reports whether a link with ForwardPath serves the missed path.
func (e existingLinks) forwards(m link.Miss) bool {
	return slices.ContainsFunc(parentsOf(m.Code), func(parent string) bool {
		entry, found := e.find(m.Domain, parent)
		return found && e.forwarding[entry.ID]
	})
}

// parentsOf returns "a/b" and "a" for "a/b/c". Of a very deep path it returns only the shortest few, since a scanner
// can make up thousands of such paths, and each parent is looked up.
func parentsOf(path string) []string {
	var parents []string
	for i := strings.LastIndexByte(path, '/'); i > 0; i = strings.LastIndexByte(path[:i], '/') {
		parents = append(parents, path[:i])
	}
	const maxParents = 5
	return parents[max(len(parents)-maxParents, 0):]
}
