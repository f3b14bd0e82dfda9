package manage

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Authenticate returns the holder of a secret, or the anonymous caller if it is empty.
func (m *Manager) Authenticate(ctx context.Context, secret string) (auth.Principal, error) {
	if secret == "" {
		return auth.Principal{}, nil
	}
	holder, err := m.store.Keys.Identify(ctx, auth.HashSecret(secret))
	if err != nil {
		return auth.Principal{}, err
	}
	return m.admit(ctx, holder)
}

// admit also sees to it that the caller meets every domain and block that was
// set before the call, on whichever node.
func (m *Manager) admit(ctx context.Context, h sqldb.Identity) (auth.Principal, error) {
	if h.User.Suspended {
		return auth.Principal{}, errs.Forbidden("the user %q is suspended; ask an admin", h.User.Name)
	}
	if h.PolicyVersion > m.policy().Version {
		if err := m.refreshPolicy(ctx); err != nil {
			return auth.Principal{}, fmt.Errorf("%w: %w", errs.Unavailable("the database did not answer in time"), err)
		}
	}
	return h.Principal, nil
}

// ConfigureAdminKey makes a secret the admin user's key, unless it was that
// before. It reports whether the key works; one that was revoked stays revoked.
func (m *Manager) ConfigureAdminKey(ctx context.Context, secret string) (works bool, err error) {
	return m.store.Keys.ConfigureAdminKey(ctx, auth.HashSecret(secret))
}

// CreateFirstAdmin makes the admin user and returns the secret of their key,
// if the database has no user yet. Otherwise it returns "".
func (m *Manager) CreateFirstAdmin(ctx context.Context) (string, error) {
	secret := auth.NewSecret()
	created, err := m.store.Users.CreateFirstAdmin(ctx, auth.HashSecret(secret))
	if err != nil || !created {
		return "", err
	}
	return secret, nil
}

// NewKey asks for a key.
type NewKey struct {
	User  string // empty for the caller
	Name  string
	Scope auth.Scope // empty for write
}

// CreateKey returns a new key and, this once, its secret. The key is never
// stronger than the caller's, nor than its user's role.
func (m *Manager) CreateKey(ctx context.Context, c auth.Principal, request NewKey) (key auth.Key, secret string, err error) {
	scope := cmp.Or(request.Scope, auth.ScopeWrite)
	if err := cmp.Or(Require(c, auth.ScopeWrite), checkText("name", request.Name, MaxNameLength)); err != nil {
		return key, "", err
	}
	if !auth.ScopeAdmin.Includes(scope) {
		return key, "", errs.Invalid("scope", "%.80q is not a scope; use create, read, write or admin", scope)
	}
	if !c.Scope.Includes(scope) {
		return key, "", errs.Forbidden("a key with the %s scope cannot make one with the %s scope", c.Scope, scope)
	}

	user := c.User
	if request.User != "" && link.Fold(request.User) != link.Fold(user.Name) {
		if user, err = m.User(ctx, c, request.User); errs.KindOf(err) == errs.KindNotFound {
			return key, "", errs.Invalid("user", "there is no user named %.80q; create the user first", request.User)
		} else if err != nil {
			return key, "", err
		}
	}
	if !user.Role.Scope().Includes(scope) {
		return key, "", errs.Invalid("scope", "only an admin can hold an admin key, and %q is a %s", user.Name, user.Role)
	}

	secret = auth.NewSecret()
	if key, err = m.store.Keys.Create(ctx, user, request.Name, scope, auth.HashSecret(secret)); err != nil {
		return key, "", err
	}
	return key, secret, nil
}

// Keys lists the keys that the caller may see, oldest first. With a user's
// name, it lists only theirs.
func (m *Manager) Keys(ctx context.Context, c auth.Principal, user string, p Paging) (Page[auth.Key], error) {
	if err := Require(c, auth.ScopeWrite); err != nil {
		return Page[auth.Key]{}, err
	}
	return paginate("keys", p, func(k auth.Key) int64 { return k.ID },
		func(after int64, limit int) ([]auth.Key, error) {
			id, visible, err := m.visibleUser(ctx, c, user)
			if !visible {
				return nil, err
			}
			return m.store.Keys.List(ctx, id, after, limit)
		})
}

// DeleteKey revokes a key at once, on every node.
func (m *Manager) DeleteKey(ctx context.Context, c auth.Principal, id int64) error {
	if err := Require(c, auth.ScopeWrite); err != nil {
		return err
	}
	key, found, err := m.store.Keys.Find(ctx, id)
	switch {
	case err != nil:
		return err
	case !found || !c.Controls(key.UserID):
		return errs.NotFound("there is no key with the ID %d", id)
	case !c.Scope.Includes(auth.NewPrincipal(c.User, key.Scope).Scope):
		return errs.Forbidden("a key with the %s scope cannot revoke one with the %s scope", c.Scope, key.Scope)
	}
	return m.store.Keys.Delete(ctx, id)
}
