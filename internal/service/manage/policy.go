package manage

import (
	"context"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Status returns whether a link redirects now, and if not, why.
func (m *Manager) Status(l *link.Link) link.Status { return m.policy().Status(&l.Route, time.Now()) }

func (m *Manager) policy() *link.Policy {
	if m.config.Resolver != nil {
		return m.config.Resolver.Policy()
	}
	return m.ownPolicy.Load()
}

// refreshPolicy brings the policy up to date.
func (m *Manager) refreshPolicy(ctx context.Context) error {
	if m.config.Resolver != nil {
		return m.config.Resolver.CatchUp(ctx)
	}
	p, err := m.store.Policy(ctx)
	if err == nil {
		m.ownPolicy.Store(p)
	}
	return err
}

// policyChanged is changed for the policy. It passes on the error of the change.
func (m *Manager) policyChanged(ctx context.Context, err error) error {
	switch {
	case err != nil:
		return err
	case m.config.Resolver == nil:
		return m.refreshPolicy(ctx)
	}
	m.changed(ctx)
	return nil
}

// target returns the stored form of a URL that a visitor may be sent to.
func (m *Manager) target(p *link.Policy, field, raw string) (string, error) {
	t, err := link.ParseTarget(field, raw)
	switch {
	case err != nil:
		return "", err
	case t.Domain() == m.config.BaseURL.Domain || p.Domains[t.Domain()] != nil:
		return "", errs.Invalid(field, "%s is this service's own domain, so the link could loop; use the final address", t.Domain())
	case p.Blocks(t.URL):
		return "", errs.Invalid(field, "links to %.253s are blocked here; ask an admin", t.Host)
	}
	return t.URL, nil
}

// optionalTarget is target for a field that may be empty.
func (m *Manager) optionalTarget(p *link.Policy, field, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	return m.target(p, field, raw)
}
