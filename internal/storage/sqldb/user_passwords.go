package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Credentials are a user and the hash of their password.
type Credentials struct {
	auth.Account
	// PasswordHash is empty if the user has no password.
	PasswordHash string
}

// Credentials returns the credentials of the user who has the given name in any letter case. If there is no such user,
// it returns the zero value and no error.
func (s *UserStore) Credentials(ctx context.Context, name string) (Credentials, error) {
	row := s.auth.QueryRowContext(ctx,
		`SELECT `+accountColumns+`, u.password_hash FROM users u WHERE u.name_key = $1 AND `+isUser, link.Fold(name))
	var passwordHash string
	user, err := scanAccountAnd(row, &passwordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return Credentials{}, nil
	}
	if err != nil {
		return Credentials{}, wrap("read user", err)
	}
	return Credentials{Account: user, PasswordHash: passwordHash}, nil
}

// AdminWithoutSignIn returns the oldest admin and true if no admin can sign in, by a password or from outside. It
// ignores suspended and deactivated admins.
func (s *UserStore) AdminWithoutSignIn(
	ctx context.Context, methods auth.SignInMethods,
) (admin auth.Account, found bool, err error) {
	admins, err := listActiveAdmins(ctx, s.auth)
	if err != nil || len(admins) == 0 || slices.ContainsFunc(admins, methods.CanSignIn) {
		return auth.Account{}, false, err
	}
	return admins[0], true, nil
}

// SavePassword stores a user's new password hash, and deletes all of their tokens. If resetTokenHash is not nil, that
// password reset token must still be valid, so it can be used only once.
func (s *UserStore) SavePassword(
	ctx context.Context, by audit.Actor, credentials Credentials, resetTokenHash []byte,
) error {
	err := s.withFeedLock(ctx, accountRetryKey(credentials.Name), func(tx *changeTx) error {
		if resetTokenHash != nil {
			identity, err := identifyToken(ctx, tx, resetTokenHash, PurposePasswordReset)
			if err != nil {
				return err
			}
			if identity.Anonymous() {
				return errs.NotFound("this link has just been used")
			}
		}
		return writePassword(ctx, tx, by, credentials)
	})
	return wrap("set password", err)
}

// PasswordReset is what somebody else does to a user's password.
type PasswordReset struct {
	User         string
	PasswordHash string // the new one; empty to leave the user without a password
	RevokeKeys   bool
	// Force skips UserDetails.CheckPasswordReset.
	Force bool
}

// ResetPassword replaces or removes a user's password and deletes all of their tokens. It returns the user, and the
// keys that it has revoked in the same transaction.
func (s *UserStore) ResetPassword(
	ctx context.Context, by audit.Actor, reset PasswordReset,
) (user auth.Account, revoked []auth.Key, err error) {
	err = s.withFeedLock(ctx, accountRetryKey(reset.User), func(tx *changeTx) error {
		details, err := s.findDetails(ctx, tx, reset.User)
		if err != nil {
			return err
		}
		if err := details.CheckPasswordReset(); err != nil && !reset.Force {
			return err
		}
		user = details.Account
		user.HasPassword = reset.PasswordHash != ""
		if err := writePassword(ctx, tx, by, Credentials{Account: user, PasswordHash: reset.PasswordHash}); err != nil {
			return wrap("reset password", err)
		}
		if !reset.RevokeKeys {
			return nil
		}
		if err := revokeSharesMadeBy(ctx, tx, by, user.ID); err != nil {
			return err
		}
		revoked, err = revokeAccountKeys(ctx, tx, by, user.ID)
		return err
	})
	return user, revoked, err
}

// writePassword stores a user's password hash, which is empty after a reset, and deletes their tokens.
func writePassword(ctx context.Context, tx *changeTx, by audit.Actor, credentials Credentials) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET password_hash = $2 WHERE id = $1`,
		credentials.ID, credentials.PasswordHash)
	if err != nil {
		return err
	}
	if err := deleteUserTokens(ctx, tx, credentials.ID); err != nil {
		return err
	}
	action := audit.UserPasswordSet
	if credentials.PasswordHash == "" {
		action = audit.UserPasswordReset
	}
	return appendEvents(ctx, tx.transaction, accountEvent(by, action, credentials.Account))
}
