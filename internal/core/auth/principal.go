package auth

import "atajo/internal/core/visitor"

// Principal is whoever makes a request: a user, with the scope of the API key or session that they presented.
// The zero Principal is anonymous.
type Principal struct {
	User          User
	Scope         Scope
	ClientAddress visitor.ClientAddress // the client's address, for rate limits
}

// NewPrincipal returns the principal for a user's key. The scope is lowered to what the user's current role allows,
// so an admin key stops being one when its user is demoted.
func NewPrincipal(user User, scope Scope) Principal {
	if limit := user.Role.Scope(); scope.Includes(limit) {
		scope = limit
	}
	return Principal{User: user, Scope: scope}
}

// Operator returns the principal for the command line, which has direct access to the database and so may do
// everything. Links and keys that it creates belong to the given user.
func Operator(user User) Principal {
	return Principal{User: user, Scope: ScopeAdmin}
}

// Anonymous reports whether the request came without credentials.
func (p Principal) Anonymous() bool { return p.Scope == "" }
