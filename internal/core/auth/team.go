package auth

import "slices"

// TeamRole is what a user may do in one team. The empty TeamRole is that of an outsider.
type TeamRole string

// The roles in a team. Each includes those before it.
const (
	TeamViewer  TeamRole = "viewer"
	TeamEditor  TeamRole = "editor"
	TeamManager TeamRole = "manager"
)

// TeamRoles returns all roles in a team, the weakest first.
func TeamRoles() []TeamRole { return []TeamRole{TeamViewer, TeamEditor, TeamManager} }

// Valid reports whether r is one of the roles.
func (r TeamRole) Valid() bool { return slices.Contains(TeamRoles(), r) }

// Includes reports whether r allows all that other allows. It is false if either is not a valid role.
func (r TeamRole) Includes(other TeamRole) bool {
	roles := TeamRoles()
	return other.Valid() && slices.Index(roles, r) >= slices.Index(roles, other)
}

// Membership is a user's role in one team.
type Membership struct {
	TeamID   int64
	TeamName string
	Role     TeamRole
}

// Team returns the team's account, without the time of its creation.
func (m Membership) Team() Account { return Account{ID: m.TeamID, Name: m.TeamName, Role: RoleTeam} }

// Member is a user in a team.
type Member struct {
	User Account
	Role TeamRole
}
