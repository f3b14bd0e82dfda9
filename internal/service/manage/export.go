package manage

import (
	"context"
	"maps"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// EachLink visits the links that the caller may export, in an order that imports
// again. An admin gets all, and the deleted ones with their former owners.
// Anybody else gets their own, with HiddenHash in place of a password's hash.
func (m *Manager) EachLink(ctx context.Context, c auth.Principal, visit func(*link.Link) error) error {
	if err := Require(c, auth.ScopeRead); err != nil {
		return err
	}
	if c.Admin() {
		return m.store.Links.Each(ctx, 0, visit)
	}
	return m.store.Links.Each(ctx, c.User.ID, func(l *link.Link) error {
		if l.Opts().PasswordHash != "" {
			l.Options.PasswordHash = HiddenHash
		}
		return visit(l)
	})
}

// HiddenHash says that a link has a password, whose hash the caller may not see.
const HiddenHash = "hidden"

// Surroundings are what decides, beside a link itself, how a visit is answered.
type Surroundings struct {
	Domains   []link.Domain // the default one has no name
	Suspended []string      // users
	Blocked   []string      // hosts
}

// Surroundings are for admins only.
func (m *Manager) Surroundings(ctx context.Context, c auth.Principal) (Surroundings, error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return Surroundings{}, err
	}
	p := m.policy()
	s := Surroundings{Domains: m.allDomains(p), Blocked: slices.Sorted(maps.Keys(p.Blocked))}
	s.Domains[0].Name = ""
	for _, id := range slices.Sorted(maps.Keys(p.Suspended)) {
		users, err := m.store.Users.List(ctx, id-1, 1)
		if err != nil {
			return Surroundings{}, err
		}
		if len(users) == 1 && users[0].ID == id {
			s.Suspended = append(s.Suspended, users[0].Name)
		}
	}
	return s, nil
}
