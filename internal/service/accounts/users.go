package accounts

import (
	"cmp"
	"context"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// MaxNameLength is the longest name of a user or a key, in characters.
const MaxNameLength = 100

// Users manages users. It is safe for concurrent use.
type Users struct {
	db     *sqldb.DB
	caches *caches.Caches
}

// NewUsers returns the service for users.
func NewUsers(db *sqldb.DB, caches *caches.Caches) *Users {
	return &Users{db: db, caches: caches}
}

// UserFields are the parts of a user that an admin changes. A nil field stays as it is.
type UserFields struct {
	Role      *auth.Role
	Suspended *bool
}

// Get returns a user by name, in any case.
func (s *Users) Get(ctx context.Context, p auth.Principal, name string) (auth.User, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.User{}, err
	}
	return s.db.Users.Find(ctx, name)
}

// List returns a page of the users, oldest first.
func (s *Users) List(ctx context.Context, p auth.Principal, request paging.Request) (paging.Page[auth.User], error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return paging.Page[auth.User]{}, err
	}
	list := paging.List[auth.User, int64]{
		Name:  "users",
		Key:   func(u auth.User) int64 { return u.ID },
		Fetch: func(after int64, limit int) ([]auth.User, error) { return s.db.Users.List(ctx, after, limit) },
		FetchBefore: func(before int64, limit int) ([]auth.User, error) {
			return s.db.Users.ListBefore(ctx, before, limit)
		},
	}
	return list.Page(request)
}

// Details returns a user by name, with the facts that limit what may be done to them.
func (s *Users) Details(ctx context.Context, p auth.Principal, name string) (sqldb.UserDetails, error) {
	user, err := s.Get(ctx, p, name)
	if err != nil {
		return sqldb.UserDetails{}, err
	}
	details, err := s.db.Users.Details(ctx, user)
	if err != nil {
		return sqldb.UserDetails{}, err
	}
	return details[0], nil
}

// ListDetails is List with the Details of each user.
func (s *Users) ListDetails(
	ctx context.Context, p auth.Principal, request paging.Request,
) (paging.Page[sqldb.UserDetails], error) {
	page, err := s.List(ctx, p, request)
	if err != nil {
		return paging.Page[sqldb.UserDetails]{}, err
	}
	details, err := s.db.Users.Details(ctx, page.Items...)
	return paging.Page[sqldb.UserDetails]{Items: details, Previous: page.Previous, Next: page.Next}, err
}

// CountLinks counts a user's links, which a suspension stops.
func (s *Users) CountLinks(ctx context.Context, p auth.Principal, user auth.User) (link.Count, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return link.Count{}, err
	}
	query := sqldb.CountQuery{Owners: auth.OwnedBy(user.ID), Policy: s.caches.Policy()}
	return s.db.Links.CountAffected(ctx, query), nil
}

// Create adds a user. An empty role means a member.
func (s *Users) Create(ctx context.Context, p auth.Principal, name string, role auth.Role) (auth.User, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return auth.User{}, err
	}
	if err := validateUserName(name); err != nil {
		return auth.User{}, err
	}
	role = cmp.Or(role, auth.RoleMember)
	if err := validateRole(role); err != nil {
		return auth.User{}, err
	}
	return s.db.Users.Create(ctx, name, role)
}

// Edit changes a user, unless that takes away the last admin. The admin keys of a user who becomes a member drop to
// the write scope.
func (s *Users) Edit(ctx context.Context, p auth.Principal, name string, fields UserFields) (auth.User, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.User{}, err
	}
	if fields.Role != nil {
		if err := validateRole(*fields.Role); err != nil {
			return auth.User{}, err
		}
	}
	user, err := s.db.Users.Update(ctx, name, func(u *auth.User) {
		if fields.Role != nil {
			u.Role = *fields.Role
		}
		if fields.Suspended != nil {
			u.Suspended = *fields.Suspended
		}
	})
	if err != nil {
		return auth.User{}, err
	}
	return user, s.caches.PolicyChanged(ctx)
}

// Delete deletes a user who owns no links and is not the last admin.
func (s *Users) Delete(ctx context.Context, p auth.Principal, name string) error {
	if err := authorizeUser(p, name); err != nil {
		return err
	}
	return s.db.Users.Delete(ctx, name)
}

// OwnersNamed turns the owner filter of a list into the owners that the list covers. An empty name means all whom
// the principal may see. The result matches nothing if there is no such user, or the principal may not see them.
func (s *Users) OwnersNamed(ctx context.Context, p auth.Principal, name string) (auth.Owners, error) {
	if name == "" {
		return authz.VisibleOwners(p), nil
	}
	if isSelf(p, name) {
		return auth.OwnedBy(p.User.ID), nil
	}
	if !authz.Can(p, authz.AccessOtherUsers) {
		return auth.Owners{}, nil
	}
	user, err := s.Get(ctx, p, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Owners{}, nil
	}
	return auth.OwnedBy(user.ID), err
}

func isSelf(p auth.Principal, name string) bool {
	return link.Fold(name) == link.Fold(p.User.Name)
}

// authorizeUser requires the permission to manage users, and a name that the database can be asked for.
func authorizeUser(p auth.Principal, name string) error {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return err
	}
	if !link.Storable(name) {
		return errs.NotFound("there is no user named %.80q", name)
	}
	return nil
}

func validateUserName(name string) error {
	switch {
	case name == "":
		return errs.Invalid("name", "is required")
	case name != strings.TrimSpace(name):
		return errs.Invalid("name", "begins or ends with white space; remove it")
	case strings.Trim(name, "./") == "": // no URL path could name such a user
		return errs.Invalid("name", "needs more than dots and slashes")
	}
	return validate.Line("name", name, MaxNameLength)
}

func validateRole(role auth.Role) error {
	if role != auth.RoleMember && role != auth.RoleAdmin {
		return errs.Invalid("role", "%.80q is not a role; use member or admin", role)
	}
	return nil
}
