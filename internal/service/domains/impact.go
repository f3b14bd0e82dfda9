package domains

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// TakeoverEffect tells an admin what adding a domain means for the existing links that lead to it.
const TakeoverEffect = "Once its DNS points at this server, their visitors no longer reach the site that is there " +
	"now. They come back here, and get the short link that has the same path, or else “not found”."

// Preview is what would follow from adding a domain.
type Preview struct {
	Name string // in its stored form
	// Links lead to an address at which the domain would answer, which includes its "www.".
	Links link.Count
}

// Preview checks a new domain's name as Create does, and counts the links that lead to it. It changes nothing.
func (s *Service) Preview(ctx context.Context, p auth.Principal, name string) (Preview, error) {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return Preview{}, err
	}
	policy, err := s.db.Policy(ctx, s.caches.Policy()) // This is a copy, which addTo may change.
	if err != nil {
		return Preview{}, err
	}
	d, err := s.addTo(policy, name)
	if err != nil {
		return Preview{}, err
	}
	isOnDomain := func(url string) bool {
		target, err := link.ParseTarget("", url)
		return err == nil && policy.DomainOf(target.Domain(), s.baseURL.Host()) == policy.Domains.Get(d.Name)
	}
	count := s.db.Links.CountAffected(ctx, sqldb.CountQuery{
		Owners:  auth.AllOwners(),
		LeadsTo: isOnDomain,
		Host:    link.BaseURL{Domain: d.Name}.Host(),
		Policy:  policy,
	})
	return Preview{Name: d.Name, Links: count}, nil
}

// CheckDelete returns the error with which Delete would now refuse a domain, or nil.
func (s *Service) CheckDelete(ctx context.Context, p auth.Principal, name string) error {
	d, err := s.findDeletable(p, name)
	if err != nil {
		return err
	}
	return s.db.Domains.CheckDelete(ctx, d)
}

// DescribeIgnored returns a sentence for each root or not-found URL of a domain that a block covers. It checks no
// permission.
func (s *Service) DescribeIgnored(isCovered func(url string) bool) []string {
	var sentences []string
	for _, d := range s.All() {
		name := link.DisplayHost(d.Name)
		if d.RootURL != "" && isCovered(d.RootURL) {
			sentences = append(sentences, fmt.Sprintf("The root of %s no longer goes to %.200s.", name, d.RootURL))
		}
		if d.NotFoundURL != "" && isCovered(d.NotFoundURL) {
			sentences = append(sentences,
				fmt.Sprintf("Unknown codes on %s no longer go to %.200s.", name, d.NotFoundURL))
		}
		if url := d.URLForPaths(); url != "" && url != d.NotFoundURL && isCovered(url) {
			sentences = append(sentences, fmt.Sprintf("Unknown paths on %s no longer go to %.200s.", name, url))
		}
	}
	return sentences
}

// ObstacleError rejects a new domain because of an existing one, so that a page can lead to that one.
type ObstacleError struct {
	Domain string // the name of the existing domain
	Err    error
}

func (e *ObstacleError) Error() string { return e.Err.Error() }

func (e *ObstacleError) Unwrap() error { return e.Err }
