package accounts

import (
	"cmp"
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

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
	Role        *auth.Role
	Suspended   *bool
	Deactivated *bool
}

// Get returns a user by name, in any case.
func (s *Users) Get(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.Account{}, err
	}
	return s.db.Users.Find(ctx, name)
}

// List returns a page of the users, oldest first.
func (s *Users) List(ctx context.Context, p auth.Principal, request paging.Request) (paging.Page[auth.Account], error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return paging.Page[auth.Account]{}, err
	}
	list := paging.List[auth.Account, int64]{
		Name:  "users",
		Key:   func(u auth.Account) int64 { return u.ID },
		Fetch: func(after int64, limit int) ([]auth.Account, error) { return s.db.Users.List(ctx, after, limit) },
		FetchBefore: func(before int64, limit int) ([]auth.Account, error) {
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
func (s *Users) CountLinks(ctx context.Context, p auth.Principal, user auth.Account) (link.Count, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return link.Count{}, err
	}
	query := sqldb.CountQuery{Owners: auth.OwnedBy(user.ID), Policy: s.caches.Policy()}
	return s.db.Links.CountAffected(ctx, query), nil
}

// Create adds a user. An empty role means a member.
func (s *Users) Create(ctx context.Context, p auth.Principal, name string, role auth.Role) (auth.Account, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return auth.Account{}, err
	}
	if err := validateNewName(name); err != nil {
		return auth.Account{}, err
	}
	role = cmp.Or(role, auth.RoleMember)
	if err := validateRole(role); err != nil {
		return auth.Account{}, err
	}
	return s.db.Users.Create(ctx, audit.ActorOf(p), name, role)
}

// Edit changes a user, unless that takes away the last admin. The admin keys of a user who becomes a member drop to
// the write scope. Reactivating a user cancels their deletion, if that is under way.
func (s *Users) Edit(ctx context.Context, p auth.Principal, name string, fields UserFields) (auth.Account, error) {
	if err := authorizeUser(p, name); err != nil {
		return auth.Account{}, err
	}
	if fields.Role != nil {
		if err := validateRole(*fields.Role); err != nil {
			return auth.Account{}, err
		}
	}
	user, err := s.db.Users.Update(ctx, audit.ActorOf(p), name, func(u *auth.Account) {
		if fields.Role != nil {
			u.Role = *fields.Role
		}
		if fields.Suspended != nil {
			u.Suspended = *fields.Suspended
		}
		if fields.Deactivated != nil {
			u.Deactivated = *fields.Deactivated
		}
	})
	if err != nil {
		return auth.Account{}, err
	}
	return user, s.caches.PolicyChanged(ctx)
}

// Delete deletes a user who owns no links and is not the last admin. Reassignments.StartDeletion is for one who
// owns some.
func (s *Users) Delete(ctx context.Context, p auth.Principal, name string) error {
	if err := authorizeUser(p, name); err != nil {
		return err
	}
	return s.db.Users.Delete(ctx, audit.ActorOf(p), name)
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

func validateRole(role auth.Role) error {
	if role != auth.RoleMember && role != auth.RoleAdmin {
		return errs.Invalid("role", "%.80q is not a role; use member or admin", role)
	}
	return nil
}
