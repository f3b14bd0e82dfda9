// Package domains manages the domains on which links are served. It also builds and parses short URLs, and checks
// that a target does not lead back to one of the domains or to a blocked address.
package domains

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// unsavedID is the ID of a domain that the database has yet to insert.
const unsavedID = -1

// Service is safe for concurrent use.
type Service struct {
	db      *sqldb.DB
	caches  *caches.Caches
	baseURL link.BaseURL // names the default domain, whose name is not stored
	schemes link.Schemes // that targets may have besides http and https
}

// New returns a Service. It fails if a registered domain would hide the default one.
func New(db *sqldb.DB, caches *caches.Caches, baseURL link.BaseURL, schemes link.Schemes) (*Service, error) {
	if d := caches.Policy().Registered(baseURL.Domain); d != nil {
		return nil, fmt.Errorf("--base-url: %s is a registered domain, with codes of its own; "+
			"delete that domain first, or use another", d.Name)
	}
	return &Service{db: db, caches: caches, baseURL: baseURL, schemes: schemes}, nil
}

// List returns a page of the domains, oldest first. The default domain is the first of all.
func (s *Service) List(p auth.Principal, request paging.Request) (paging.Page[link.Domain], error) {
	if err := authz.Authorize(p, authz.ReadDomains); err != nil {
		return paging.Page[link.Domain]{}, err
	}
	// The default domain has the ID 0, which is also the key of the first page. So a key is the next ID to return.
	list := paging.List[link.Domain, int64]{
		Name: "domains",
		Key:  func(d link.Domain) int64 { return d.ID + 1 },
		Fetch: func(firstID int64, _ int) ([]link.Domain, error) {
			return slices.DeleteFunc(s.All(), func(d link.Domain) bool { return d.ID < firstID }), nil
		},
		FetchBefore: func(key int64, _ int) ([]link.Domain, error) {
			domains := slices.DeleteFunc(s.All(), func(d link.Domain) bool { return key != 0 && d.ID+1 >= key })
			slices.Reverse(domains)
			return domains, nil
		},
	}
	return list.Page(request)
}

// Get returns a domain by name. An empty name means the default domain.
func (s *Service) Get(p auth.Principal, name string) (link.Domain, error) {
	if err := authz.Authorize(p, authz.ReadDomains); err != nil {
		return link.Domain{}, err
	}
	return s.Lookup(name)
}

// Create registers a domain.
func (s *Service) Create(ctx context.Context, p auth.Principal, name string, fields Fields) (link.Domain, error) {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return link.Domain{}, err
	}
	return s.save(ctx, p, fields, func(policy *link.Policy) (link.Domain, error) { return s.addTo(policy, name) })
}

// Edit changes a domain, which may be the default one.
func (s *Service) Edit(ctx context.Context, p auth.Principal, name string, fields Fields) (link.Domain, error) {
	return s.EditIf(ctx, p, name, fields, func(link.Domain) error { return nil })
}

// EditIf is Edit, but first calls precondition with the domain as it is in the edit's transaction. If that returns an
// error, nothing changes and EditIf returns it.
func (s *Service) EditIf(
	ctx context.Context, p auth.Principal, name string, fields Fields, precondition func(link.Domain) error,
) (link.Domain, error) {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return link.Domain{}, err
	}
	return s.save(ctx, p, fields, func(policy *link.Policy) (link.Domain, error) {
		d, err := s.lookupIn(policy, name)
		if err != nil {
			return d, err
		}
		return d, precondition(d)
	})
}

// Delete deletes a domain that has no links.
func (s *Service) Delete(ctx context.Context, p auth.Principal, name string) error {
	d, err := s.findDeletable(p, name)
	if err != nil {
		return err
	}
	if err := s.db.Domains.Delete(ctx, audit.ActorOf(p), d); err != nil {
		return err
	}
	return s.caches.PolicyChanged(ctx)
}

