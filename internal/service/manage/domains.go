package manage

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// DomainFields are the parts of a domain that an admin sets. A nil field stays,
// and an empty one is cleared.
type DomainFields struct {
	RootURL, NotFoundURL *string
}

// Domains lists the domains, oldest first, and so the default one first of all.
func (m *Manager) Domains(c auth.Principal, p Paging) (Page[link.Domain], error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return Page[link.Domain]{}, err
	}
	return paginate("domains", p, func(d link.Domain) int64 { return d.ID + 1 },
		func(from int64, _ int) ([]link.Domain, error) {
			return slices.DeleteFunc(m.allDomains(m.policy()), func(d link.Domain) bool { return d.ID < from }), nil
		})
}

func (m *Manager) allDomains(p *link.Policy) []link.Domain {
	all := []link.Domain{*p.Default}
	all[0].Name = m.config.BaseURL.Domain
	for d := range maps.Values(p.Domains) {
		all = append(all, *d)
	}
	slices.SortFunc(all, func(a, b link.Domain) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// FindDomain returns a domain by name.
func (m *Manager) FindDomain(c auth.Principal, name string) (link.Domain, error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return link.Domain{}, err
	}
	return m.domainIn(m.policy(), name)
}

// domainIn takes an empty name for the default domain.
func (m *Manager) domainIn(p *link.Policy, name string) (link.Domain, error) {
	known := m.config.BaseURL.Domain
	if name != "" && name != known {
		host, _ := link.ParseHost("", name) // a bad name is nobody's
		if d := p.Domains[host.Domain()]; d != nil {
			return *d, nil
		}
		if host.Domain() != known {
			return link.Domain{}, errs.NotFound("%.80q is not one of this service's domains", name)
		}
	}
	d := *p.Default
	d.Name = known
	return d, nil
}

// CreateDomain registers a domain.
func (m *Manager) CreateDomain(ctx context.Context, c auth.Principal, name string, f DomainFields) (link.Domain, error) {
	return m.saveDomain(ctx, c, f, func(p *link.Policy) (link.Domain, error) {
		host, err := link.ParseHost("name", name)
		if err != nil {
			return link.Domain{}, err
		}
		d := link.Domain{ID: -1, Name: host.Domain()}
		for _, other := range m.allDomains(p) {
			if other.Name == d.Name {
				return d, errs.Conflict("name", "%s is a domain already; edit it instead", d.Name)
			}
			if leadsTo(other.RootURL, d.Name) || leadsTo(other.NotFoundURL, d.Name) {
				return d, errs.Invalid("name", "%s sends its root or unknown codes to %s, which could then loop; change that first", other.Name, d.Name)
			}
		}
		p.Domains[d.Name] = &d // so that its own targets cannot lead to it
		if p.Registered(m.config.BaseURL.Domain) != nil {
			return d, errs.Conflict("name", "%s answers on every port, so it would hide the default domain, %s; give it a port", d.Name, m.config.BaseURL.Domain)
		}
		return d, nil
	})
}

func leadsTo(target, domain string) bool {
	t, err := link.ParseTarget("", target)
	return err == nil && t.Domain() == domain
}

// EditDomain changes a domain, which may be the default one.
func (m *Manager) EditDomain(ctx context.Context, c auth.Principal, name string, f DomainFields) (link.Domain, error) {
	return m.saveDomain(ctx, c, f, func(p *link.Policy) (link.Domain, error) { return m.domainIn(p, name) })
}

func (m *Manager) saveDomain(ctx context.Context, c auth.Principal, f DomainFields, pick func(*link.Policy) (link.Domain, error)) (d link.Domain, err error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return d, err
	}
	err = m.store.Domains.Save(ctx, func(p *link.Policy) (_ link.Domain, err error) {
		if d, err = pick(p); err == nil && f.RootURL != nil {
			d.RootURL, err = m.optionalTarget(p, "rootUrl", *f.RootURL)
		}
		if err == nil && f.NotFoundURL != nil {
			d.NotFoundURL, err = m.optionalTarget(p, "notFoundUrl", *f.NotFoundURL)
		}
		saved := d
		if d.ID == link.DefaultDomain {
			saved.Name = ""
		}
		return saved, err
	})
	return d, m.policyChanged(ctx, err)
}

// DeleteDomain deletes a domain that has no links.
func (m *Manager) DeleteDomain(ctx context.Context, c auth.Principal, name string) error {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return err
	}
	d, err := m.domainIn(m.policy(), name)
	if err != nil {
		return err
	}
	if d.ID == link.DefaultDomain {
		return errs.Conflict("", "%s is the default domain; change --base-url instead", d.Name)
	}
	return m.policyChanged(ctx, m.store.Domains.Delete(ctx, d))
}

// Domain returns the name of a link's domain.
func (m *Manager) Domain(l *link.Link) string { return cmp.Or(l.DomainName, m.config.BaseURL.Domain) }

// ShortURL returns the address at which a link is visited. All domains have the
// scheme of the base URL.
func (m *Manager) ShortURL(l *link.Link) string {
	return m.config.BaseURL.Scheme + "://" + m.Domain(l) + "/" + link.EscapeCode(l.Code)
}

// ParseShortURL returns the link that text names, if it is a URL on one of the domains.
func (m *Manager) ParseShortURL(text string) (ref Ref, ok bool) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || len(u.Path) < 2 {
		return ref, false
	}
	_, err = m.domainIn(m.policy(), u.Host)
	return Ref{Domain: u.Host, Code: u.Path[1:]}, err == nil
}
