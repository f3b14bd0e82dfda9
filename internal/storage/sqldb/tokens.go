package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// TokenStore reads and writes the tokens of sessions and password resets.
type TokenStore struct {
	*engine
}

// TokenPurpose says what a Pass is for. The values are stored.
type TokenPurpose string

// The purposes of a Pass.
const (
	PurposeSession       TokenPurpose = "signed in"
	PurposePasswordReset TokenPurpose = "set password"
)

// Token is a secret that a browser holds for a while. All of a user's passes end
// when their password changes, or they are suspended.
type Token struct {
	Hash      []byte
	Purpose   TokenPurpose
	ExpiresAt time.Time
}

// Credentials are a user and the hash of their password, which is empty if they have none.
type Credentials struct {
	auth.User
	PasswordHash string
}

// Credentials returns those of the user with the given name, or zero ones.
func (s *UserStore) Credentials(ctx context.Context, name string) (c Credentials, err error) {
	c.User, err = scanUser(s.keys.QueryRowContext(ctx,
		`SELECT `+userColumns+`, u.password_hash FROM users u WHERE u.name_key = $1`, link.Fold(name)), &c.PasswordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return Credentials{}, nil
	}
	return c, wrap("read user", err)
}

// AdminWithoutPassword returns the oldest admin, if no admin can sign in.
func (s *UserStore) AdminWithoutPassword(ctx context.Context) (u auth.User, found bool, err error) {
	u, err = scanUser(s.keys.QueryRowContext(ctx, `SELECT `+userColumns+` FROM users u
		WHERE u.role = $1 AND NOT u.suspended ORDER BY u.password_hash = '', u.id LIMIT 1`, auth.RoleAdmin))
	if errors.Is(err, sql.ErrNoRows) {
		return u, false, nil
	}
	return u, err == nil && !u.HasPassword, wrap("read admins", err)
}

// Create stores a pass, unless the user's password has changed since c was read.
func (s *TokenStore) Create(ctx context.Context, c Credentials, p Token) error {
	return wrap("issue pass", s.change(ctx, func(tx *changeTx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM passes WHERE user_id = $1 AND expires_at < $2`, c.ID, time.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO passes (hash, user_id, purpose, expires_at) SELECT $1, id, $2, $3 FROM users WHERE id = $4 AND password_hash = $5`,
			p.Hash, p.Purpose, p.ExpiresAt.UnixMilli(), c.ID, c.PasswordHash)
		return err
	}))
}

// Identify returns who holds a valid pass, or an anonymous Holder.
func (s *TokenStore) Identify(ctx context.Context, hash []byte, purpose TokenPurpose) (Identity, error) {
	return passHolder(ctx, s.keys, hash, purpose)
}

func passHolder(ctx context.Context, q querier, hash []byte, purpose TokenPurpose) (h Identity, err error) {
	user, err := scanUser(q.QueryRowContext(ctx, `
		SELECT `+userColumns+`, (SELECT policy_version FROM feed_head WHERE id = 1)
		FROM passes p JOIN users u ON u.id = p.user_id WHERE p.hash = $1 AND p.purpose = $2 AND p.expires_at > $3`,
		hash, purpose, time.Now().UnixMilli()), &h.PolicyVersion)
	if errors.Is(err, sql.ErrNoRows) {
		return Identity{}, nil
	}
	h.Principal = auth.NewPrincipal(user, user.Role.Scope())
	return h, wrap("read pass", err)
}

// Delete deletes a pass.
func (s *TokenStore) Delete(ctx context.Context, hash []byte) error {
	_, err := s.writes.ExecContext(ctx, `DELETE FROM passes WHERE hash = $1`, hash)
	return wrap("end pass", err)
}

// SavePassword stores a user's new password, and ends their passes. If a hash
// of a SetPassword pass is given, that pass must still be valid.
func (s *UserStore) SavePassword(ctx context.Context, c Credentials, pass []byte) error {
	return wrap("set password", s.change(ctx, func(tx *changeTx) error {
		if pass != nil {
			if h, err := passHolder(ctx, tx, pass, PurposePasswordReset); err != nil {
				return err
			} else if h.Anonymous() {
				return errs.NotFound("this link has just been used")
			}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET password_hash = $2 WHERE id = $1`, c.ID, c.PasswordHash); err != nil {
			return err
		}
		return endPasses(ctx, tx, c.ID)
	}))
}

func endPasses(ctx context.Context, tx *changeTx, userID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM passes WHERE user_id = $1`, userID)
	return err
}
