// Package authz makes every permission decision. Services ask it before they act, and pages ask it to decide what
// to offer. No other package looks at a principal's scope or roles to allow or deny something.
//
// A decision has two parts. The principal's scope must include the Action, which Authorize checks. And their role in
// the account that owns the link or the key must allow it, which AuthorizeFor checks as well.
package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// Action is something that a principal may or may not do. Templates name an action by its string.
type Action string

// The actions. Their requirements say who may do each.
const (
	CreateLinks Action = "createLinks"

	ReadLinks   Action = "readLinks" // and their tags and history
	ReadStats   Action = "readStats"
	ReadDomains Action = "readDomains"
	ReadTeams   Action = "readTeams" // and their members
	ExportLinks Action = "exportLinks"
	ReadAudit   Action = "readAudit"

	EditLinks     Action = "editLinks" // and delete them
	GiveLinks     Action = "giveLinks" // to another owner
	ImportLinks   Action = "importLinks"
	ManageKeys    Action = "manageKeys"
	ManageMembers Action = "manageMembers"
	ManageAccount Action = "manageAccount" // change one's own password, and sign out

	ManageWebhooks Action = "manageWebhooks" // and see them, since a URL may hold a token

	ManageShares Action = "manageShares" // make and revoke secret addresses of statistics; listing them is ReadStats

	AccessAllAccounts  Action = "accessAllAccounts" // apply any other action to everybody's links and keys
	LockLinks          Action = "lockLinks"         // lock a link, and change a locked one
	ReuseDeletedCodes  Action = "reuseDeletedCodes"
	RaiseRateLimits    Action = "raiseRateLimits"    // give a key a limit that replaces its owner's
	ImportInstallation Action = "importInstallation" // import all that a file holds, and with no rate limit
	ExportInstallation Action = "exportInstallation" // with password hashes, deleted codes, domains and blocks
	ManageUsers        Action = "manageUsers"
	ManageTeams        Action = "manageTeams" // create, rename and delete them
	ManageDomains      Action = "manageDomains"
	ManageBlocks       Action = "manageBlocks"
	ManageMakers       Action = "manageMakers"  // see and stop those of anonymous links
	ReadMisses         Action = "readMisses"    // one may be a typo away from anybody's secret link
	ManageReports      Action = "manageReports" // of abuse, and see them
)

// requirements returns the scope that an action needs, and the role in the account that it is done for. For an unknown
// action both are empty, which nobody has.
func (a Action) requirements() (auth.Scope, auth.TeamRole) {
	switch a {
	case CreateLinks:
		return auth.ScopeCreate, auth.TeamEditor
	case ReadLinks, ReadStats, ReadDomains, ReadTeams, ExportLinks:
		return auth.ScopeRead, auth.TeamViewer
	case ReadAudit:
		return auth.ScopeRead, auth.TeamManager
	case EditLinks, ManageShares, ImportLinks: // An import both creates links and reports on existing ones.
		return auth.ScopeWrite, auth.TeamEditor
	case GiveLinks, ManageKeys, ManageMembers, ManageAccount, ManageWebhooks:
		return auth.ScopeWrite, auth.TeamManager
	case AccessAllAccounts, LockLinks, ReuseDeletedCodes, ImportInstallation, ExportInstallation,
		RaiseRateLimits, ManageUsers, ManageTeams, ManageDomains, ManageBlocks, ReadMisses,
		ManageMakers, ManageReports:
		return auth.ScopeAdmin, auth.TeamManager
	default:
		return "", ""
	}
}

// Scope returns the least scope that an action needs.
func (a Action) Scope() auth.Scope {
	scope, _ := a.requirements()
	return scope
}

// Can reports whether a principal may do an action for their own account.
func Can(p auth.Principal, action Action) bool {
	scope, role := action.requirements()
	return p.Scope.Includes(scope) && ownRole(p).Includes(role)
}

// Authorize returns an error that says what is missing, unless the principal may do the action for their own account.
func Authorize(p auth.Principal, action Action) error {
	if err := RequireCredentials(p); err != nil {
		return err
	}
	scope, _ := action.requirements()
	switch {
	case Can(p, action):
		return nil
	case !p.Scope.Includes(scope):
		return errs.WithCode(errs.CodeScopeRequired,
			errs.Forbidden("this needs a key with the %s scope, and yours has %s", scope, p.Scope))
	default:
		return errs.WithCode(errs.CodeRoleRequired,
			errs.Forbidden("a team's key can do only what an editor can; use the key of one of the team's managers"))
	}
}

// RequireCredentials returns an error for an anonymous principal.
func RequireCredentials(p auth.Principal) error {
	if p.Anonymous() {
		return errs.Unauthenticated(`send an API key, as "Authorization: Bearer KEY" or "X-Api-Key: KEY"`)
	}
	return nil
}

// RequireActive returns an error for a suspended or deactivated user, who may do nothing.
func RequireActive(user auth.Account) error {
	switch {
	case user.Suspended:
		return errs.WithCode(errs.CodeUserSuspended,
			errs.Forbidden("the user %q is suspended; ask an admin", user.Name))
	case user.Deactivated:
		return errs.WithCode(errs.CodeUserDeactivated,
			errs.Forbidden("the user %q is deactivated; ask an admin", user.Name))
	default:
		return nil
	}
}
