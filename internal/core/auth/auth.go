// Package auth holds the plain values that say who is calling and what they
// may do: users, roles, keys and scopes.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"time"

	"atajo/internal/core/visitor"
)

// Role is the most that a user's keys may do.
type Role string

// The roles of a user.
const (
	RoleMember Role = "member"
	RoleAdmin  Role = "admin"
)

// Scope returns the strongest scope that a user in this role can hold.
func (r Role) Scope() Scope {
	if r == RoleAdmin {
		return ScopeAdmin
	}
	return ScopeWrite
}

// Scope is what one key may do.
type Scope string

// The scopes of a key. Create and read each stand alone, write includes both,
// and admin includes everything.
const (
	ScopeCreate Scope = "create"
	ScopeRead   Scope = "read"
	ScopeWrite  Scope = "write"
	ScopeAdmin  Scope = "admin"
)

// Includes reports whether s allows all that other allows. It is false if
// either is not a scope.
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

// AdminName is the name of the user that the first start creates.
const AdminName = "admin"

// User owns links and keys.
type User struct {
	ID          int64
	Name        string
	Role        Role
	HasPassword bool
	Suspended   bool // their keys, sign-ins and links do not work
	CreatedAt   time.Time
}

// Key describes an API key. The secret itself is never stored.
type Key struct {
	ID        int64
	UserID    int64
	UserName  string
	Name      string
	Scope     Scope
	CreatedAt time.Time
}

// MinSecretLength is the least length of a secret that an operator chooses.
const MinSecretLength = 24

// NewSecret returns the secret for a new key: 130 random bits, behind a prefix
// that makes a leaked key easy to search for.
func NewSecret() string {
	return "atajo_" + rand.Text()
}

// NewToken returns the secret for a sign-in or a one-time link.
func NewToken() string { return rand.Text() }

// HashSecret returns the form in which a secret is stored. A fast hash is
// enough, because secrets are too long to guess.
func HashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Principal is whoever asks for something. The zero Caller is anonymous.
type Principal struct {
	User   User
	Scope  Scope
	Origin visitor.Origin
}

// NewPrincipal returns the holder of a key with the given scope. A key never does
// more than its user's present role allows.
func NewPrincipal(user User, scope Scope) Principal {
	if limit := user.Role.Scope(); scope.Includes(limit) {
		scope = limit
	}
	return Principal{User: user, Scope: scope}
}

// Operator returns a caller with direct access to the database, as on the
// command line, who acts as the given user.
func Operator(user User) Principal {
	return Principal{User: user, Scope: ScopeAdmin}
}

// Anonymous reports whether the caller showed no credentials.
func (c Principal) Anonymous() bool { return c.Scope == "" }

// Admin reports whether the caller may do everything, for every user.
func (c Principal) Admin() bool { return c.Scope == ScopeAdmin }

// Controls reports whether the things of the given user are the caller's to see.
func (c Principal) Controls(userID int64) bool {
	return c.Admin() || (userID != 0 && userID == c.User.ID)
}
