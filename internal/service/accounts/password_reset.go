package accounts

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// ResetRequest asks to reset a user's password.
type ResetRequest struct {
	User string
	// RevokeKeys revokes the user's API keys in the same transaction. Those that they made for others stay.
	RevokeKeys bool
}

// ResetResult is the outcome of resetting a password.
type ResetResult struct {
	URL     string // where the user can set a new password, once and within three days
	Revoked []auth.Key
}

// Reset removes another user's password. It refuses what CheckReset refuses.
func (s *Passwords) Reset(ctx context.Context, p auth.Principal, request ResetRequest) (ResetResult, error) {
	if err := authorizeUser(p, request.User); err != nil {
		return ResetResult{}, err
	}
	if err := requireOtherUser(p, request.User); err != nil {
		return ResetResult{}, err
	}
	return s.remove(ctx, p, sqldb.PasswordReset{User: request.User, RevokeKeys: request.RevokeKeys})
}

// InviteURL returns the one-time URL that sets the first password of a user whom the principal has just created. The
// audit log has that creation, and gets no entry for a reset.
func (s *Passwords) InviteURL(ctx context.Context, p auth.Principal, user auth.Account) (string, error) {
	if err := authorizeUser(p, user.Name); err != nil {
		return "", err
	}
	return s.newResetURL(ctx, user)
}

// CheckReset returns the conflict with which Reset would refuse a user, or nil.
func CheckReset(p auth.Principal, user sqldb.UserDetails) error {
	if err := requireOtherUser(p, user.Name); err != nil {
		return err
	}
	return user.CheckPasswordReset()
}

func requireOtherUser(p auth.Principal, name string) error {
	if isSelf(p, name) {
		return errs.Conflict("", "a reset would sign you out before you got the link; change your password instead")
	}
	return nil
}

// Recover is Reset for the command line, which is the way back in when nobody can sign in. It therefore refuses no
// user, not even the last admin.
func (s *Passwords) Recover(ctx context.Context, p auth.Principal, request ResetRequest) (ResetResult, error) {
	if err := authorizeUser(p, request.User); err != nil {
		return ResetResult{}, err
	}
	return s.remove(ctx, p, sqldb.PasswordReset{User: request.User, RevokeKeys: request.RevokeKeys, Force: true})
}

func (s *Passwords) remove(ctx context.Context, p auth.Principal, reset sqldb.PasswordReset) (ResetResult, error) {
	if err := s.sessions.methods.CheckPasswords(); err != nil {
		return ResetResult{}, err
	}
	user, revoked, err := s.db.Users.ResetPassword(ctx, audit.ActorOf(p), reset)
	if err != nil {
		return ResetResult{}, err
	}
	url, err := s.newResetURL(ctx, user)
	return ResetResult{URL: url, Revoked: revoked}, err
}

// Set gives a user a password.
func (s *Passwords) Set(ctx context.Context, p auth.Principal, name, password string) error {
	user, err := s.users.Get(ctx, p, name)
	if err != nil {
		return err
	}
	_, err = s.save(ctx, audit.ActorOf(p), user, password, nil)
	return err
}

// SetAndRevokeKeys is Set, and revokes the user's API keys in the same transaction. It returns those keys.
func (s *Passwords) SetAndRevokeKeys(ctx context.Context, p auth.Principal, name, password string) ([]auth.Key, error) {
	user, err := s.users.Get(ctx, p, name)
	if err != nil {
		return nil, err
	}
	hash, err := s.hashNew(ctx, user, password)
	if err != nil {
		return nil, err
	}
	reset := sqldb.PasswordReset{User: user.Name, PasswordHash: hash, RevokeKeys: true, Force: true}
	_, revoked, err := s.db.Users.ResetPassword(ctx, audit.ActorOf(p), reset)
	return revoked, err
}
