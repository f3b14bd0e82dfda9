package auth

import "time"

// AdminName is the name of the user that the first start creates.
const AdminName = "admin"

// User is an account that owns links and API keys.
type User struct {
	ID          int64
	Name        string
	Role        Role
	HasPassword bool
	Suspended   bool // while set, the user's keys, sessions and links do not work
	CreatedAt   time.Time
}

// Role is the upper bound on what a user's keys and sessions may do.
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
