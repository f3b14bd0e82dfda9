package auth

import "time"

// Key describes an API key. Only a hash of its secret is stored.
type Key struct {
	ID      int64
	Account Account // the user or the team that the key acts as
	Name    string
	Scope   Scope
	// Prefix is the visible start of the secret; see SecretPrefix. It is empty if the operator chose the secret, and
	// until the next use of a key that was made before prefixes were stored.
	Prefix string
	KeyLimits

	CreatedAt  time.Time
	CreatedBy  string    // the name of the actor who made it; empty if it was made before that was stored
	LastUsedAt time.Time // zero until the first use; see IsNewKeyUse
}

// KeyLimits are the bounds of an API key besides its scope. The zero value sets none.
type KeyLimits struct {
	ExpiresAt time.Time
	// RateLimit limits the key's new links. It is a rate such as "100/m", or "off", or empty if the key has none.
	RateLimit string
	// ReplacesOwnerLimit is true if RateLimit applies instead of the limit of the links' owner, and not in addition.
	ReplacesOwnerLimit bool
}

// IsExpired reports whether the key has stopped working by the given time.
func (l KeyLimits) IsExpired(now time.Time) bool {
	return !l.ExpiresAt.IsZero() && !now.Before(l.ExpiresAt)
}

// KeyUseInterval is the least time between two recorded uses of one key.
const KeyUseInterval = time.Minute

// IsNewKeyUse reports whether a use of a key is to be recorded, given the last one that was, which may be zero.
func IsNewKeyUse(lastUsedAt, at time.Time) bool { return at.Sub(lastUsedAt) >= KeyUseInterval }

// Scope is what one API key or session may do.
type Scope string

// The scopes. Create and read are independent of each other, write includes both, and admin includes everything.
const (
	ScopeCreate Scope = "create"
	ScopeRead   Scope = "read"
	ScopeWrite  Scope = "write"
	ScopeAdmin  Scope = "admin"
)

// Valid reports whether s is one of the scopes.
func (s Scope) Valid() bool { return ScopeAdmin.Includes(s) }

// Includes reports whether s allows all that other allows. It is false if either is not a valid scope.
func (s Scope) Includes(other Scope) bool {
	switch other {
	case ScopeCreate, ScopeRead:
		return s == other || s == ScopeWrite || s == ScopeAdmin
	case ScopeWrite:
		return s == ScopeWrite || s == ScopeAdmin
	case ScopeAdmin:
		return s == ScopeAdmin
	default:
		return false
	}
}
