package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// TokenStore reads and writes the tokens of sign-in sessions and of one-time steps, such as a password reset. All are
// rows of the table named passes. A user's tokens are deleted when their password changes or they stop being active.
//
// Storing a token does not take the feed's lock. It locks the user's row instead. A transaction that deletes a user's
// tokens updates that row first, so it either finds the new token, or has committed before the row is checked.
type TokenStore struct {
	*engine
}

// TokenPurpose says what a Token is for. The values are stored, so they must not change.
type TokenPurpose string

const (
	// PurposeSession marks the token of a signed-in browser.
	PurposeSession TokenPurpose = "signed in"
	// PurposePasswordReset marks the token in a one-time link that lets a user set their password.
	PurposePasswordReset TokenPurpose = "set password"
	// PurposeLinkIdentity marks the token that lets a user, who has just given their password, link an identity.
	PurposeLinkIdentity TokenPurpose = "link identity"
)

// Token is a secret that authenticates a user until it expires. Only the hash of the secret is stored.
type Token struct {
	Hash      []byte
	Purpose   TokenPurpose
	ExpiresAt time.Time
	// Method is how the user has proved who they are. Empty means auth.SignInPassword.
	Method auth.SignInMethod
}

// errStaleCredentials means that a user has changed between the check of their credentials and the storing of a token.
var errStaleCredentials = errs.Unauthenticated("the account was changed a moment ago; sign in again")

// Create stores a token for a user, and deletes that user's expired tokens. It stores none, and returns nil, if the
// credentials no longer hold: the password or the identity has changed, or a session's user is not active.
func (s *TokenStore) Create(ctx context.Context, credentials Credentials, token Token) error {
	err := s.create(ctx, credentials, token)
	if errors.Is(err, errStaleCredentials) {
		return nil
	}
	return err
}

// SignIn is Create for the session of a user who signs in. It adds that to the audit log, and fails if the credentials
// no longer hold.
func (s *TokenStore) SignIn(ctx context.Context, credentials Credentials, token Token) error {
	return s.create(ctx, credentials, token, sessionEvent(audit.UserSignedIn, credentials.Account, token.Method))
}

func (s *TokenStore) create(ctx context.Context, credentials Credentials, token Token, events ...audit.Event) error {
	token.Method = cmp.Or(token.Method, auth.SignInPassword)
	err := s.transactRetrying(ctx, retryKey{operation: "create token", id: credentials.ID}, func(tx transaction) error {
		if err := lockCredentials(ctx, tx, credentials, token); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			DELETE FROM passes WHERE hash IN (
				SELECT hash FROM passes WHERE user_id = $1 AND expires_at < $2`+s.dialect.skipLocked+`)`,
			credentials.ID, time.Now().UnixMilli())
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx,
			`INSERT INTO passes (hash, user_id, purpose, expires_at, method) VALUES ($1, $2, $3, $4, $5)`,
			token.Hash, credentials.ID, token.Purpose, token.ExpiresAt.UnixMilli(), token.Method)
		if err != nil {
			return err
		}
		return appendEvents(ctx, tx, events...)
	})
	return wrap("create token", err)
}

// transactRetrying runs do in a transaction without the feed's lock, as retryWhileLocked does. The first statement of
// do must contain dialect.limitLockWait.
func (s *TokenStore) transactRetrying(ctx context.Context, key retryKey, do func(transaction) error) error {
	return s.retryWhileLocked(ctx, key, func() error { return s.transact(ctx, s.writes, do) })
}

// lockCredentials locks a user's row, and returns errStaleCredentials unless the user may still have the token.
func lockCredentials(ctx context.Context, tx transaction, credentials Credentials, token Token) error {
	row := tx.QueryRowContext(ctx, `
		SELECT `+accountColumns+`, u.password_hash FROM users u
		WHERE u.id = $1 AND `+tx.dialect.limitLockWait+tx.dialect.forShare, credentials.ID)
	var passwordHash string
	user, err := scanAccountAnd(row, &passwordHash)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return errStaleCredentials
	case err != nil:
		return err
	case token.Purpose == PurposeSession && !user.IsActive(),
		token.Method == auth.SignInPassword && passwordHash != credentials.PasswordHash,
		token.Method != auth.SignInPassword && user.External != credentials.External:
		return errStaleCredentials
	default:
		return nil
	}
}

// sessionEvent returns the event of a user's own signing in or out.
func sessionEvent(action audit.Action, user auth.Account, method auth.SignInMethod) audit.Event {
	event := accountEvent(audit.Actor{Name: user.Name, FrontEnd: auth.FrontEndDashboard}, action, user)
	event.Changes = audit.Diff(nil, audit.Fields{"method": method})
	return event
}

// Identify authenticates the token with the given hash. If the token is unknown, has expired or has another purpose,
// the result is an anonymous Identity and no error.
func (s *TokenStore) Identify(ctx context.Context, hash []byte, purpose TokenPurpose) (Identity, error) {
	return identifyToken(ctx, s.auth, hash, purpose)
}

func identifyToken(ctx context.Context, q querier, hash []byte, purpose TokenPurpose) (Identity, error) {
	row := q.QueryRowContext(ctx, `
		SELECT `+accountColumns+`, `+membershipsColumn+`, p.method,
			(SELECT policy_version FROM feed_state WHERE id = 1)
		FROM passes p JOIN users u ON u.id = p.user_id WHERE p.hash = $1 AND p.purpose = $2 AND p.expires_at > $3`,
		hash, purpose, time.Now().UnixMilli())
	var (
		teams         membershipList
		method        auth.SignInMethod
		policyVersion int64
	)
	user, err := scanAccountAnd(row, &teams, &method, &policyVersion)
	if errors.Is(err, sql.ErrNoRows) {
		return Identity{}, nil
	}
	if err != nil {
		return Identity{}, wrap("read token", err)
	}
	principal := auth.NewPrincipal(user, user.Role.Scope())
	principal.Teams = teams
	principal.SignedInBy = method
	return Identity{Principal: principal, PolicyVersion: policyVersion}, nil
}

// SignOut deletes the session with the given hash, and adds that to the audit log. It does nothing if the session has
// ended already.
func (s *TokenStore) SignOut(ctx context.Context, hash []byte) error {
	err := s.transactRetrying(ctx, retryKey{operation: "delete token", name: string(hash)}, func(tx transaction) error {
		var (
			user   auth.Account
			method auth.SignInMethod
		)
		row := tx.QueryRowContext(ctx, `
			DELETE FROM passes WHERE hash = $1 AND purpose = $2 AND expires_at > $3 AND `+s.dialect.limitLockWait+`
			RETURNING user_id, (SELECT name FROM users WHERE id = user_id), method`,
			hash, PurposeSession, time.Now().UnixMilli())
		err := row.Scan(&user.ID, &user.Name, &method)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return appendEvents(ctx, tx, sessionEvent(audit.UserSignedOut, user, method))
	})
	return wrap("delete token", err)
}

// deleteUserTokens ends all sessions of a user, and invalidates their other tokens. The transaction must
// have updated the user's row; see TokenStore.
func deleteUserTokens(ctx context.Context, tx *changeTx, userID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM passes WHERE user_id = $1`, userID)
	return err
}
