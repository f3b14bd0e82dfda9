package accounts

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/service/passwords"
	"atajo/internal/storage/sqldb"
)

const (
	// SessionLifetime is how long a user stays signed in with a password. No session lasts longer.
	SessionLifetime = 30 * 24 * time.Hour
	// externalSessionLifetime is shorter, because only a new sign-in shows that the provider has removed somebody.
	externalSessionLifetime = 24 * time.Hour

	// loggedFailuresPerHour is how many failed sign-ins of one user go into the audit log.
	loggedFailuresPerHour = 10
)

// SessionsConfig is what Sessions needs. SharedBuckets may be nil.
type SessionsConfig struct {
	DB            *sqldb.DB
	Caches        *caches.Caches
	Hasher        *passwords.Hasher
	SharedBuckets ratelimit.SharedBuckets
	Methods       auth.SignInMethods
}

// Sessions signs users in to the dashboard. A session is a token in the database, so every node accepts it.
// Sessions is safe for concurrent use.
type Sessions struct {
	db             *sqldb.DB
	caches         *caches.Caches
	hasher         *passwords.Hasher
	methods        auth.SignInMethods
	loggedFailures *ratelimit.Limiter
}

// NewSessions returns the service for sign-in sessions.
func NewSessions(config SessionsConfig) *Sessions {
	failureRate := ratelimit.Rate{N: loggedFailuresPerHour, Per: time.Hour}
	return &Sessions{
		db:             config.DB,
		caches:         config.Caches,
		hasher:         config.Hasher,
		methods:        config.Methods,
		loggedFailures: ratelimit.NewLimiter(failureRate, config.SharedBuckets),
	}
}

// Methods returns the ways to sign in that the server offers.
func (s *Sessions) Methods() auth.SignInMethods { return s.methods }

// AdminCannotSignIn reports whether no admin can sign in yet, by any of the Methods.
func (s *Sessions) AdminCannotSignIn(ctx context.Context) (bool, error) {
	_, found, err := s.db.Users.AdminWithoutSignIn(ctx, s.methods)
	return found, err
}

// SignIn checks a user's password, and returns the token of a new session.
func (s *Sessions) SignIn(ctx context.Context, name, password string, from visitor.ClientAddress) (string, error) {
	if err := s.methods.CheckPasswords(); err != nil {
		return "", err
	}
	credentials, correct, err := s.verifyPassword(ctx, strings.TrimSpace(name), password, from)
	if err != nil {
		return "", err
	}
	if !correct {
		err := errs.Unauthenticated("the name or the password is wrong")
		return "", s.recordFailedSignIn(ctx, credentials.Account, auth.SignInPassword, "wrong password", err)
	}
	return s.start(ctx, credentials, auth.SignInPassword)
}

// Authenticate returns the principal that a session's token stands for. It returns the anonymous principal if the
// token is empty, the session has ended, its user is not active, or the server no longer offers the way it began.
//
// proxyUser is the name that a trusted proxy has sent with the request, or "". With a name, only a session that the
// proxy began for that name counts. Without one, no session of the proxy does.
func (s *Sessions) Authenticate(ctx context.Context, token, proxyUser string) (auth.Principal, error) {
	if token == "" {
		return auth.Principal{}, nil
	}
	return s.authenticateHash(ctx, auth.HashSecret(token), proxyUser)
}

func (s *Sessions) authenticateHash(ctx context.Context, hash []byte, proxyUser string) (auth.Principal, error) {
	identity, err := s.db.Tokens.Identify(ctx, hash, sqldb.PurposeSession)
	if err != nil || identity.Anonymous() || !s.stillHolds(identity.Principal, proxyUser) {
		return auth.Principal{}, err
	}
	return principalOf(ctx, s.caches, identity)
}

func (s *Sessions) stillHolds(session auth.Principal, proxyUser string) bool {
	user := session.Account
	switch {
	case !user.IsActive():
		return false
	case session.SignedInBy == auth.SignInProxy:
		return user.External == proxyIdentity(proxyUser)
	case proxyUser != "":
		return false
	case session.SignedInBy == auth.SignInOIDC:
		return s.methods.Accepts(user.External)
	default:
		return !s.methods.NoPassword
	}
}

