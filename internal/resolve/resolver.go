// Package resolve turns the code of a visit into a link. It keeps the local
// caches, and follows the change feed to keep them true.
package resolve

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// SharedCache is a cache that all nodes use, and a way to wake each other. Nothing
// that it says is believed unchecked, and none of its methods waits for long.
type SharedCache interface {
	// Get returns a value for each key. Its Route is nil if the cache has none,
	// or cannot tell in time.
	Get(epoch string, keys ...link.Key) []link.VersionedRoute
	// Put stores a value some time later, or never.
	Put(link.VersionedRoute)
	// Announce makes the Announcements of every node signal, with luck.
	Announce()
	Announcements() <-chan struct{}
}

// Config is what a Resolver needs.
type Config struct {
	Store      *sqldb.DB
	Replica    *sqldb.Replica // may be nil
	Shared     SharedCache    // may be nil
	CacheBytes uint64
	// MaxStaleness is how long the caches are believed while the change feed
	// is out of reach.
	MaxStaleness time.Duration
	Log          *slog.Logger
	Metrics      prometheus.Registerer
}

// Resolver finds links for visits. It is safe for concurrent use.
type Resolver struct {
	config  Config
	metrics *metrics
	primary *tier
	replica *tier // nil if there is none
	// lastResort is the replica again, with more patience, for when it was too
	// slow and the primary has failed.
	lastResort *tier
	spending   breaker
	feed       follower

	caches  atomic.Pointer[caches]
	policy  atomic.Pointer[link.Policy]
	scratch sync.Pool // of *[]byte, for folding a code without allocating
}

// New returns a Resolver that has caught up with the change feed. Run keeps it so.
func New(ctx context.Context, config Config) (*Resolver, error) {
	r := &Resolver{config: config}
	r.scratch.New = func() any { return new([]byte) }
	r.metrics = newMetrics(config.Metrics, r)
	r.primary = newTier(config.Store.Links.Route, primaryLoads, primaryPatience)
	r.primary.breaker.log = config.Log.With("database", "primary")
	r.spending.log = config.Log.With("database", "primary", "for", "click limits")
	if config.Replica != nil {
		r.replica = newTier(config.Replica.Route, replicaLoads, replicaPatience)
		r.replica.breaker.log = config.Log.With("database", "replica")
		r.lastResort = newTier(config.Replica.Route, replicaLoads, primaryPatience)
	}
	r.feed.turn = make(chan struct{}, 1)
	return r, r.restart(ctx)
}

// Cached returns the link for a code if the local cache is sure of it, and
// otherwise nil. It does no I/O and keeps no reference to code.
func (r *Resolver) Cached(domain int64, code string, now time.Time) *link.Route {
	if r.stale(now) {
		return nil
	}
	found := r.caches.Load().found
	route, ok := found.GetIfPresent(slotOf(link.Key{Domain: domain, Code: code}))
	if !ok {
		// No code can be spelled like an alias, so an alias that is visited in
		// its own spelling needs no look-up of the exact key.
		buffer := r.scratch.Get().(*[]byte)
		*buffer = link.AppendFold((*buffer)[:0], code)
		route, ok = found.GetIfPresent(slotOf(link.Key{Domain: domain, Code: unsafe.String(unsafe.SliceData(*buffer), len(*buffer))}))
		r.scratch.Put(buffer)
		if !ok || route.Code != code {
			return nil
		}
	}
	r.metrics.local.Inc()
	return route
}

// Resolve returns the link for a code, whatever its status, or link.ErrNotFound.
// Any other error means that the answer is unknown, so the caller must not
// reply 404.
//
// It tries the exact code, then an alias in another case, then both without
// trailing punctuation. Each try is cached under its own key, so a near miss
// has no entry that could go stale.
func (r *Resolver) Resolve(ctx context.Context, domain int64, code string) (*link.Route, error) {
	route, err := r.match(ctx, domain, code)
	if trimmed := link.TrimPunctuation(code); trimmed != code && errors.Is(err, link.ErrNotFound) {
		// As a cache key, a substring would keep the whole visit in memory, unweighed.
		return r.match(ctx, domain, strings.Clone(trimmed))
	}
	return route, err
}

func (r *Resolver) match(ctx context.Context, domain int64, code string) (*link.Route, error) {
	if !link.Storable(code) {
		return nil, link.ErrNotFound
	}
	route, exactErr := r.get(ctx, link.Key{Domain: domain, Code: code})
	folded := link.Fold(code)
	if exactErr == nil || folded == code {
		return route, exactErr
	}
	route, err := r.get(ctx, link.Key{Domain: domain, Code: folded})
	switch {
	case err == nil && route.Code == code: // no other link can be spelled so
		return route, nil
	case !errors.Is(exactErr, link.ErrNotFound):
		return nil, exactErr
	case err == nil && route.Kind != link.Alias:
		return nil, link.ErrNotFound
	}
	return route, err
}

// Policy returns the domains, blocked hosts and suspended users, as of the last poll.
func (r *Resolver) Policy() *link.Policy { return r.policy.Load() }

// Created offers a new link to the shared cache. Nodes believe it only once
// they have polled its version, so Created wakes them if that is new.
func (r *Resolver) Created(value link.VersionedRoute) {
	if r.config.Shared == nil {
		return
	}
	r.config.Shared.Put(value)
	if r.caches.Load().changed.stateOf(value.Version) == versionAhead {
		r.config.Shared.Announce()
	}
}

// Changed is for a node that has committed a change. It wakes the other nodes,
// and returns once this one has caught up.
func (r *Resolver) Changed(ctx context.Context) error {
	if r.config.Shared != nil {
		r.config.Shared.Announce()
	}
	return r.CatchUp(ctx)
}

func (r *Resolver) stale(now time.Time) bool {
	return now.UnixNano()-r.feed.heardAt.Load() > int64(r.config.MaxStaleness)
}
