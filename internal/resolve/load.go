package resolve

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/core/link"
)

// get returns the link with exactly this key, or link.ErrNotFound. It loads and
// caches a link that is not cached, and concurrent calls for one key share that load.
func (r *Resolver) get(ctx context.Context, v *visit, key link.Key) (*link.Route, error) {
	if r.cachesAreStale(time.Now()) {
		return r.getBypassingCaches(ctx, v, key)
	}

	c := r.caches.Load()
	if route, ok := c.routes.GetIfPresent(newInlineKey(key)); ok {
		r.metrics.localLookups.Inc()
		return route, nil
	}
	if v.isAbsentFromSubtree(c, key) {
		return nil, link.ErrNotFound
	}
	if c.isKnownNotFound(key) {
		r.metrics.negativeLookups.Inc()
		return nil, link.ErrNotFound
	}
	if v.offlineErr != nil {
		return nil, v.offlineResult(c, key)
	}
	// The many keys of a very deep path are not cached as "not found", where they would evict those of other visits.
	if value, ok := v.prefetchedValue(key); ok && value.Route == nil && v.prefetchedKeys > keysPerToken {
		return nil, link.ErrNotFound
	}
	// This is not part of the load, or a visitor who joined a scanner's load would wait in the scanner's lane.
	if err := r.admit(ctx, v); err != nil {
		return nil, err
	}
	// The code may be part of a longer path, which a cache would keep in memory without counting it.
	key.Code = strings.Clone(key.Code)
	loader := func(context.Context, inlineKey) (*link.Route, error) {
		route, err := r.load(c, v, key)
		if err != nil {
			return nil, err
		}
		v.loaded = true
		return route.Compact(), nil
	}
	route, err := c.routes.Get(ctx, newInlineKey(key), otter.LoaderFunc[inlineKey, *link.Route](loader))
	if errors.Is(err, otter.ErrNotFound) {
		return nil, link.ErrNotFound
	}
	return route, err
}

// getBypassingCaches asks only the primary. Without the change feed, no other tier
// can be checked.
func (r *Resolver) getBypassingCaches(ctx context.Context, v *visit, key link.Key) (*link.Route, error) {
	if v.offlineErr != nil {
		return nil, v.offlineErr
	}
	if err := r.admit(ctx, v); err != nil {
		return nil, err
	}
	value, ok := v.prefetchedValue(key)
	if ok {
		r.metrics.primaryLookups.Inc()
	} else {
		var err error
		if value, err = r.loadFromPrimary(v, key); err != nil {
			return nil, err
		}
	}
	if value.Route == nil {
		return nil, link.ErrNotFound
	}
	v.loaded = true
	return value.Route, nil
}

// load finds a link that is not in c.routes, by trying each tier in turn. As a
// loader for otter, it returns otter.ErrNotFound if there is no such link.
func (r *Resolver) load(c *caches, v *visit, key link.Key) (*link.Route, error) {
	// Another visit may have looked the key up while this one waited for admission.
	if c.isKnownNotFound(key) {
		r.metrics.negativeLookups.Inc()
		return nil, otter.ErrNotFound
	}

	// A prefetched value was read before this load began, so a change in between found
	// no load to discard. Only the change log can reveal such a change, and it must be
	// asked here, after the load has begun.
	if value, ok := v.prefetchedValue(key); ok && c.isStillValid(key, value) {
		r.metrics.primaryLookups.Inc()
		return r.finishLoad(c, key, value)
	}

	route, absent := r.loadFromShared(c, key)
	if route != nil {
		return route, nil
	}
	if absent {
		return nil, otter.ErrNotFound
	}

	value, err := r.loadFromDatabases(c, v, key)
	if err != nil {
		if route := r.loadFromSharedInOutage(c, key); route != nil {
			return route, nil
		}
		return nil, err
	}
	return r.finishLoad(c, key, value)
}

