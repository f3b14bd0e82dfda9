package accounts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/storage/sqldb"
)

const (
	// SignOnTimeout is how long a person may take at the OpenID provider.
	SignOnTimeout = 30 * time.Minute
	// MaxSubjectLength is the longest subject of an identity, in characters. It is the limit of OpenID Connect.
	MaxSubjectLength = 255
)

// SignOnRules say who may sign in by OpenID Connect, and in which role.
type SignOnRules struct {
	// Allow is checked at every sign-in. If it is empty, only identities that have a user already may sign in.
	Allow auth.AllowList
	// AdminGroup decides at every sign-in whether the user is an admin. If it is empty, roles are left alone.
	AdminGroup string
}

// UseGroups reports whether the rules depend on a person's groups.
func (r SignOnRules) UseGroups() bool { return r.AdminGroup != "" || r.Allow.HasGroups() }

// SignOn signs in people for whom an OpenID provider or a trusted proxy vouches. It finds their user by issuer and
// subject alone, and never by a name or an e-mail address. SignOn is safe for concurrent use.
type SignOn struct {
	db       *sqldb.DB
	sessions *Sessions
	rules    SignOnRules
}

// NewSignOn returns the service for single sign-on.
func NewSignOn(db *sqldb.DB, sessions *Sessions, rules SignOnRules) *SignOn {
	return &SignOn{db: db, sessions: sessions, rules: rules}
}

func proxyIdentity(name string) auth.ExternalIdentity {
	return auth.ExternalIdentity{Issuer: auth.ProxyIssuer, Subject: name}
}

// SignInByProxy returns the token of a new session for the person whom a trusted proxy names. The proxy decides who
// may come in, so a new name gets a new member.
func (s *SignOn) SignInByProxy(ctx context.Context, name string) (string, error) {
	user, err := s.findOrCreateProxyUser(ctx, name)
	if err != nil {
		return "", err
	}
	return s.sessions.start(ctx, sqldb.Credentials{Account: user}, auth.SignInProxy)
}

// AuthenticateByProxy is SignInByProxy for one request that needs no session. It returns the anonymous principal for a
// name that would be refused.
func (s *SignOn) AuthenticateByProxy(ctx context.Context, name string) (auth.Principal, error) {
	user, err := s.findOrCreateProxyUser(ctx, name)
	if kind := errs.KindOf(err); kind == errs.KindForbidden || kind == errs.KindInvalid || kind == errs.KindConflict {
		return auth.Principal{}, nil
	}
	if err != nil || !user.IsActive() {
		return auth.Principal{}, err
	}
	return s.db.Users.IdentifyExternal(ctx, user.External)
}

func (s *SignOn) findOrCreateProxyUser(ctx context.Context, name string) (auth.Account, error) {
	identity := proxyIdentity(name)
	if err := s.checkIdentity(identity); err != nil {
		return auth.Account{}, err
	}
	user, found, err := s.db.Users.FindByIdentity(ctx, identity)
	if err != nil || found {
		return user, err
	}
	return s.createUser(ctx, auth.Claims{Identity: identity, Username: name}, auth.RoleMember)
}

// SignInByOIDC applies the SignOnRules to the claims of a verified ID token, and returns the token of a new session.
func (s *SignOn) SignInByOIDC(ctx context.Context, claims auth.Claims) (string, error) {
	if err := s.acceptOnce(ctx, claims); err != nil {
		return "", err
	}
	user, found, err := s.db.Users.FindByIdentity(ctx, claims.Identity)
	if err != nil {
		return "", err
	}
	allowErr := s.checkAllowed(claims, found)
	role := auth.RoleMember
	if allowErr == nil && s.rules.AdminGroup != "" && slices.Contains(claims.Groups, s.rules.AdminGroup) {
		role = auth.RoleAdmin
	}
	// An admin who is refused loses the role too, and so do their keys.
	if found && user.IsActive() && s.rules.AdminGroup != "" && user.Role != role {
		if err := s.setRole(ctx, user, role); err != nil {
			return "", err
		}
	}
	if allowErr != nil {
		return "", s.sessions.recordFailedSignIn(ctx, user, auth.SignInOIDC, "not allowed", allowErr)
	}
	if !found {
		user, err = s.createUser(ctx, claims, role)
		if err != nil {
			return "", err
		}
	}
	return s.sessions.start(ctx, sqldb.Credentials{Account: user}, auth.SignInOIDC)
}

// checkIdentity returns an error if an identity is not from the server's provider or proxy, or cannot be stored.
func (s *SignOn) checkIdentity(identity auth.ExternalIdentity) error {
	if !s.sessions.methods.Accepts(identity) {
		return errs.Forbidden("this server does not accept sign-ins from %.200q", identity.Issuer)
	}
	if err := validateSubject(identity.Subject); err != nil {
		return errs.Forbidden("the identity that came with your sign-in cannot be used (%s)", err)
	}
	return nil
}

