package manage

import (
	"context"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// BlockedHosts lists the blocked hosts by name.
func (m *Manager) BlockedHosts(ctx context.Context, c auth.Principal, p Paging) (Page[sqldb.BlockedHost], error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return Page[sqldb.BlockedHost]{}, err
	}
	return paginate("blocked", p, func(b sqldb.BlockedHost) string { return b.Host },
		func(after string, limit int) ([]sqldb.BlockedHost, error) {
			if err := checkText("cursor", after, MaxTitleLength); err != nil {
				return nil, err
			}
			return m.store.Blocks.List(ctx, after, limit)
		})
}

// BlockHost stops all links to a host and its subdomains, on any port, and
// refuses new ones.
func (m *Manager) BlockHost(ctx context.Context, c auth.Principal, host string) (sqldb.BlockedHost, error) {
	host, err := blockable(c, host)
	if err != nil {
		return sqldb.BlockedHost{}, err
	}
	blocked, err := m.store.Blocks.Add(ctx, host)
	return blocked, m.policyChanged(ctx, err)
}

// UnblockHost lets the links to a host work again.
func (m *Manager) UnblockHost(ctx context.Context, c auth.Principal, host string) error {
	host, err := blockable(c, host)
	if err != nil {
		return err
	}
	return m.policyChanged(ctx, m.store.Blocks.Remove(ctx, host))
}

// blockable also takes "*.example.com", which is what a block means anyway.
func blockable(c auth.Principal, host string) (string, error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return "", err
	}
	t, err := link.ParseHost("host", strings.TrimPrefix(strings.TrimSpace(host), "*."))
	return t.Host, err
}
