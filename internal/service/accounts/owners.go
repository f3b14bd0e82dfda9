package accounts

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Owners turns the name of an owner in a request into a user or a team. None of its answers tells an account that the
// principal may not see from one that does not exist. It is safe for concurrent use.
type Owners struct {
	db *sqldb.DB
}

// NewOwners returns the service that looks up owners.
func NewOwners(db *sqldb.DB) *Owners { return &Owners{db: db} }

// Get returns the named account if the principal may see it, and otherwise an error with errs.KindNotFound, or
// that of authz.ExplainHidden. An empty name means their own. Only an admin's request needs the database.
func (s *Owners) Get(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if name == "" || isSelf(p, name) {
		return p.Account, nil
	}
	for _, membership := range p.Teams {
		if link.Fold(membership.TeamName) == link.Fold(name) {
			return membership.Team(), nil
		}
	}
	if authz.Can(p, authz.AccessAllAccounts) {
		return s.db.Accounts.Find(ctx, name)
	}
	return auth.Account{}, authz.ExplainHidden(p, errs.NotFound("there is no user or team named %.80q", name))
}

// Select turns the owner filter of a list into the owners that the list covers. An empty name means
// authz.DefaultOwners. A name that Get does not find is an error with errs.KindNotFound.
func (s *Owners) Select(ctx context.Context, p auth.Principal, name string) (auth.Owners, error) {
	if name == "" {
		return authz.DefaultOwners(p), nil
	}
	owner, err := s.Get(ctx, p, name)
	return auth.OwnedBy(owner.ID), err
}

// SelectOrNone is Select for a list that is simply empty if its owner is unknown.
func (s *Owners) SelectOrNone(ctx context.Context, p auth.Principal, name string) (auth.Owners, error) {
	owners, err := s.Select(ctx, p, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Owners{}, nil
	}
	return owners, err
}

// SelectFor is Select for an action that the principal must be allowed to do for the owners.
func (s *Owners) SelectFor(
	ctx context.Context, p auth.Principal, action authz.Action, name string,
) (auth.Owners, error) {
	if err := authz.Authorize(p, action); err != nil {
		return auth.Owners{}, err
	}
	if name == "" {
		return authz.DefaultOwners(p), nil
	}
	owner, err := s.Get(ctx, p, name)
	if err != nil {
		return auth.Owners{}, err
	}
	return auth.OwnedBy(owner.ID), authz.AuthorizeFor(p, action, owner)
}

// Authorize returns the named account if the principal may do an action for it. An empty name means their own.
func (s *Owners) Authorize(
	ctx context.Context, p auth.Principal, action authz.Action, name string,
) (auth.Account, error) {
	owner, err := s.Get(ctx, p, name)
	switch {
	case errs.KindOf(err) == errs.KindNotFound && authz.Can(p, authz.AccessAllAccounts):
		return auth.Account{}, errs.Invalid("owner", "%s; create it first", err)
	case errs.KindOf(err) == errs.KindNotFound:
		return auth.Account{}, errs.Forbidden("the owner %.80q is neither you nor one of your teams", name)
	case err != nil:
		return auth.Account{}, err
	default:
		return owner, authz.AuthorizeFor(p, action, owner)
	}
}

// Recipient returns the named account if the principal may move links to it: one for which they may create links, or
// a user with whom they share a team.
func (s *Owners) Recipient(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if name == "" {
		return auth.Account{}, errs.Invalid("owner", "cannot be removed; give the name of a user or a team")
	}
	_, err := s.Get(ctx, p, name)
	if err != nil && !authz.Can(p, authz.AccessAllAccounts) {
		return s.teammate(ctx, p, name)
	}
	return s.Authorize(ctx, p, authz.CreateLinks, name)
}

func (s *Owners) teammate(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	forbidden := authz.ExplainHidden(p,
		errs.Forbidden("the owner %.80q is neither one of your teams nor one of their members", name))
	user, err := s.db.Users.Find(ctx, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Account{}, forbidden
	}
	if err != nil {
		return auth.Account{}, err
	}
	teams, err := s.db.Teams.Memberships(ctx, user.ID)
	if err != nil {
		return auth.Account{}, err
	}
	if !authz.CanGiveTo(p, teams) {
		return auth.Account{}, forbidden
	}
	return user, nil
}
