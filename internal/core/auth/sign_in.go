package auth

import "atajo/internal/core/errs"

// ProxyIssuer is the issuer of the identities that a trusted proxy gives in a header. The issuer of an OpenID provider
// is a URL, so the two cannot be confused. The value is stored, and must not change.
const ProxyIssuer = "proxy"

// ExternalIdentity is who a user is at an OpenID provider or a proxy. Both parts are compared exactly. The zero value
// stands for none.
type ExternalIdentity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// IsZero reports whether there is no identity.
func (i ExternalIdentity) IsZero() bool { return i == ExternalIdentity{} }

// Method returns the way in which the identity's user signs in, or "" for the zero identity.
func (i ExternalIdentity) Method() SignInMethod {
	switch i.Issuer {
	case "":
		return ""
	case ProxyIssuer:
		return SignInProxy
	default:
		return SignInOIDC
	}
}

// SignInMethod is the way in which a session began. The values are stored, and must not change.
type SignInMethod string

// The ways to sign in.
const (
	SignInPassword SignInMethod = "password"
	SignInOIDC     SignInMethod = "oidc"
	SignInProxy    SignInMethod = "proxy"
)

// SignInMethods are the ways to sign in that a server offers. The zero value offers passwords alone.
type SignInMethods struct {
	NoPassword bool
	OIDCIssuer string // empty without OpenID Connect
	Proxy      bool
}

// OffersExternal reports whether there is a way to sign in other than by password.
func (m SignInMethods) OffersExternal() bool { return m.OIDCIssuer != "" || m.Proxy }

// CheckPasswords returns an error if users' passwords are turned off.
func (m SignInMethods) CheckPasswords() error {
	if m.NoPassword {
		return errs.Forbidden("passwords are turned off here, by --no-password-sign-in; use single sign-on")
	}
	return nil
}

// Accepts reports whether an identity is from the server's provider or proxy.
func (m SignInMethods) Accepts(identity ExternalIdentity) bool {
	if identity.Method() == SignInProxy {
		return m.Proxy
	}
	return !identity.IsZero() && identity.Issuer == m.OIDCIssuer
}

// CanSignIn reports whether a user has a password or an identity that the server accepts. The user need not be active.
func (m SignInMethods) CanSignIn(user Account) bool {
	return (user.HasPassword && !m.NoPassword) || m.Accepts(user.External)
}
