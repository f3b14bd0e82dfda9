package manage

import (
	"cmp"
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Ref names a link as a caller does.
type Ref struct {
	Domain string // empty for the default domain
	Code   string
}

// Link returns a link. Another user's link is link.ErrNotFound.
func (m *Manager) Link(ctx context.Context, c auth.Principal, ref Ref) (*link.Link, error) {
	domain, err := m.locate(c, auth.ScopeRead, ref)
	if err != nil {
		return nil, err
	}
	l, err := m.store.Links.Find(ctx, domain, ref.Code)
	if err == nil && !c.Controls(l.Owner) {
		return nil, link.ErrNotFound
	}
	return l, err
}

// EditLink changes all the given fields, or none.
func (m *Manager) EditLink(ctx context.Context, c auth.Principal, ref Ref, fields Fields) (*link.Link, error) {
	domain, err := m.locate(c, auth.ScopeWrite, ref)
	if err != nil {
		return nil, err
	}
	if err := m.hashPassword(ctx, &fields.OptionFields); err != nil {
		return nil, err
	}
	l, err := m.store.Links.Update(ctx, domain, ref.Code, func(l *link.Link) error {
		if err := cmp.Or(mayChange(c, l), mayLock(c, fields)); err != nil {
			return err
		}
		before := *l
		if err := m.apply(m.policy(), fields, l); err != nil {
			return err
		}
		return m.checkEffect(fields, &before, l)
	})
	if err != nil {
		return nil, err
	}
	m.changed(ctx)
	return l, nil
}

// DeleteLink deletes a link. Only its owner or an admin can use the code again.
func (m *Manager) DeleteLink(ctx context.Context, c auth.Principal, ref Ref) error {
	domain, err := m.locate(c, auth.ScopeWrite, ref)
	if err != nil {
		return err
	}
	if err := m.store.Links.Delete(ctx, domain, ref.Code, func(l *link.Link) error { return mayChange(c, l) }); err != nil {
		return err
	}
	m.changed(ctx)
	return nil
}

func mayChange(c auth.Principal, l *link.Link) error {
	if !c.Controls(l.Owner) {
		return link.ErrNotFound
	}
	if l.Locked && !c.Admin() {
		return errs.Forbidden("an admin has locked this link, and only an admin can change it")
	}
	return nil
}

// locate checks the caller's scope, and returns the ID of the link's domain.
func (m *Manager) locate(c auth.Principal, scope auth.Scope, ref Ref) (int64, error) {
	if err := Require(c, scope); err != nil {
		return 0, err
	}
	domain, err := m.domainIn(m.policy(), ref.Domain)
	if err == nil && !link.Storable(ref.Code) {
		err = link.ErrNotFound
	}
	return domain.ID, err
}
