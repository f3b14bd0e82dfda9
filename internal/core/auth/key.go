package auth

import "time"

// Key describes an API key. Only a hash of its secret is stored.
type Key struct {
	ID        int64
	UserID    int64
	UserName  string
	Name      string
	Scope     Scope
	CreatedAt time.Time
}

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
