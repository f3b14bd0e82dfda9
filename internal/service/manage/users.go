package manage

import (
	"cmp"
	"context"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// MaxNameLength bounds the names of users and keys, in characters.
const MaxNameLength = 100

// UserFields are the parts of a user that an admin changes. A nil field stays.
type UserFields struct {
	Role      *auth.Role
	Suspended *bool
}

// User returns a user by name, in any case.
func (m *Manager) User(ctx context.Context, c auth.Principal, name string) (auth.User, error) {
	if err := adminOver(c, name); err != nil {
		return auth.User{}, err
	}
	return m.store.Users.Find(ctx, name)
}

// Users lists all users, oldest first.
func (m *Manager) Users(ctx context.Context, c auth.Principal, p Paging) (Page[auth.User], error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return Page[auth.User]{}, err
	}
	return paginate("users", p, func(u auth.User) int64 { return u.ID },
		func(after int64, limit int) ([]auth.User, error) {
			return m.store.Users.List(ctx, after, limit)
		})
}

// CreateUser adds a user, who is a member unless role says otherwise.
func (m *Manager) CreateUser(ctx context.Context, c auth.Principal, name string, role auth.Role) (auth.User, error) {
	role = cmp.Or(role, auth.RoleMember)
	if err := cmp.Or(Require(c, auth.ScopeAdmin), checkUserName(name), checkRole(role)); err != nil {
		return auth.User{}, err
	}
	return m.store.Users.Create(ctx, name, role)
}

// EditUser changes a user. The keys of a former admin drop to the write scope.
func (m *Manager) EditUser(ctx context.Context, c auth.Principal, name string, f UserFields) (auth.User, error) {
	if err := adminOver(c, name); err != nil {
		return auth.User{}, err
	}
	if f.Role != nil {
		if err := checkRole(*f.Role); err != nil {
			return auth.User{}, err
		}
	}
	u, err := m.store.Users.Update(ctx, name, func(u *auth.User) {
		set(&u.Role, f.Role)
		set(&u.Suspended, f.Suspended)
	})
	return u, m.policyChanged(ctx, err)
}

// DeleteUser deletes a user who owns no links and is not the last admin.
func (m *Manager) DeleteUser(ctx context.Context, c auth.Principal, name string) error {
	if err := adminOver(c, name); err != nil {
		return err
	}
	return m.store.Users.Delete(ctx, name)
}

// adminOver requires an admin, and a name that a user could have.
func adminOver(c auth.Principal, name string) error {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return err
	}
	if !link.Storable(name) {
		return errs.NotFound("there is no user named %.80q", name)
	}
	return nil
}

func checkUserName(name string) error {
	switch {
	case name == "":
		return errs.Invalid("name", "is required")
	case name != strings.TrimSpace(name):
		return errs.Invalid("name", "begins or ends with white space; remove it")
	case strings.Trim(name, "./") == "": // no URL could name such a user
		return errs.Invalid("name", "needs more than dots and slashes")
	}
	return checkText("name", name, MaxNameLength)
}

func checkRole(role auth.Role) error {
	if role != auth.RoleMember && role != auth.RoleAdmin {
		return errs.Invalid("role", "%.80q is not a role; use member or admin", role)
	}
	return nil
}
