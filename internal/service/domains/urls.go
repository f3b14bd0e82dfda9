package domains

import (
	"cmp"
	"net/url"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// BaseURL returns the scheme and the name of the default domain.
func (s *Service) BaseURL() link.BaseURL { return s.baseURL }

// NameOf returns the name of the domain that a link is on.
func (s *Service) NameOf(l *link.Link) string { return cmp.Or(l.DomainName, s.baseURL.Domain) }

// ShortURL returns the address at which a link is visited. All domains have the scheme of the base URL.
func (s *Service) ShortURL(l *link.Link) string {
	return s.baseURL.Scheme + "://" + s.NameOf(l) + "/" + link.EscapeCode(l.Code)
}

// Serving returns the domain that answers a request with the given Host header. ok is false if none does.
func (s *Service) Serving(host string) (d link.Domain, ok bool) {
	policy := s.caches.Policy()
	found := policy.DomainOf(host, s.baseURL.Host())
	switch {
	case found == nil:
		return link.Domain{}, false
	case found.ID == link.DefaultDomain:
		return s.defaultIn(policy), true
	default:
		return *found, true
	}
}

// NotFoundLocation is link.Policy.NotFoundLocation, by the current policy.
func (s *Service) NotFoundLocation(d link.Domain, host, path string) string {
	return s.caches.Policy().NotFoundLocation(&d, host, path)
}

// BrowserOrigin returns the scheme and the name by which a browser reaches a domain. For a registered name without a
// dot, such as "go", the scheme is http, because no public authority issues a certificate for it.
func (s *Service) BrowserOrigin(d link.Domain) string {
	if d.ID != link.DefaultDomain && !strings.Contains(d.Name, ".") {
		return "http://" + d.Name
	}
	return s.baseURL.Scheme + "://" + d.Name
}

// ParseShortURL returns the link that text refers to, if it is a URL on one of the domains.
func (s *Service) ParseShortURL(text string) (ref link.Ref, ok bool) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || len(u.Path) < 2 {
		return link.Ref{}, false
	}
	_, err = s.Lookup(u.Host)
	return link.Ref{Domain: u.Host, Code: u.Path[1:]}, err == nil
}

// CleanTarget checks a URL that visitors will be sent to, and returns the form in which it is stored. An error names
// the given field.
func (s *Service) CleanTarget(policy *link.Policy, field, raw string) (string, error) {
	if !policy.FromExport {
		if err := link.CheckRepeatedScheme(field, raw); err != nil {
			return "", err
		}
	}
	target, err := s.schemes.ParseTarget(field, raw)
	if err != nil {
		return "", err
	}
	if domain := target.Domain(); domain == s.baseURL.Domain || policy.Domains.Get(domain) != nil {
		return "", errs.Invalid(field,
			"%s is this service's own domain, so the link could loop; use the final address", link.DisplayHost(domain))
	}
	if matches := policy.BlocksOf(target.URL); len(matches) > 0 {
		name := string(matches[0].Block)
		if !matches[0].Block.IsURL() {
			name = cmp.Or(target.Host, name)
		}
		return "", errs.WithCode(errs.CodeHostBlocked, errs.Invalid(field,
			"links to %.253s are blocked here; only an admin can lift the block", name))
	}
	return target.URL, nil
}

// CleanOptionalTarget is CleanTarget for a field that may be empty.
func (s *Service) CleanOptionalTarget(policy *link.Policy, field, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	return s.CleanTarget(policy, field, raw)
}