// findDeletable returns a domain other than the default one, for a principal who may delete domains.
func (s *Service) findDeletable(p auth.Principal, name string) (link.Domain, error) {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return link.Domain{}, err
	}
	d, err := s.Lookup(name)
	if err != nil {
		return link.Domain{}, err
	}
	if d.ID == link.DefaultDomain {
		return d, errs.Conflict("", "%s is the default domain; change --base-url instead", link.DisplayHost(d.Name))
	}
	return d, nil
}

// save sets the fields on the domain that find returns, and stores it. All checks run on a policy that is read in
// the same transaction, so two changes at once cannot form a loop of redirects.
func (s *Service) save(
	ctx context.Context, p auth.Principal, fields Fields, find func(*link.Policy) (link.Domain, error),
) (link.Domain, error) {
	var d link.Domain
	decide := func(policy *link.Policy) (_ link.Domain, isDefault bool, err error) {
		d, err = find(policy)
		if err != nil {
			return d, false, err
		}
		err = s.apply(policy, fields, &d)
		return d, d.ID == link.DefaultDomain, err
	}
	if err := s.db.Domains.Save(ctx, audit.ActorOf(p), s.caches.Policy(), decide); err != nil {
		return link.Domain{}, err
	}
	return d, s.caches.PolicyChanged(ctx)
}

// addTo checks the name of a new domain. It adds the domain to the policy, so that the domain's own URLs are then
// rejected if they lead back to it.
func (s *Service) addTo(policy *link.Policy, name string) (link.Domain, error) {
	host, err := link.ParseHost("name", name)
	if err != nil {
		return link.Domain{}, err
	}
	d := link.Domain{ID: unsavedID, Name: host.Domain()}
	if err := s.checkObstacles(policy, d.Name); err != nil {
		return d, err
	}
	policy.SetDomain(new(d))
	if policy.Registered(s.baseURL.Domain) != nil {
		return d, errs.Conflict("name",
			"%s answers on every port, so it would hide the default domain, %s; give it a port",
			link.DisplayHost(d.Name), link.DisplayHost(s.baseURL.Domain))
	}
	return d, nil
}

// checkObstacles returns an ObstacleError if an existing domain stands in the way of a new one.
func (s *Service) checkObstacles(policy *link.Policy, name string) error {
	if name == s.baseURL.Domain || policy.Domains.Get(name) != nil {
		err := errs.Conflict("name", "%s is a domain already; edit it instead", link.DisplayHost(name))
		return &ObstacleError{Domain: name, Err: errs.WithCode(errs.CodeNameTaken, err)}
	}
	if !policy.HasRedirectTo(name) {
		return nil
	}
	for _, other := range s.allIn(policy) {
		if slices.Contains(other.RedirectDomains(), name) {
			err := errs.Invalid("name",
				"%s sends its root or unknown codes to %s, which could then loop; change that first",
				link.DisplayHost(other.Name), link.DisplayHost(name))
			return &ObstacleError{Domain: other.Name, Err: err}
		}
	}
	return nil
}

// All returns every domain, oldest first. It checks no permission, and is for other services.
func (s *Service) All() []link.Domain { return s.allIn(s.caches.Policy()) }

func (s *Service) allIn(policy *link.Policy) []link.Domain {
	all := []link.Domain{s.defaultIn(policy)}
	for d := range policy.Domains.Values() {
		all = append(all, *d)
	}
	slices.SortFunc(all, func(a, b link.Domain) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Lookup is Get without the check of permission, for other services.
func (s *Service) Lookup(name string) (link.Domain, error) {
	return s.lookupIn(s.caches.Policy(), name)
}

func (s *Service) lookupIn(policy *link.Policy, name string) (link.Domain, error) {
	if name == "" || name == s.baseURL.Domain {
		return s.defaultIn(policy), nil
	}
	host, _ := link.ParseHost("", name) // a malformed name matches no domain
	if d := policy.Domains.Get(host.Domain()); d != nil {
		return *d, nil
	}
	if host.Domain() == s.baseURL.Domain {
		return s.defaultIn(policy), nil
	}
	return link.Domain{}, errs.NotFound("%.80q is not one of this service's domains", name)
}

func (s *Service) defaultIn(policy *link.Policy) link.Domain {
	d := *policy.Default
	d.Name = s.baseURL.Domain
	return d
}
