package resolve

import (
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/core/link"
)

// get returns the link stored under key. Concurrent calls for one key share
// one load.
func (r *Resolver) get(ctx context.Context, key link.Key) (*link.Route, error) {
	if r.stale(time.Now()) {
		found, err := r.askPrimary(ctx, key)
		if err == nil && found.Route == nil {
			err = link.ErrNotFound
		}
		return found.Route, err
	}

	c := r.caches.Load()
	if route, ok := c.found.GetIfPresent(slotOf(key)); ok {
		r.metrics.local.Inc()
		return route, nil
	}
	route, err := c.found.Get(ctx, slotOf(key), otter.LoaderFunc[slot, *link.Route](
		func(ctx context.Context, _ slot) (*link.Route, error) {
			// Others wait for this load, so it must outlive the caller who began it.
			route, err := r.load(context.WithoutCancel(ctx), c, key)
			if err != nil {
				return nil, err
			}
			return route.Compact(), nil
		}))
	if errors.Is(err, otter.ErrNotFound) {
		return nil, link.ErrNotFound
	}
	return route, err
}

func (r *Resolver) load(ctx context.Context, c *caches, key link.Key) (*link.Route, error) {
	if seq, ok := c.missing.GetIfPresent(key); ok && c.stillMissing(key, seq) {
		r.metrics.negative.Inc()
		return nil, otter.ErrNotFound
	}
	if route, err := r.askShared(c, key); route != nil || err != nil {
		return route, err
	}
	found, err := r.askDatabases(ctx, c, key)
	if err != nil {
		return r.askSharedInOutage(c, key, err)
	}
	if found.Route == nil {
		c.missing.Set(key, found.Seq)
		return nil, otter.ErrNotFound
	}
	c.watch(found.Version)
	r.share(found)
	return found.Route, nil
}

// askSharedInOutage takes a value that is newer than this node's last poll, and
// otherwise returns databaseErr. While a database answers, such a value is not
// used, since it may be left over from before a restore.
func (r *Resolver) askSharedInOutage(c *caches, key link.Key, databaseErr error) (*link.Route, error) {
	if r.config.Shared == nil {
		return nil, databaseErr
	}
	value := r.config.Shared.Get(c.epoch, key)[0]
	if !c.ahead(key, value) {
		return nil, databaseErr
	}
	c.watch(value.Version)
	r.metrics.shared.Inc()
	return value.Route, nil
}

// askShared returns neither a route nor an error if the shared cache cannot tell.
func (r *Resolver) askShared(c *caches, key link.Key) (*link.Route, error) {
	if r.config.Shared == nil {
		return nil, nil
	}
	keys := []link.Key{key}
	if folded := link.Fold(key.Code); folded != key.Code {
		keys = append(keys, link.Key{Domain: key.Domain, Code: folded})
	}
	values := r.config.Shared.Get(c.epoch, keys...)
	if c.current(key, values[0]) {
		r.metrics.shared.Inc()
		return values[0].Route, nil
	}
	// An alias with this very spelling rules out a link at the exact key.
	if len(keys) > 1 && c.current(keys[1], values[1]) && values[1].Route.Code == key.Code {
		return nil, otter.ErrNotFound
	}
	return nil, nil
}

// askDatabases takes "not found" only from the primary: the link may be newer
// than the replica.
func (r *Resolver) askDatabases(ctx context.Context, c *caches, key link.Key) (link.VersionedRoute, error) {
	if r.replica == nil {
		return r.askPrimary(ctx, key)
	}
	// The order matters: a poll may turn a value that is ahead into a current one.
	usable := func(value link.VersionedRoute) bool { return c.ahead(key, value) || c.current(key, value) }
	found, err := r.replica.ask(ctx, key)
	if err != nil || !usable(found) {
		truth, primaryErr := r.askPrimary(ctx, key)
		if primaryErr == nil || err == nil {
			return truth, primaryErr
		}
		if found, err = r.lastResort.ask(ctx, key); err != nil || !usable(found) {
			return link.VersionedRoute{}, primaryErr
		}
	}
	r.metrics.replica.Inc()
	return found, nil
}

func (r *Resolver) share(value link.VersionedRoute) {
	if r.config.Shared != nil {
		r.config.Shared.Put(value)
	}
}

func (r *Resolver) askPrimary(ctx context.Context, key link.Key) (link.VersionedRoute, error) {
	found, err := r.primary.ask(ctx, key)
	if err == nil {
		r.metrics.database.Inc()
	}
	return found, err
}
