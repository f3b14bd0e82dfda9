// Package caches keeps this process's caches in step with what the services write. It also gives the services the
// current link.Policy: the domains, blocks and suspended users.
package caches

import (
	"context"
	"sync/atomic"

	"atajo/internal/core/link"
	"atajo/internal/resolve"
	"atajo/internal/storage/sqldb"
)

// Caches is safe for concurrent use.
//
// In a server the resolver holds the policy and the cached links. A command has no resolver and caches no links, so
// there Caches loads the policy itself.
type Caches struct {
	db       *sqldb.DB
	resolver *resolve.Resolver           // nil in a command
	policy   atomic.Pointer[link.Policy] // used only without a resolver
}

// New returns Caches with a current policy. resolver may be nil.
func New(ctx context.Context, db *sqldb.DB, resolver *resolve.Resolver) (*Caches, error) {
	c := &Caches{db: db, resolver: resolver}
	if err := c.RefreshPolicy(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Policy returns the cached policy, which the caller must not change.
func (c *Caches) Policy() *link.Policy {
	if c.resolver != nil {
		return c.resolver.Policy()
	}
	return c.policy.Load()
}

// RefreshPolicy returns once Policy includes every change that was committed before the call, on any node.
func (c *Caches) RefreshPolicy(ctx context.Context) error {
	if c.resolver != nil {
		return c.resolver.CatchUp(ctx)
	}
	policy, err := c.db.Policy(ctx, c.policy.Load())
	if err != nil {
		return err
	}
	c.policy.Store(policy)
	return nil
}

// LinkCreated offers a new link to the shared cache, so that its first visit need not reach the database.
func (c *Caches) LinkCreated(route link.VersionedRoute) {
	if c.resolver != nil {
		c.resolver.Created(route)
	}
}

// LinksChanged makes this node apply committed changes at once, and wakes the other nodes. A failure is not
// reported: the changes still stand, and this node finds them at its next poll of the change feed.
func (c *Caches) LinksChanged(ctx context.Context) {
	if c.resolver != nil {
		_ = c.resolver.Changed(ctx)
	}
}

// PolicyChanged is LinksChanged for a committed change to the domains, blocks or suspensions. It can fail only in
// a command, which has no later poll to fall back on.
func (c *Caches) PolicyChanged(ctx context.Context) error {
	if c.resolver == nil {
		return c.RefreshPolicy(ctx)
	}
	c.LinksChanged(ctx)
	return nil
}
