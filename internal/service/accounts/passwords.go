package accounts

import (
	"context"
	"time"
	"unicode/utf8"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

const (
	// MinPasswordLength is the shortest password of a user, in characters.
	MinPasswordLength = 10
	// ResetPath is the path of the page where a user sets their password. A reset token follows it.
	ResetPath = "/-/set-password/"

	resetTokenLifetime = 3 * 24 * time.Hour
)

// Passwords sets and resets users' passwords. A change of password ends all of the user's sessions.
// Passwords is safe for concurrent use.
type Passwords struct {
	db       *sqldb.DB
	users    *Users
	sessions *Sessions
	baseURL  link.BaseURL
}

// NewPasswords returns the service for users' passwords.
func NewPasswords(db *sqldb.DB, users *Users, sessions *Sessions, baseURL link.BaseURL) *Passwords {
	return &Passwords{db: db, users: users, sessions: sessions, baseURL: baseURL}
}

// FirstResetURL returns a one-time URL that sets the first admin's password. It returns "" if an admin can sign in, or
// passwords are turned off. Earlier URLs stay valid, because several nodes may start together and each prints its own.
func (s *Passwords) FirstResetURL(ctx context.Context) (string, error) {
	admin, found, err := s.db.Users.AdminWithoutSignIn(ctx, s.sessions.methods)
	if err != nil || !found || s.sessions.methods.NoPassword {
		return "", err
	}
	return s.newResetURL(ctx, admin)
}

// ResetTokenUser returns the user whose password a reset token sets.
func (s *Passwords) ResetTokenUser(ctx context.Context, token string) (auth.Account, error) {
	if err := s.sessions.methods.CheckPasswords(); err != nil {
		return auth.Account{}, err
	}
	identity, err := s.db.Tokens.Identify(ctx, auth.HashSecret(token), sqldb.PurposePasswordReset)
	if err != nil {
		return auth.Account{}, err
	}
	if identity.Anonymous() {
		return auth.Account{}, errs.NotFound("this link has been used, or is too old; " +
			`sign in, or get a new one from an admin or with "atajo users reset-password NAME"`)
	}
	p, err := principalOf(ctx, s.sessions.caches, identity)
	return p.Account, err
}

// CompleteReset sets a password with a reset token, which is then used up. It returns the token of a new session.
func (s *Passwords) CompleteReset(ctx context.Context, token, password string) (session string, err error) {
	user, err := s.ResetTokenUser(ctx, token)
	if err != nil {
		return "", err
	}
	by := audit.Actor{Name: user.Name, FrontEnd: auth.FrontEndDashboard}
	credentials, err := s.save(ctx, by, user, password, auth.HashSecret(token))
	if err != nil {
		return "", err
	}
	return s.sessions.start(ctx, credentials, auth.SignInPassword)
}

// Change sets the principal's own password, if they know the current one. It returns the token of a new session.
func (s *Passwords) Change(ctx context.Context, p auth.Principal, current, password string) (string, error) {
	if _, err := s.sessions.confirmPassword(ctx, p, "current", current); err != nil {
		return "", err
	}
	credentials, err := s.save(ctx, audit.ActorOf(p), p.Account, password, nil)
	if err != nil {
		return "", err
	}
	return createToken(ctx, s.db, credentials, sqldb.PurposeSession, SessionLifetime)
}

func (s *Passwords) newResetURL(ctx context.Context, user auth.Account) (string, error) {
	credentials := sqldb.Credentials{Account: user}
	token, err := createToken(ctx, s.db, credentials, sqldb.PurposePasswordReset, resetTokenLifetime)
	if err != nil {
		return "", err
	}
	return s.baseURL.String() + ResetPath + token, nil
}

// save checks, hashes and stores a password. If resetTokenHash is not nil, the save fails unless that token is still
// valid in the same transaction.
func (s *Passwords) save(
	ctx context.Context, by audit.Actor, user auth.Account, password string, resetTokenHash []byte,
) (sqldb.Credentials, error) {
	hash, err := s.hashNew(ctx, user, password)
	if err != nil {
		return sqldb.Credentials{}, err
	}
	credentials := sqldb.Credentials{Account: user, PasswordHash: hash}
	return credentials, s.db.Users.SavePassword(ctx, by, credentials, resetTokenHash)
}

// hashNew checks a user's new password, and returns its hash.
func (s *Passwords) hashNew(ctx context.Context, user auth.Account, password string) (string, error) {
	if err := s.sessions.methods.CheckPasswords(); err != nil {
		return "", err
	}
	if length := utf8.RuneCountInString(password); length < MinPasswordLength {
		return "", errs.Invalid("password", "has %d characters, and needs %d or more", length, MinPasswordLength)
	}
	return s.sessions.hasher.Hash(ctx, user.ID, password)
}
