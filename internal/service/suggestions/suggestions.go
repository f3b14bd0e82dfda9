// Package suggestions finds the links that a person may have meant when they asked for an unknown name.
//
// It reads a bounded number of candidates, however many links there are, and ranks them in memory. The candidates are
// the keys one typo away from the name, the keys that begin as it does, and the newest links that the person may see.
package suggestions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
)

const (
	maxSuggestions = 8
	// keysPerPrefix is how many links are read for each beginning of the name.
	keysPerPrefix = 500
	// newestLinks is how many of the newest links are read in all, and maxOwners of how many owners.
	newestLinks = 4000
	maxOwners   = 20
)

// Service is safe for concurrent use.
type Service struct {
	db      *sqldb.DB
	caches  *caches.Caches
	domains *domains.Service
}

// New returns a Service.
func New(db *sqldb.DB, caches *caches.Caches, domains *domains.Service) *Service {
	return &Service{db: db, caches: caches, domains: domains}
}

// Result is what a person is offered in place of an unknown name.
type Result struct {
	Name   string // as link.MissedName returns it
	Domain string // the name of the domain, also of the default one
	Links  []Suggestion
	// CanCreate says that Name is a valid alias, and that the person may create links and sees none with that name.
	CanCreate bool
}

// Suggestion is a link with a similar code.
type Suggestion struct {
	*link.Link
	Status link.Status
}

// Find returns the links on a domain that are like the decoded path of a visit, the closest first. The result
// depends only on links that the principal may see.
func (s *Service) Find(ctx context.Context, p auth.Principal, domain link.Domain, path string) (Result, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return Result{}, err
	}
	name := link.MissedName(path)
	result := Result{
		Name:      name,
		Domain:    cmp.Or(domain.Name, s.domains.BaseURL().Domain),
		CanCreate: link.CheckAlias(name) == nil && authz.Can(p, authz.CreateLinks),
	}
	key := link.Key{Domain: domain.ID, Code: link.Fold(name)}
	candidates, err := s.readCandidates(ctx, p, key)
	if err != nil {
		return Result{}, err
	}
	ids := closest(key.Code, candidates)
	if len(ids) == 0 {
		return result, nil
	}
	links, err := s.db.Links.ListByID(ctx, ids)
	if err != nil {
		return Result{}, err
	}

	slices.SortFunc(links, func(a, b *link.Link) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for _, l := range links {
		if authz.AuthorizeLink(p, l) != nil { // It has just been moved.
			continue
		}
		result.Links = append(result.Links, Suggestion{Link: l, Status: s.caches.Policy().Status(&l.Route, time.Now())})
		if l.Code == name || l.Key() == key && l.Kind == link.Alias {
			result.CanCreate = false
		}
	}
	return result, nil
}

// readCandidates returns the case-folded codes, by link ID, of the links that are worth comparing with a name.
func (s *Service) readCandidates(ctx context.Context, p auth.Principal, name link.Key) (map[int64]string, error) {
	candidates := map[int64]string{}
	add := func(entries []sqldb.CodeEntry, err error) error {
		for _, e := range entries {
			if !e.Deleted && e.Key.Domain == name.Domain && authz.CanSee(p, e.Owner) {
				candidates[e.ID] = link.Fold(e.Code)
			}
		}
		return err
	}

	var keys []link.Key
	for _, code := range variantsOf(name.Code) {
		keys = append(keys, link.Key{Domain: name.Domain, Code: code})
	}
	if err := add(s.db.Links.CodesAt(ctx, keys)); err != nil {
		return nil, err
	}
	for _, prefix := range prefixesOf(name.Code) {
		from := link.Key{Domain: name.Domain, Code: prefix}
		if err := add(s.db.Links.CodesFrom(ctx, from, keysPerPrefix)); err != nil {
			return nil, err
		}
	}
	owners := authz.VisibleOwners(p)
	owners = owners[:min(len(owners), maxOwners)]
	for _, owner := range owners {
		if err := add(s.db.Links.NewestCodes(ctx, owner, newestLinks/len(owners))); err != nil {
			return nil, err
		}
	}
	return candidates, nil
}

// closest returns the IDs of the candidates that are most like a case-folded name.
func closest(name string, candidates map[int64]string) []int64 {
	matcher := newMatcher(name)
	ranks := map[int64]rank{}
	for id, code := range candidates {
		if r := matcher.rank(code); r != unrelated {
			ranks[id] = r
		}
	}
	ids := slices.SortedFunc(maps.Keys(ranks), func(a, b int64) int {
		return cmp.Or(
			cmp.Compare(ranks[a], ranks[b]),
			cmp.Compare(len(candidates[a]), len(candidates[b])),
			cmp.Compare(candidates[a], candidates[b]),
		)
	})
	return ids[:min(len(ids), maxSuggestions)]
}
