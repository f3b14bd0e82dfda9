package auth

import "time"

// AdminName is the name of the user that the first start creates.
const AdminName = "admin"

// Account is a user or a team. Both own links and API keys, and they share one namespace of names and of IDs.
type Account struct {
	ID          int64
	Name        string
	Role        Role
	HasPassword bool
	Suspended   bool // while set, the user's keys, sessions and links do not work
	Deactivated bool // while set, the user's keys and sessions do not work, but their links do
	CreatedAt   time.Time

	// External is the identity with which the user signs in at an OpenID provider or a proxy, if they have one.
	External ExternalIdentity
}

// IsTeam reports whether the account is a team.
func (a Account) IsTeam() bool { return a.Role == RoleTeam }

// IsActive reports whether the account's keys and sessions work.
func (a Account) IsActive() bool { return !a.Suspended && !a.Deactivated }

// Role is the upper bound on what an account's keys and sessions may do.
type Role string

// The roles of an account. A user is a member or an admin, and every team has RoleTeam.
const (
	RoleMember Role = "member"
	RoleAdmin  Role = "admin"
	RoleTeam   Role = "team"
)

// Scope returns the strongest scope that an account in this role can hold.
func (r Role) Scope() Scope {
	if r == RoleAdmin {
		return ScopeAdmin
	}
	return ScopeWrite
}
