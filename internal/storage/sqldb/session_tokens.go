package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
)

// TokenStore reads and writes the tokens of sign-in sessions and of password resets. Both kinds are rows of the table
// named passes. All of a user's tokens are deleted when their password changes or they stop being active.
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
)

// Token is a secret that authenticates a user until it expires. Only the hash of the secret is stored.
type Token struct {
	Hash      []byte
	Purpose   TokenPurpose
	ExpiresAt time.Time
}

// Create stores a token for a user, and deletes that user's expired tokens. If the user's password has changed since
// the credentials were read, it stores no token and returns nil, so a sign-in with the old password gets no session.
func (s *TokenStore) Create(ctx context.Context, credentials Credentials, token Token) error {
	err := s.withFeedLock(ctx, retryKey{operation: "create token", id: credentials.ID}, func(tx *changeTx) error {
		_, err := tx.ExecContext(ctx, `
			DELETE FROM passes WHERE hash IN (
				SELECT hash FROM passes WHERE user_id = $1 AND expires_at < $2`+s.dialect.skipLocked+`)`,
			credentials.ID, time.Now().UnixMilli())
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO passes (hash, user_id, purpose, expires_at)
			SELECT $1, id, $2, $3 FROM users WHERE id = $4 AND password_hash = $5`,
			token.Hash, token.Purpose, token.ExpiresAt.UnixMilli(), credentials.ID, credentials.PasswordHash)
		return err
	})
	return wrap("create token", err)
}

// Identify authenticates the token with the given hash. If the token is unknown, has expired or has another purpose,
// the result is an anonymous Identity and no error.
func (s *TokenStore) Identify(ctx context.Context, hash []byte, purpose TokenPurpose) (Identity, error) {
	return identifyToken(ctx, s.auth, hash, purpose)
}

func identifyToken(ctx context.Context, q querier, hash []byte, purpose TokenPurpose) (Identity, error) {
	row := q.QueryRowContext(ctx, `
		SELECT `+accountColumns+`, `+membershipsColumn+`, (SELECT policy_version FROM feed_state WHERE id = 1)
		FROM passes p JOIN users u ON u.id = p.user_id WHERE p.hash = $1 AND p.purpose = $2 AND p.expires_at > $3`,
		hash, purpose, time.Now().UnixMilli())
	var (
		teams         membershipList
		policyVersion int64
	)
	user, err := scanAccountAnd(row, &teams, &policyVersion)
	if errors.Is(err, sql.ErrNoRows) {
		return Identity{}, nil
	}
	if err != nil {
		return Identity{}, wrap("read token", err)
	}
	principal := auth.NewPrincipal(user, user.Role.Scope())
	principal.Teams = teams
	return Identity{Principal: principal, PolicyVersion: policyVersion}, nil
}

// Delete deletes the token with the given hash. It is not an error if the token does not exist.
func (s *TokenStore) Delete(ctx context.Context, hash []byte) error {
	_, err := s.execRetrying(ctx, retryKey{operation: "delete token", name: string(hash)},
		`DELETE FROM passes WHERE hash = $1 AND `+s.dialect.limitLockWait, hash)
	return wrap("delete token", err)
}

// deleteUserTokens ends all sessions of a user, and invalidates their password reset tokens.
func deleteUserTokens(ctx context.Context, tx *changeTx, userID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM passes WHERE user_id = $1`, userID)
	return err
}
