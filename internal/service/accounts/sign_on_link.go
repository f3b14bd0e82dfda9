package accounts

import (
	"context"
	"net/url"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// maxIssuerLength is the longest URL of an issuer, in characters.
const maxIssuerLength = 255

// ValidateIssuer returns an error unless issuer can be the URL of an OpenID provider.
func ValidateIssuer(issuer string) error {
	parsed, err := url.Parse(issuer)
	isHTTP := err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Host != ""
	if !isHTTP || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return errs.Invalid("issuer", "must be a URL without a query, such as https://login.example.com")
	}
	return validate.Line("issuer", issuer, maxIssuerLength)
}

// BeginLink checks the password of a user who wants to link their identity at the OpenID provider. It returns the
// token that CompleteLink needs. A stolen session alone therefore cannot add a lasting way in.
func (s *SignOn) BeginLink(ctx context.Context, p auth.Principal, password string) (string, error) {
	credentials, err := s.sessions.confirmPassword(ctx, p, "confirmation", password)
	if err != nil {
		return "", err
	}
	return createToken(ctx, s.db, credentials, sqldb.PurposeLinkIdentity, SignOnTimeout)
}

// CompleteLink gives the principal's user the identity of a verified ID token, if the SignOnRules let that sign in.
func (s *SignOn) CompleteLink(ctx context.Context, p auth.Principal, token string, claims auth.Claims) error {
	if p.Anonymous() {
		return errs.Forbidden("your sign-in has ended, so nothing was linked; sign in, and start again")
	}
	if err := authz.Authorize(p, authz.ManageAccount); err != nil {
		return err
	}
	if err := s.acceptOnce(ctx, claims); err != nil {
		return err
	}
	if err := s.checkAllowed(claims, true); err != nil {
		return err
	}
	_, err := s.db.Users.SetIdentity(ctx, audit.ActorOf(p), p.Account.Name, claims.Identity, auth.HashSecret(token))
	return err
}

// Link gives a user an identity, in place of any other. An empty issuer means the server's provider or its proxy,
// whichever it has.
func (s *SignOn) Link(
	ctx context.Context, p auth.Principal, name string, identity auth.ExternalIdentity,
) (auth.Account, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.Account{}, err
	}
	if err := validateSubject(identity.Subject); err != nil {
		return auth.Account{}, err
	}
	issuer, err := s.resolveIssuer(identity.Issuer)
	if err != nil {
		return auth.Account{}, err
	}
	identity.Issuer = issuer
	return s.db.Users.SetIdentity(ctx, audit.ActorOf(p), name, identity, nil)
}

func (s *SignOn) resolveIssuer(given string) (string, error) {
	methods := s.sessions.methods
	hasOIDC := methods.OIDCIssuer != ""
	switch {
	case given == auth.ProxyIssuer:
		return given, nil
	case given != "":
		return given, ValidateIssuer(given)
	case hasOIDC && !methods.Proxy:
		return methods.OIDCIssuer, nil
	case methods.Proxy && !hasOIDC:
		return auth.ProxyIssuer, nil
	default:
		return "", errs.Invalid("issuer", "is required unless the server has just one of --oidc-issuer and "+
			"--auth-header; give the provider's URL, or %q", auth.ProxyIssuer)
	}
}

// Unlink removes a user's identity, and ends the sessions that began with it.
func (s *SignOn) Unlink(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.Account{}, err
	}
	return s.db.Users.SetIdentity(ctx, audit.ActorOf(p), name, auth.ExternalIdentity{}, nil)
}
