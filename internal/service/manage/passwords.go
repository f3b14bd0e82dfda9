package manage

import (
	"context"
	"time"
	"unicode/utf8"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

const (
	// MinUserPasswordLength is in characters.
	MinUserPasswordLength = 10
	// PasswordPath is where a user sets their password, with a secret behind it.
	PasswordPath = "/-/set-password/"

	passwordLinkLife = 3 * 24 * time.Hour
)

// AwaitsPassword reports whether no admin can sign in yet.
func (m *Manager) AwaitsPassword(ctx context.Context) (bool, error) {
	_, found, err := m.store.Users.AdminWithoutPassword(ctx)
	return found, err
}

// FirstPasswordLink returns a one-time URL that sets the admin's password, or ""
// if an admin has one. Earlier such URLs stay valid, since nodes start together.
func (m *Manager) FirstPasswordLink(ctx context.Context) (string, error) {
	admin, found, err := m.store.Users.AdminWithoutPassword(ctx)
	if !found {
		return "", err
	}
	return m.passwordLink(ctx, admin)
}

func (m *Manager) passwordLink(ctx context.Context, user auth.User) (string, error) {
	secret, err := m.issuePass(ctx, sqldb.Credentials{User: user}, sqldb.PurposePasswordReset, passwordLinkLife)
	if err != nil {
		return "", err
	}
	return m.config.BaseURL.String() + PasswordPath + secret, nil
}

// ResetPassword removes a user's password and signs them out. It returns a
// one-time URL at which they set a new one within three days.
func (m *Manager) ResetPassword(ctx context.Context, c auth.Principal, name string) (string, error) {
	user, err := m.User(ctx, c, name)
	if err == nil {
		err = m.store.Users.SavePassword(ctx, sqldb.Credentials{User: user}, nil)
	}
	if err != nil {
		return "", err
	}
	return m.passwordLink(ctx, user)
}

// SetPassword gives a user a password, and signs them out.
func (m *Manager) SetPassword(ctx context.Context, c auth.Principal, name, password string) error {
	user, err := m.User(ctx, c, name)
	if err == nil {
		_, err = m.savePassword(ctx, user, password, nil)
	}
	return err
}

// PasswordLinkUser returns whose password the secret of a one-time URL sets.
func (m *Manager) PasswordLinkUser(ctx context.Context, secret string) (auth.User, error) {
	holder, err := m.store.Tokens.Identify(ctx, auth.HashSecret(secret), sqldb.PurposePasswordReset)
	if err != nil {
		return auth.User{}, err
	}
	if holder.Anonymous() {
		return auth.User{}, errs.NotFound(`this link has been used, or is too old; sign in, or get a new one from an admin or with "atajo users reset-password NAME"`)
	}
	c, err := m.admit(ctx, holder)
	return c.User, err
}

// UsePasswordLink sets a password by the secret of a one-time URL, and returns a new sign-in.
func (m *Manager) UsePasswordLink(ctx context.Context, secret, password string) (signIn string, err error) {
	user, err := m.PasswordLinkUser(ctx, secret)
	if err != nil {
		return "", err
	}
	return m.renew(ctx, user, password, auth.HashSecret(secret))
}

// ChangePassword ends all of the caller's sign-ins, and returns a new one.
func (m *Manager) ChangePassword(ctx context.Context, c auth.Principal, current, password string) (signIn string, err error) {
	if _, right, err := m.checkPassword(ctx, c.User.Name, current, c.Origin); err != nil {
		return "", err
	} else if !right {
		return "", errs.Invalid("current", "is not your present password")
	}
	return m.renew(ctx, c.User, password, nil)
}

func (m *Manager) renew(ctx context.Context, user auth.User, password string, pass []byte) (signIn string, err error) {
	saved, err := m.savePassword(ctx, user, password, pass)
	if err != nil {
		return "", err
	}
	return m.issuePass(ctx, saved, sqldb.PurposeSession, SignInLife)
}

func (m *Manager) savePassword(ctx context.Context, user auth.User, password string, pass []byte) (saved sqldb.Credentials, err error) {
	if length := utf8.RuneCountInString(password); length < MinUserPasswordLength {
		return saved, errs.Invalid("password", "has %d characters, and needs %d or more", length, MinUserPasswordLength)
	}
	saved.User = user
	if saved.PasswordHash, err = m.hash(ctx, password); err != nil {
		return saved, err
	}
	return saved, m.store.Users.SavePassword(ctx, saved, pass)
}