// finishLoad turns a value from a database into the result of load. It caches "not
// found" locally, and puts a link in the shared cache.
func (r *Resolver) finishLoad(c *caches, key link.Key, value link.VersionedRoute) (*link.Route, error) {
	if value.Route == nil {
		c.notFound.Set(key, value.Seq)
		return nil, otter.ErrNotFound
	}
	c.confirmLater(value.Version)
	r.share(value)
	return value.Route, nil
}

// loadFromShared returns the link for key if the shared cache has a current value.
// Otherwise absent reports whether the shared cache proves that no link has the key.
func (r *Resolver) loadFromShared(c *caches, key link.Key) (route *link.Route, absent bool) {
	if r.config.Shared == nil {
		return nil, false
	}
	keys := []link.Key{key}
	aliasKey := link.Key{Domain: key.Domain, Code: link.Fold(key.Code)}
	if aliasKey != key {
		keys = append(keys, aliasKey)
	}

	values := r.config.Shared.Get(c.epoch, keys...)
	if c.isCurrent(key, values[0]) {
		r.metrics.sharedLookups.Inc()
		return values[0].Route, false
	}
	if aliasKey == key {
		return nil, false
	}
	// If an alias has exactly this spelling, no link can have the spelling as its
	// key. Knowing that saves a database read on the way to the alias.
	alias := values[1]
	return nil, c.isCurrent(aliasKey, alias) && alias.Route.Code == key.Code
}

// loadFromSharedInOutage returns the link for key if the shared cache has a value
// that is newer than this node's last poll, and otherwise nil. Such a value is used
// only when no database answers, because it may be left over from before a restore.
func (r *Resolver) loadFromSharedInOutage(c *caches, key link.Key) *link.Route {
	if r.config.Shared == nil {
		return nil
	}
	value := r.config.Shared.Get(c.epoch, key)[0]
	if !c.isAhead(key, value) {
		return nil
	}
	c.confirmLater(value.Version)
	r.metrics.sharedLookups.Inc()
	return value.Route
}

// loadFromDatabases tries the replica and then the primary. If both fail, it gives
// the replica a second chance with a longer timeout. It accepts "not found" only
// from the primary, because a new link may not have reached the replica yet.
func (r *Resolver) loadFromDatabases(c *caches, v *visit, key link.Key) (link.VersionedRoute, error) {
	if r.replica == nil {
		return r.loadFromPrimary(v, key)
	}
	value, replicaErr := r.replica.lookUpOne(key)
	if replicaErr == nil && r.acceptFromReplica(c, key, value) {
		return value, nil
	}

	value, primaryErr := r.loadFromPrimary(v, key)
	if primaryErr == nil {
		return value, nil
	}

	// A replica that answered with an unusable value is not asked again.
	if replicaErr != nil {
		value, err := r.slowReplica.lookUpOne(key)
		if err == nil && r.acceptFromReplica(c, key, value) {
			return value, nil
		}
	}
	return link.VersionedRoute{}, primaryErr
}

// acceptFromReplica reports whether a value from the replica can be used, and if
// so counts the look-up.
func (r *Resolver) acceptFromReplica(c *caches, key link.Key, value link.VersionedRoute) bool {
	// A concurrent poll can turn a value that is ahead into a current one. In the
	// opposite order, both checks could therefore fail for a good value.
	if !c.isAhead(key, value) && !c.isCurrent(key, value) {
		return false
	}
	r.metrics.replicaLookups.Inc()
	return true
}

// loadFromPrimary reads key, and in the same query prefetches the keys that the visit
// would try next.
func (r *Resolver) loadFromPrimary(v *visit, key link.Key) (link.VersionedRoute, error) {
	keys := v.keysFrom(key)
	routes, err := r.primary.lookUp(keys...)
	if err != nil {
		return link.VersionedRoute{}, err
	}
	v.prefetchedKeys = len(keys)
	v.prefetched = routes

	value, err := r.primary.valueOf(routes, key)
	if err != nil {
		return link.VersionedRoute{}, err
	}
	v.missed = v.missed || value.Route == nil
	r.metrics.primaryLookups.Inc()
	return value, nil
}
