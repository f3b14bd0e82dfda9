// Package manage holds the rules and permissions for reading and changing
// links, domains, users and keys. Every door goes through it, so no two can disagree.
package manage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/storage/sqldb"
)

// Config is what a Manager needs.
type Config struct {
	Store      *sqldb.DB
	BaseURL    link.BaseURL
	CodeLength int

	// NoCountries says that no visitor's country is known, so that no rule can go by it.
	NoCountries bool

	// Resolver, if there is one, learns of each change before its call returns.
	Resolver *resolve.Resolver

	// Buckets, if there are any, make the rates hold over all nodes.
	Buckets SharedBuckets

	Anonymous     bool           // anyone may create plain links
	UserRate      ratelimit.Rate // of new links
	AnonymousRate ratelimit.Rate // of new links, for each address
}

// Manager is safe for concurrent use.
type Manager struct {
	config  Config
	store   *sqldb.DB
	encoder *code.Encoder
	ids     *idBlocks

	ownPolicy atomic.Pointer[link.Policy] // unless there is a Resolver

	userLimit                                   *limit
	anonymousLimit, guessLimit                  addressLimit
	ownerHashing, signInHashing, visitorHashing *hashing
	proven                                      *otter.Cache[[sha256.Size]byte, struct{}] // hashes of passwords that were right
}

// New returns a Manager.
func New(ctx context.Context, config Config) (*Manager, error) {
	encoder, err := code.New(config.Store.Installation().CodeKey, config.CodeLength)
	if err != nil {
		return nil, err
	}
	m := &Manager{
		config:         config,
		store:          config.Store,
		encoder:        encoder,
		ids:            newIDBlocks(config.Store),
		userLimit:      newLimit(config.UserRate),
		anonymousLimit: newAddressLimit(config.AnonymousRate),
		guessLimit:     newAddressLimit(ratelimit.Rate{N: guessesPerMinute, Per: time.Minute}),
		ownerHashing:   newHashing(2),
		signInHashing:  newHashing(4),
		visitorHashing: newHashing(4),
		proven:         otter.Must(&otter.Options[[sha256.Size]byte, struct{}]{MaximumSize: provenPasswords}),
	}
	if err := m.refreshPolicy(ctx); err != nil {
		return nil, err
	}
	if d := m.policy().Registered(config.BaseURL.Domain); d != nil {
		return nil, fmt.Errorf("--base-url: %s is a registered domain, with codes of its own; delete that domain first, or use another", d.Name)
	}
	return m, nil
}

// BaseURL returns the scheme and the name of the default domain.
func (m *Manager) BaseURL() link.BaseURL { return m.config.BaseURL }

// changed lets this node act on a committed change at once. If that fails, the
// change still stands, and the node learns of it as all others do.
func (m *Manager) changed(ctx context.Context) {
	if m.config.Resolver != nil {
		_ = m.config.Resolver.Changed(ctx)
	}
}

// Require refuses a caller whose key does not include the scope.
func Require(c auth.Principal, scope auth.Scope) error {
	switch {
	case c.Anonymous():
		return errs.Unauthenticated(`send an API key, as "Authorization: Bearer KEY" or "X-Api-Key: KEY"`)
	case !c.Scope.Includes(scope):
		return errs.Forbidden("this needs a key with the %s scope, and yours has %s", scope, c.Scope)
	}
	return nil
}

// stored returns a time as precisely as the store keeps it.
func stored(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
