package resolve

import (
	"context"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/link"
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
	if route, ok := c.found.GetIfPresent(key); ok {
		r.metrics.local.Inc()
		return route, nil
	}
	route, err := c.found.Get(ctx, key, otter.LoaderFunc[link.Key, *link.Route](
		func(ctx context.Context, key link.Key) (*link.Route, error) {
			// Others wait for this load, so it must outlive the caller who began it.
			return r.load(context.WithoutCancel(ctx), c, key)
		}))
	if errors.Is(err, otter.ErrNotFound) {
		return nil, link.ErrNotFound
	}
	return route, err
}

func (r *Resolver) load(ctx context.Context, c *caches, key link.Key) (*link.Route, error) {
	if stamp, ok := c.missing.GetIfPresent(key); ok && c.changed.admits(key, stamp) {
		r.metrics.negative.Inc()
		return nil, otter.ErrNotFound
	}
	found, err := r.askPrimary(ctx, key)
	if err != nil {
		return nil, err
	}
	if found.Route == nil {
		c.missing.Set(key, found.Stamp)
		return nil, otter.ErrNotFound
	}
	return found.Route, nil
}

func (r *Resolver) askPrimary(ctx context.Context, key link.Key) (link.Stamped, error) {
	found, err := r.primary.ask(ctx, key)
	if err == nil {
		r.metrics.database.Inc()
	}
	return found, err
}
