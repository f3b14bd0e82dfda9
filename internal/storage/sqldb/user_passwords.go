package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Credentials are a user and the hash of their password.
type Credentials struct {
	auth.User
	// PasswordHash is empty if the user has no password.
	PasswordHash string
}

// Credentials returns the credentials of the user who has the given name in any letter case. If there is no such user,
// it returns the zero value and no error.
func (s *UserStore) Credentials(ctx context.Context, name string) (Credentials, error) {
	row := s.auth.QueryRowContext(ctx,
		`SELECT `+userColumns+`, u.password_hash FROM users u WHERE u.name_key = $1`, link.Fold(name))
	var passwordHash string
	user, err := scanUserAnd(row, &passwordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return Credentials{}, nil
	}
	if err != nil {
		return Credentials{}, wrap("read user", err)
	}
	return Credentials{User: user, PasswordHash: passwordHash}, nil
}

// AdminWithoutPassword returns the oldest admin and true if no admin has a password, so that none can sign in. It
// ignores suspended admins.
func (s *UserStore) AdminWithoutPassword(ctx context.Context) (admin auth.User, found bool, err error) {
	// Admins who have a password sort first, so the first row tells whether there is one.
	admin, err = scanUser(s.auth.QueryRowContext(ctx, `
		SELECT `+userColumns+` FROM users u
		WHERE u.role = $1 AND NOT u.suspended ORDER BY u.password_hash = '', u.id LIMIT 1`, auth.RoleAdmin))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.User{}, false, nil
	}
	if err != nil {
		return auth.User{}, false, wrap("read admins", err)
	}
	return admin, !admin.HasPassword, nil
}

// SavePassword stores a user's new password hash, and deletes all of their tokens. If resetTokenHash is not nil, that
// password reset token must still be valid, so it can be used only once.
func (s *UserStore) SavePassword(ctx context.Context, credentials Credentials, resetTokenHash []byte) error {
	err := s.withFeedLock(ctx, userRetryKey(credentials.Name), func(tx *changeTx) error {
		if resetTokenHash != nil {
			identity, err := identifyToken(ctx, tx, resetTokenHash, PurposePasswordReset)
			if err != nil {
				return err
			}
			if identity.Anonymous() {
				return errs.NotFound("this link has just been used")
			}
		}
		return writePassword(ctx, tx, credentials)
	})
	return wrap("set password", err)
}

// RemovePassword removes a user's password and deletes all of their tokens, unless UserDetails.CheckPasswordReset
// forbids it. It returns the user.
func (s *UserStore) RemovePassword(ctx context.Context, name string) (auth.User, error) {
	var user UserDetails
	err := s.withFeedLock(ctx, userRetryKey(name), func(tx *changeTx) (err error) {
		user, err = s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := user.CheckPasswordReset(); err != nil {
			return err
		}
		user.HasPassword = false
		return wrap("remove password", writePassword(ctx, tx, Credentials{User: user.User}))
	})
	return user.User, err
}

func writePassword(ctx context.Context, tx *changeTx, credentials Credentials) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET password_hash = $2 WHERE id = $1`,
		credentials.ID, credentials.PasswordHash)
	if err != nil {
		return err
	}
	return deleteUserTokens(ctx, tx, credentials.ID)
}