// SignOut ends a session.
func (s *Sessions) SignOut(ctx context.Context, token string) error {
	return s.db.Tokens.SignOut(ctx, auth.HashSecret(token))
}

// recordFailedSignIn adds a failed sign-in to the audit log, and returns its error. It logs nothing for the zero user,
// because an unknown name may be a password that was typed into the wrong field.
func (s *Sessions) recordFailedSignIn(
	ctx context.Context, user auth.Account, method auth.SignInMethod, reason string, signInErr error,
) error {
	bucket := s.loggedFailures.Bucket("failed-sign-in:" + strconv.FormatInt(user.ID, 10))
	if user.ID == 0 || bucket.TakeLocalAndShared(ctx, 1) > 0 {
		return signInErr
	}
	err := s.db.Audit.Record(ctx, audit.Event{
		Actor:   audit.Actor{Name: audit.AnonymousActor, FrontEnd: auth.FrontEndDashboard},
		Action:  audit.UserSignInFailed,
		Subject: user.Name,
		Owner:   user.ID,
		Changes: audit.Diff(nil, audit.Fields{"method": method, "reason": reason}),
	})
	// The client sees signInErr alone. Any other answer would reveal that the name exists.
	return errors.Join(signInErr, err)
}

// verifyPassword takes as long for an unknown name as for a known one, so that its timing does not reveal names.
func (s *Sessions) verifyPassword(
	ctx context.Context, name, password string, from visitor.ClientAddress,
) (credentials sqldb.Credentials, correct bool, err error) {
	if validateName(name) != nil {
		name = "" // matches no user, and is safe to send to the database
	}
	credentials, err = s.db.Users.Credentials(ctx, name)
	if err != nil {
		return credentials, false, err
	}
	hash := cmp.Or(credentials.PasswordHash, auth.NoPassword)
	correct, err = s.hasher.VerifyUser(ctx, name, passwords.Attempt{Password: password, Hash: hash, From: from})
	return credentials, correct, err
}

// start signs in a user who has proved who they are, unless they are not active. It returns the session's token.
func (s *Sessions) start(ctx context.Context, user sqldb.Credentials, method auth.SignInMethod) (string, error) {
	if err := authz.RequireActive(user.Account); err != nil {
		return "", s.recordFailedSignIn(ctx, user.Account, method, "not active", err)
	}
	lifetime := externalSessionLifetime
	if method == auth.SignInPassword {
		lifetime = SessionLifetime
	}
	token := auth.NewToken()
	err := s.db.Tokens.SignIn(ctx, user, sqldb.Token{
		Hash:      auth.HashSecret(token),
		Purpose:   sqldb.PurposeSession,
		ExpiresAt: time.Now().Add(lifetime),
		Method:    method,
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// confirmPassword returns the credentials of a user who is signed in, if they know their password. field names the
// input for the error.
func (s *Sessions) confirmPassword(
	ctx context.Context, p auth.Principal, field, password string,
) (sqldb.Credentials, error) {
	if err := authz.Authorize(p, authz.ManageAccount); err != nil {
		return sqldb.Credentials{}, err
	}
	if err := s.methods.CheckPasswords(); err != nil {
		return sqldb.Credentials{}, err
	}
	credentials, correct, err := s.verifyPassword(ctx, p.Account.Name, password, p.ClientAddress)
	if err == nil && !correct {
		err = errs.Invalid(field, "is not your present password")
	}
	return credentials, err
}

// createToken stores a new token for a user whose password is as in the credentials, and returns it.
func createToken(
	ctx context.Context, db *sqldb.DB, user sqldb.Credentials, purpose sqldb.TokenPurpose, lifetime time.Duration,
) (string, error) {
	token := auth.NewToken()
	stored := sqldb.Token{Hash: auth.HashSecret(token), Purpose: purpose, ExpiresAt: time.Now().Add(lifetime)}
	if err := db.Tokens.Create(ctx, user, stored); err != nil {
		return "", err
	}
	return token, nil
}
