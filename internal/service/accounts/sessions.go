package accounts

import (
	"cmp"
	"context"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/service/passwords"
	"atajo/internal/storage/sqldb"
)

// SessionLifetime is how long a user stays signed in.
const SessionLifetime = 30 * 24 * time.Hour

// Sessions signs users in to the dashboard. A session is a token in the database, so every node accepts it.
// Sessions is safe for concurrent use.
type Sessions struct {
	db     *sqldb.DB
	caches *caches.Caches
	hasher *passwords.Hasher
}

// NewSessions returns the service for sign-in sessions.
func NewSessions(db *sqldb.DB, caches *caches.Caches, hasher *passwords.Hasher) *Sessions {
	return &Sessions{db: db, caches: caches, hasher: hasher}
}

// SignIn checks a user's password, and returns the token of a new session.
func (s *Sessions) SignIn(ctx context.Context, name, password string, from visitor.ClientAddress) (string, error) {
	credentials, correct, err := s.verifyPassword(ctx, strings.TrimSpace(name), password, from)
	if err != nil {
		return "", err
	}
	if !correct {
		return "", errs.Unauthenticated("the name or the password is wrong")
	}
	if err := authz.RequireActive(credentials.Account); err != nil {
		return "", err
	}
	return s.start(ctx, credentials)
}

// Authenticate returns the principal that a session's token stands for. It returns the anonymous principal if the
// token is empty, the session has ended, or its user is not active.
func (s *Sessions) Authenticate(ctx context.Context, token string) (auth.Principal, error) {
	if token == "" {
		return auth.Principal{}, nil
	}
	identity, err := s.db.Tokens.Identify(ctx, auth.HashSecret(token), sqldb.PurposeSession)
	if err != nil || !identity.Account.IsActive() {
		return auth.Principal{}, err
	}
	return principalOf(ctx, s.caches, identity)
}

// SignOut ends a session.
func (s *Sessions) SignOut(ctx context.Context, token string) error {
	return s.db.Tokens.Delete(ctx, auth.HashSecret(token))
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

func (s *Sessions) start(ctx context.Context, credentials sqldb.Credentials) (token string, err error) {
	return createToken(ctx, s.db, credentials, sqldb.PurposeSession, SessionLifetime)
}

// createToken stores a new session or password reset token, and returns it.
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
