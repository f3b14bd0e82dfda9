package certificates

import (
	"context"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
)

// List returns a page of the statuses, in the order of their domains' names.
func (s *Service) List(ctx context.Context, p auth.Principal, request paging.Request) (paging.Page[Status], error) {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return paging.Page[Status]{}, err
	}
	list := paging.List[Status, string]{
		Name: "certificates",
		Key:  listKey,
		Fetch: func(after string, _ int) ([]Status, error) {
			statuses, err := s.Statuses(ctx, p)
			statuses = slices.DeleteFunc(statuses, func(status Status) bool { return listKey(status) <= after })
			slices.SortFunc(statuses, func(a, b Status) int { return strings.Compare(listKey(a), listKey(b)) })
			return statuses, err
		},
	}
	return list.Page(request)
}

// listKey sorts a www. directly after its domain, since a space sorts before every character of a name.
func listKey(status Status) string {
	if status.IsWWW {
		return status.Domain + " www"
	}
	return status.Domain
}

// domainOfHost returns the domain of the status that has the given host as its Name, so that a name from a list can be
// retried. If no status has it, or it is also a domain's name, it returns the name as it is.
func domainOfHost(statuses []Status, name string) string {
	domain := name
	for _, status := range statuses {
		if strings.EqualFold(status.Domain, name) {
			return name
		}
		if strings.EqualFold(status.Name, name) {
			domain = status.Domain
		}
	}
	return domain
}
