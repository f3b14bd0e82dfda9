package authz

import (
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
)

// AuthorizeNewKey returns an error if a new key with the given scope would be stronger than the principal's own.
//
// Each key's rate limit is counted apart, so a key could escape its own with any new key that creates links, however
// low the limit of that one.
func AuthorizeNewKey(p auth.Principal, scope auth.Scope) error {
	if !p.Scope.Includes(scope) {
		return errs.WithCode(errs.CodeScopeRequired,
			errs.Forbidden("a key with the %s scope cannot make one with the %s scope", p.Scope, scope))
	}
	limit := p.KeyLimits.RateLimit
	if limit != "" && limit != (ratelimit.Rate{}).String() && scope.Includes(auth.ScopeCreate) {
		return errs.Forbidden("this key has a rate limit of %s, so it can make only keys with the read scope; "+
			"use a key without a rate limit, or the dashboard", limit)
	}
	return nil
}

// AuthorizeKeyExpiry returns an error if a new key that expires at the given time would outlive the principal's own.
// The zero time means never.
func AuthorizeKeyExpiry(p auth.Principal, expiresAt time.Time) error {
	own := p.KeyLimits.ExpiresAt
	if !own.IsZero() && (expiresAt.IsZero() || expiresAt.After(own)) {
		return errs.Forbidden("this key expires at %s, and cannot make one that expires later",
			own.Format(time.RFC3339))
	}
	return nil
}

// AuthorizeKeyHolder returns an error if an account's role does not allow it a key with the given scope.
func AuthorizeKeyHolder(account auth.Account, scope auth.Scope) error {
	if !account.Role.Scope().Includes(scope) {
		return errs.Invalid("scope", "only an admin can hold an admin key, and %q is a %s", account.Name, account.Role)
	}
	return nil
}

// AuthorizeRevokeKey returns an error if a key, which the principal may see, is stronger than their own. What counts
// is what the key can do now, so a former admin can revoke their old admin keys.
func AuthorizeRevokeKey(p auth.Principal, key auth.Key) error {
	effective := auth.NewPrincipal(p.Account, key.Scope).Scope
	if !p.Scope.Includes(effective) {
		return errs.WithCode(errs.CodeScopeRequired,
			errs.Forbidden("a key with the %s scope cannot revoke one with the %s scope", p.Scope, key.Scope))
	}
	return nil
}
