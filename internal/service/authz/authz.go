// Package authz makes every permission decision. Services ask it before they act, and pages ask it to decide what
// to offer. No other package looks at a principal's scope or role to allow or deny something.
//
// A decision has two parts. The principal's scope must include the Action, which Authorize checks. And the link or
// key that is acted on must be the principal's own, unless they may AccessOtherUsers.
package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// Action is something that a principal may or may not do. Templates name an action by its string.
type Action string

// The actions. requiredScope says who may do each.
const (
	CreateLinks Action = "createLinks"

	ReadLinks   Action = "readLinks" // and their tags
	ReadStats   Action = "readStats"
	ReadDomains Action = "readDomains"
	ExportLinks Action = "exportLinks"

	EditLinks     Action = "editLinks" // and delete them
	ManageKeys    Action = "manageKeys"
	ManageAccount Action = "manageAccount" // change one's own password, and sign out

	AccessOtherUsers   Action = "accessOtherUsers" // apply any other action to everybody's links and keys
	LockLinks          Action = "lockLinks"        // lock a link, and change a locked one
	ReuseDeletedCodes  Action = "reuseDeletedCodes"
	ImportLinks        Action = "importLinks"
	ExportInstallation Action = "exportInstallation" // with password hashes, deleted codes, domains and blocks
	ManageUsers        Action = "manageUsers"
	ManageDomains      Action = "manageDomains"
	ManageBlocks       Action = "manageBlocks"
)

// requiredScope returns the scope that an action needs. For an unknown action it is empty, which nobody has.
func (a Action) requiredScope() auth.Scope {
	switch a {
	case CreateLinks:
		return auth.ScopeCreate
	case ReadLinks, ReadStats, ReadDomains, ExportLinks:
		return auth.ScopeRead
	case EditLinks, ManageKeys, ManageAccount:
		return auth.ScopeWrite
	case AccessOtherUsers, LockLinks, ReuseDeletedCodes, ImportLinks, ExportInstallation,
		ManageUsers, ManageDomains, ManageBlocks:
		return auth.ScopeAdmin
	default:
		return ""
	}
}

// Can reports whether a principal may do an action.
func Can(p auth.Principal, action Action) bool {
	return p.Scope.Includes(action.requiredScope())
}

// Authorize returns an error that says what is missing, unless the principal may do the action.
func Authorize(p auth.Principal, action Action) error {
	if err := RequireCredentials(p); err != nil {
		return err
	}
	if !Can(p, action) {
		return errs.Forbidden("this needs a key with the %s scope, and yours has %s", action.requiredScope(), p.Scope)
	}
	return nil
}

// RequireCredentials returns an error for an anonymous principal.
func RequireCredentials(p auth.Principal) error {
	if p.Anonymous() {
		return errs.Unauthenticated(`send an API key, as "Authorization: Bearer KEY" or "X-Api-Key: KEY"`)
	}
	return nil
}

// RequireActive returns an error for a suspended user, who may do nothing.
func RequireActive(user auth.User) error {
	if user.Suspended {
		return errs.Forbidden("the user %q is suspended; ask an admin", user.Name)
	}
	return nil
}

// VisibleOwners returns whose links, keys and clicks a principal may see.
func VisibleOwners(p auth.Principal) auth.Owners {
	if Can(p, AccessOtherUsers) {
		return auth.AllOwners()
	}
	return auth.OwnedBy(p.User.ID)
}
