package auth

import "atajo/internal/core/visitor"

// Principal is whoever makes a request: an account, with the scope of the API key or session that was presented.
// The zero Principal is anonymous.
type Principal struct {
	Account Account      // a user, or the team whose key was presented
	Teams   []Membership // the user's teams, as they were when the request was authenticated
	Scope   Scope

	KeyID     int64     // 0 unless an API key was presented
	KeyLimits KeyLimits // those of that key

	SignedInBy    SignInMethod // empty unless a session was presented
	FrontEnd      FrontEnd
	ClientAddress visitor.ClientAddress // the client's address, for rate limits
}

// FrontEnd names the way by which a request arrived. The values are stored in the audit log, and must not change.
type FrontEnd string

// The front ends. FrontEndServer is for what a server does by itself, or because of its flags.
const (
	FrontEndAPI       FrontEnd = "api"
	FrontEndDashboard FrontEnd = "dashboard"
	FrontEndCLI       FrontEnd = "cli"
	FrontEndShlink    FrontEnd = "shlink"
	FrontEndYOURLS    FrontEnd = "yourls"
	FrontEndServer    FrontEnd = "server"
)

// NewPrincipal returns the principal for an account's key. The scope is lowered to what the account's current role
// allows, so an admin key stops being one when its user is demoted.
func NewPrincipal(account Account, scope Scope) Principal {
	if limit := account.Role.Scope(); scope.Includes(limit) {
		scope = limit
	}
	return Principal{Account: account, Scope: scope}
}

// Operator returns the principal for the command line, which has direct access to the database and so may do
// everything. Links and keys that it creates belong to the given account.
func Operator(account Account) Principal {
	return Principal{Account: account, Scope: ScopeAdmin, FrontEnd: FrontEndCLI}
}

// Anonymous reports whether the request came without credentials.
func (p Principal) Anonymous() bool { return p.Scope == "" }
