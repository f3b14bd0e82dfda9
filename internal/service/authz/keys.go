package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// AuthorizeNewKey returns an error if a new key with the given scope would be stronger than the principal's own.
func AuthorizeNewKey(p auth.Principal, scope auth.Scope) error {
	if !p.Scope.Includes(scope) {
		return errs.Forbidden("a key with the %s scope cannot make one with the %s scope", p.Scope, scope)
	}
	return nil
}

// AuthorizeKeyHolder returns an error if a user's role does not allow them a key with the given scope.
func AuthorizeKeyHolder(user auth.Account, scope auth.Scope) error {
	if !user.Role.Scope().Includes(scope) {
		return errs.Invalid("scope", "only an admin can hold an admin key, and %q is a %s", user.Name, user.Role)
	}
	return nil
}

// AuthorizeRevokeKey returns an error if a key, which the principal may see, is stronger than their own. What counts
// is what the key can do now, so a former admin can revoke their old admin keys.
func AuthorizeRevokeKey(p auth.Principal, key auth.Key) error {
	effective := auth.NewPrincipal(p.Account, key.Scope).Scope
	if !p.Scope.Includes(effective) {
		return errs.Forbidden("a key with the %s scope cannot revoke one with the %s scope", p.Scope, key.Scope)
	}
	return nil
}
