package authz

import (
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// RoleIn returns a principal's role in an account, which is empty for an outsider. A user is the manager of their own
// account, and an admin of every account.
func RoleIn(p auth.Principal, accountID int64) auth.TeamRole {
	switch {
	case p.Scope == auth.ScopeAdmin:
		return auth.TeamManager
	case accountID == auth.NoOwner:
		return ""
	case accountID == p.Account.ID:
		return ownRole(p)
	}
	for _, membership := range p.Teams {
		if membership.TeamID == accountID {
			return membership.Role
		}
	}
	return ""
}

// ownRole is RoleIn for the principal's own account. A team's key is only an editor: it outlives any member, so
// whoever has kept a copy must not be able to make more keys or members with it.
func ownRole(p auth.Principal) auth.TeamRole {
	if p.Account.IsTeam() && p.Scope != auth.ScopeAdmin {
		return auth.TeamEditor
	}
	return auth.TeamManager
}

// CanSee reports whether a principal may learn that an account, and what it owns, exists.
func CanSee(p auth.Principal, accountID int64) bool { return RoleIn(p, accountID) != "" }

// ExplainHidden returns the error for a name that is not among the accounts which a principal can see, whether or not
// it exists. That is hidden, except for an admin who uses a weaker key: they are told which scope would show it.
func ExplainHidden(p auth.Principal, hidden error) error {
	if p.Account.Role != auth.RoleAdmin || Can(p, AccessAllAccounts) {
		return hidden
	}
	return errs.WithCode(errs.CodeScopeRequired, errs.Forbidden(
		"to act as an admin, beyond your own account and teams, you need a key with the %s scope, and yours has %s",
		AccessAllAccounts.Scope(), p.Scope))
}

// CanFor reports whether a principal may do an action on what an account owns.
func CanFor(p auth.Principal, action Action, accountID int64) bool {
	_, role := action.requirements()
	return Can(p, action) && RoleIn(p, accountID).Includes(role)
}

// AuthorizeFor returns an error unless the principal may do an action on what an account owns. The error names the
// account, so the caller must have checked CanSee.
func AuthorizeFor(p auth.Principal, action Action, account auth.Account) error {
	if err := Authorize(p, action); err != nil {
		return err
	}
	if !CanFor(p, action, account.ID) {
		_, role := action.requirements()
		return errs.WithCode(errs.CodeRoleRequired, errs.Forbidden("this needs the role %s in %q, and yours is %s",
			role, account.Name, RoleIn(p, account.ID)))
	}
	return nil
}

// DefaultOwners returns whose links, keys and clicks a list covers if it names no owner: everybody's for an admin, and
// otherwise the principal's own.
func DefaultOwners(p auth.Principal) auth.Owners {
	if Can(p, AccessAllAccounts) {
		return auth.AllOwners()
	}
	return auth.OwnedBy(p.Account.ID)
}

// VisibleOwners returns everybody whose links a principal may see: all owners for an admin, and otherwise the
// principal's own account and then each of their teams.
func VisibleOwners(p auth.Principal) []auth.Owners {
	owners := []auth.Owners{DefaultOwners(p)}
	if owners[0].All() {
		return owners
	}
	for _, membership := range p.Teams {
		owners = append(owners, auth.OwnedBy(membership.TeamID))
	}
	return owners
}

// CanGiveTo reports whether a principal may move links to a user who is in the given teams. Only an admin or one of
// their teammates may, so that nobody finds an outsider's link among their own.
func CanGiveTo(p auth.Principal, teamsOfUser []auth.Membership) bool {
	isShared := func(m auth.Membership) bool { return CanSee(p, m.TeamID) }
	return Can(p, AccessAllAccounts) || slices.ContainsFunc(teamsOfUser, isShared)
}

// AuthorizeRemoveMember returns an error unless the principal may take the named user out of a team that they can see.
// A user in any role may leave.
func AuthorizeRemoveMember(p auth.Principal, team auth.Account, userName string) error {
	if !p.Account.IsTeam() && link.Fold(userName) == link.Fold(p.Account.Name) {
		return Authorize(p, ManageAccount)
	}
	return AuthorizeFor(p, ManageMembers, team)
}