func validateSubject(subject string) error {
	if subject == "" {
		return errs.Invalid("subject", "is required")
	}
	return validate.Line("subject", subject, MaxSubjectLength)
}

// acceptOnce is checkIdentity for claims. It also rejects those of a sign-in that any node has seen before.
func (s *SignOn) acceptOnce(ctx context.Context, claims auth.Claims) error {
	if err := s.checkIdentity(claims.Identity); err != nil {
		return err
	}
	id := auth.HashSecret("nonce " + claims.Nonce)
	isFirst, err := s.db.Idempotency.Claim(ctx, id, time.Now().Add(externalSessionLifetime))
	if err == nil && !isFirst {
		return errs.Forbidden("this sign-in has been used already; start again")
	}
	return err
}

// checkAllowed returns an error that tells a person why they may not sign in, or nil.
func (s *SignOn) checkAllowed(claims auth.Claims, hasUser bool) error {
	allow := s.rules.Allow
	switch {
	case allow.Admits(claims), allow.IsEmpty() && hasUser:
		return nil
	case allow.IsEmpty():
		return errs.Forbidden("you have no user here; ask an admin to link one to your subject, which is %q",
			claims.Identity.Subject)
	case allow.HasEmail(claims.Email):
		return errs.Forbidden("your identity provider does not say that the address %.100q is verified; "+
			"verify it there, or ask an admin", claims.Email)
	default:
		return errs.Forbidden("neither your e-mail address (%.100q) nor any of your groups is allowed here; "+
			"ask an admin", claims.Email)
	}
}

// setRole gives a user the role that their groups call for. The last admin stays one.
func (s *SignOn) setRole(ctx context.Context, user auth.Account, role auth.Role) error {
	_, err := s.db.Users.Update(ctx, audit.Server(), user.Name, func(current *auth.Account) {
		if current.External == user.External {
			current.Role = role
		}
	})
	if errs.KindOf(err) == errs.KindConflict {
		return nil
	}
	if err != nil {
		return err
	}
	return s.sessions.caches.PolicyChanged(ctx)
}

// createUser adds the user for an identity that has none.
//
// If a user without an identity from that issuer has the person's name or address as their name, the two are probably
// one person, whom a second user would separate from their links. But anybody can claim a name, so createUser refuses.
// If the name is that of a team or of another person from the issuer, it chooses a different one.
//
// It never chooses auth.AdminName, even if that is free: --admin-key makes an admin of whoever has that name.
func (s *SignOn) createUser(ctx context.Context, claims auth.Claims, role auth.Role) (auth.Account, error) {
	names := preferredNames(claims)
	for _, name := range names {
		namesake, err := s.db.Users.Find(ctx, name)
		switch {
		case errs.KindOf(err) == errs.KindNotFound:
		case err != nil:
			return auth.Account{}, err
		case namesake.External.Issuer != claims.Identity.Issuer:
			return auth.Account{}, s.nameTaken(namesake, claims.Identity)
		}
	}
	isAdminName := func(name string) bool { return link.Fold(name) == auth.AdminName }
	names = slices.DeleteFunc(withNumberedNames(names), isAdminName)
	return s.db.Users.CreateWithIdentity(ctx, claims.Identity, names, role)
}

func (s *SignOn) nameTaken(namesake auth.Account, identity auth.ExternalIdentity) error {
	remedy := "Ask"
	if identity.Method() == auth.SignInOIDC && !s.sessions.methods.NoPassword {
		remedy = "If that is you, sign in with your password, and link the two under Settings, Password. Otherwise ask"
	}
	return errs.Forbidden("there is already a user named %q, who is not linked to your identity. "+
		"%s an admin to link a user to your subject, which is %q", namesake.Name, remedy, identity.Subject)
}

// preferredNames returns at least one valid name for a new user, the best first.
func preferredNames(claims auth.Claims) []string {
	names := []string{strings.TrimSpace(claims.Username)}
	if claims.EmailVerified { // An address as a name would otherwise vouch for what the provider does not.
		names = append(names, claims.Email)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return validateNewName(name) != nil })
	if len(names) == 0 {
		return []string{fmt.Sprintf("user-%x", auth.HashSecret(claims.Identity.Subject)[:4])}
	}
	return names
}

// withNumberedNames returns the names, followed by the first of them with "-2", "-3" and so on.
func withNumberedNames(names []string) []string {
	const (
		maxNumber     = 99
		maxBaseLength = MaxNameLength - len("-99")
	)
	for number := 2; number <= maxNumber; number++ {
		names = append(names, fmt.Sprintf("%.*s-%d", maxBaseLength, names[0], number))
	}
	return names
}
