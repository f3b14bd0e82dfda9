// Package resolve finds the link for the code of a visit. It owns a node's local
// caches, and follows the database's change feed to keep them correct.
//
// A visit may mean one of several keys (spellings.go). The look-up of a key tries these
// tiers in order (load.go): the local caches (caches.go), the cache that all nodes
// share, the replica, and the primary database. The shared cache and the replica
// are optional. Each database is a source (source.go), with a limit on concurrent
// look-ups and a circuit breaker. Concurrent look-ups share a query (batch.go).
// A look-up that may be part of a scan of random codes waits for its turn first
// (admission.go), unless its code is one that Atajo has generated (issued.go).
// A visit that adds a path to a cached link needs no look-up (forward.go).
//
// Only the primary is trusted outright. Every link is read together with the
// database's version, and a value from another tier is accepted only if the
// node's log of recent changes (changelog.go) shows that it is up to date.
//
// Cached links never expire. Instead, Run polls the change feed (feed.go) and
// removes each link that has changed. If the feed shows that the database has
// lost commits, as after a restore, the node starts a new epoch, which makes all
// nodes drop their caches.
//
// The package also spends the clicks of links that have a click limit
// (clicklimit.go). All of its timeouts are in timeouts.go.
package resolve

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/storage/sqldb"
)

// SharedCache is a cache that all nodes use, and a way for them to wake each
// other. The Resolver checks every value that it returns. None of its methods may
// block for long.
type SharedCache interface {
	// Get returns one value for each key. A value's Route is nil if the cache
	// does not have the key, or does not answer in time.
	Get(epoch string, keys ...link.Key) []link.VersionedRoute
	// Put stores a value in the background. It may drop the value.
	Put(link.VersionedRoute)
	// Announce tells all nodes that the change feed has new rows. The message
	// may be lost.
	Announce()
	// Announcements returns a channel that signals after any node has called Announce.
	Announcements() <-chan struct{}
}

// Config holds the dependencies and settings of a Resolver.
type Config struct {
	Store   *sqldb.DB
	Replica *sqldb.Replica // may be nil
	Shared  SharedCache    // may be nil
	// CacheBytes is the limit on the memory of the local caches.
	CacheBytes uint64
	// NotFoundRate is how many unknown codes this node may look up.
	NotFoundRate ratelimit.Rate
	// MaxStaleness is how long the caches stay in use while the change feed
	// cannot be read.
	MaxStaleness time.Duration
	Log          *slog.Logger
	Metrics      prometheus.Registerer
}

// Resolver finds links for visits. It is safe for concurrent use.
type Resolver struct {
	config  Config
	metrics *metrics

	admission *admission
	issued    *issuedCodes

	primary *source
	replica *source // nil if there is no replica
	// slowReplica is the same replica with a longer timeout. It is tried when
	// both replica and primary have failed.
	slowReplica *source

	clickLimitBreaker breaker
	feed              feedState

	caches atomic.Pointer[caches]
	policy atomic.Pointer[link.Policy]

	// buffers holds *[]byte in which to case-fold a code without allocating.
	buffers sync.Pool
}

// New returns a Resolver that has caught up with the change feed. The caller must
// call Run and RunIDReloads to keep it up to date.
func New(ctx context.Context, config Config) (*Resolver, error) {
	issued, err := newIssuedCodes(config.Store.Installation().CodeKey)
	if err != nil {
		return nil, err
	}
	primaryLog := config.Log.With("database", "primary")
	r := &Resolver{
		config:            config,
		admission:         newAdmission(config.NotFoundRate),
		issued:            issued,
		primary:           newSource(config.Store.Routes, maxPrimaryLookups, primaryLookupTimeout, primaryLog),
		clickLimitBreaker: breaker{log: primaryLog.With("for", "click limits")},
		feed:              feedState{lock: make(chan struct{}, 1)},
		buffers:           sync.Pool{New: func() any { return new([]byte) }},
	}
	if config.Replica != nil {
		replicaLog := config.Log.With("database", "replica")
		r.replica = newSource(config.Replica.Routes, maxReplicaLookups, replicaLookupTimeout, replicaLog)
		// Whatever makes slowReplica fail is already logged for replica.
		noLog := slog.New(slog.DiscardHandler)
		r.slowReplica = newSource(config.Replica.Routes, maxReplicaLookups, slowReplicaLookupTimeout, noLog)
	}
	r.metrics = newMetrics(config.Metrics, r)
	return r, r.resetCaches(ctx)
}

// Cached returns the link for a code if the local cache alone can tell which link
// that is, and otherwise nil. It does no I/O, allocates nothing, and keeps no
// reference to code.
func (r *Resolver) Cached(domain int64, code string, now time.Time) *link.Route {
	if r.cachesAreStale(now) {
		return nil
	}
	routes := r.caches.Load().routes
	route, ok := routes.GetIfPresent(newInlineKey(link.Key{Domain: domain, Code: code}))
	if !ok {
		// An alias is cached under its case-folded code. No other link can have the
		// alias's exact spelling, so a visit in that spelling can use the entry. Any
		// other spelling might be the code of a link that is not cached.
		buffer := r.buffers.Get().(*[]byte)
		*buffer = link.AppendFold((*buffer)[:0], code)
		folded := unsafe.String(unsafe.SliceData(*buffer), len(*buffer))
		route, ok = routes.GetIfPresent(newInlineKey(link.Key{Domain: domain, Code: folded}))
		r.buffers.Put(buffer)
		if !ok || route.Code != code {
			return nil
		}
	}
	r.metrics.localLookups.Inc()
	return route
}

// Policy returns the domains, blocks and suspended users, as of the last
// poll of the change feed.
func (r *Resolver) Policy() *link.Policy { return r.policy.Load() }

// Created puts a new link in the shared cache. Nodes accept it only once they have
// seen its version in the change feed, so Created wakes them if the version is new.
func (r *Resolver) Created(value link.VersionedRoute) {
	if r.config.Shared == nil {
		return
	}
	r.share(value)
	if r.caches.Load().changes.stateOf(value.Version) == versionAhead {
		r.config.Shared.Announce()
	}
}

// share puts a link in the shared cache, if there is one. A large link is left out,
// because the cache's reads and writes hold hundreds of links at once.
func (r *Resolver) share(value link.VersionedRoute) {
	if r.config.Shared != nil && !value.Route.IsLarge() {
		r.config.Shared.Put(value)
	}
}

// Changed must be called after this node has committed a change. It wakes the
// other nodes, and returns once this one has applied the change to its caches.
func (r *Resolver) Changed(ctx context.Context) error {
	if r.config.Shared != nil {
		r.config.Shared.Announce()
	}
	return r.CatchUp(ctx)
}

// cachesAreStale reports whether the last successful poll is more than
// Config.MaxStaleness ago.
func (r *Resolver) cachesAreStale(now time.Time) bool {
	return now.UnixNano()-r.feed.syncedAt.Load() > int64(r.config.MaxStaleness)
}
