package manage

import (
	"cmp"
	"context"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/storage/sqldb"
)

// SignInLife is how long a sign-in lasts.
const SignInLife = 30 * 24 * time.Hour

// SignIn returns the secret of a new sign-in, which every node accepts.
func (m *Manager) SignIn(ctx context.Context, name, password string, from visitor.Origin) (secret string, err error) {
	user, right, err := m.checkPassword(ctx, strings.TrimSpace(name), password, from)
	if err != nil {
		return "", err
	}
	if !right {
		return "", errs.Unauthenticated("the name or the password is wrong")
	}
	if _, err := m.admit(ctx, sqldb.Identity{Principal: auth.Principal{User: user.User}}); err != nil {
		return "", err
	}
	return m.issuePass(ctx, user, sqldb.PurposeSession, SignInLife)
}

// checkPassword takes as long for an unknown name as for a known one.
func (m *Manager) checkPassword(ctx context.Context, name, password string, from visitor.Origin) (user sqldb.Credentials, right bool, err error) {
	if checkUserName(name) != nil {
		name = ""
	}
	if user, err = m.store.Users.Credentials(ctx, name); err != nil {
		return user, false, err
	}
	attempt := passwordAttempt{
		subject: "sign-in:" + link.Fold(name), from: from, hash: cmp.Or(user.PasswordHash, auth.NoPassword), password: password,
	}
	right, err = m.guess(ctx, m.signInHashing, attempt)
	return user, right, err
}

func (m *Manager) issuePass(ctx context.Context, user sqldb.Credentials, purpose sqldb.TokenPurpose, life time.Duration) (string, error) {
	secret := auth.NewToken()
	return secret, m.store.Tokens.Create(ctx, user, sqldb.Token{Hash: auth.HashSecret(secret), Purpose: purpose, ExpiresAt: time.Now().Add(life)})
}

// SignedIn returns the holder of a sign-in, or the anonymous caller if it has ended.
func (m *Manager) SignedIn(ctx context.Context, secret string) (auth.Principal, error) {
	if secret == "" {
		return auth.Principal{}, nil
	}
	holder, err := m.store.Tokens.Identify(ctx, auth.HashSecret(secret), sqldb.PurposeSession)
	if err != nil || holder.User.Suspended {
		return auth.Principal{}, err
	}
	return m.admit(ctx, holder)
}

// SignOut ends a sign-in on every node.
func (m *Manager) SignOut(ctx context.Context, secret string) error {
	return m.store.Tokens.Delete(ctx, auth.HashSecret(secret))
}
