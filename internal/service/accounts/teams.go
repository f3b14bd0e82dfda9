package accounts

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Teams manages teams and their members. To an outsider, a team does not exist. It is safe for concurrent use.
type Teams struct {
	db *sqldb.DB
}

// NewTeams returns the service for teams.
func NewTeams(db *sqldb.DB) *Teams { return &Teams{db: db} }

// Get returns a team that the principal may see, by its name in any case.
func (s *Teams) Get(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	return s.authorize(ctx, p, authz.ReadTeams, name)
}

// List returns a page of the teams that the principal may see, oldest first.
func (s *Teams) List(ctx context.Context, p auth.Principal, request paging.Request) (paging.Page[auth.Account], error) {
	if err := authz.Authorize(p, authz.ReadTeams); err != nil {
		return paging.Page[auth.Account]{}, err
	}
	var ids []int64
	if !authz.Can(p, authz.AccessAllAccounts) {
		ids = append(ids, p.Account.ID) // This is a team if the request has a team's key.
		for _, membership := range p.Teams {
			ids = append(ids, membership.TeamID)
		}
	}
	list := paging.List[auth.Account, int64]{
		Name: "teams",
		Key:  func(team auth.Account) int64 { return team.ID },
		Fetch: func(after int64, limit int) ([]auth.Account, error) {
			return s.db.Teams.List(ctx, sqldb.TeamQuery{IDs: ids, After: after, Limit: limit})
		},
		FetchBefore: func(before int64, limit int) ([]auth.Account, error) {
			return s.db.Teams.List(ctx, sqldb.TeamQuery{IDs: ids, After: before, Reverse: true, Limit: limit})
		},
	}
	return list.Page(request)
}

// Create adds a team without members.
func (s *Teams) Create(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if err := authz.Authorize(p, authz.ManageTeams); err != nil {
		return auth.Account{}, err
	}
	if err := validateNewName(name); err != nil {
		return auth.Account{}, err
	}
	return s.db.Teams.Create(ctx, audit.ActorOf(p), name)
}

// Rename gives a team another name. Its links, keys and members stay.
func (s *Teams) Rename(ctx context.Context, p auth.Principal, name, newName string) (auth.Account, error) {
	team, err := s.authorize(ctx, p, authz.ManageTeams, name)
	if err != nil {
		return auth.Account{}, err
	}
	if err := validateNewName(newName); err != nil {
		return auth.Account{}, err
	}
	return s.db.Teams.Rename(ctx, audit.ActorOf(p), team, newName)
}

// Delete deletes a team that owns no links, with its keys.
func (s *Teams) Delete(ctx context.Context, p auth.Principal, name string) error {
	team, err := s.authorize(ctx, p, authz.ManageTeams, name)
	if err != nil {
		return err
	}
	return s.db.Teams.Delete(ctx, audit.ActorOf(p), team)
}

// CheckDelete returns the error with which Delete would now refuse a team, or nil.
func (s *Teams) CheckDelete(ctx context.Context, p auth.Principal, name string) error {
	team, err := s.authorize(ctx, p, authz.ManageTeams, name)
	if err != nil {
		return err
	}
	return s.db.Teams.CheckDelete(ctx, team)
}

// Members returns a page of a team's members, by name.
func (s *Teams) Members(
	ctx context.Context, p auth.Principal, name string, request paging.Request,
) (paging.Page[auth.Member], error) {
	team, err := s.Get(ctx, p, name)
	if err != nil {
		return paging.Page[auth.Member]{}, err
	}
	fetch := func(after string, limit int, reverse bool) ([]auth.Member, error) {
		if err := validate.Line("cursor", after, MaxNameLength); err != nil {
			return nil, err
		}
		return s.db.Teams.Members(ctx, sqldb.MemberQuery{TeamID: team.ID, After: after, Reverse: reverse, Limit: limit})
	}
	list := paging.List[auth.Member, string]{
		Name:        "members",
		Key:         func(member auth.Member) string { return member.User.Name },
		Fetch:       func(after string, limit int) ([]auth.Member, error) { return fetch(after, limit, false) },
		FetchBefore: func(before string, limit int) ([]auth.Member, error) { return fetch(before, limit, true) },
	}
	return list.Page(request)
}

// Member returns the named member of a team. If they are not in it, the error has errs.KindNotFound.
func (s *Teams) Member(ctx context.Context, p auth.Principal, name, userName string) (auth.Member, error) {
	team, err := s.Get(ctx, p, name)
	if err != nil {
		return auth.Member{}, err
	}
	notMember := errs.NotFound("%q has no member named %.80q", team.Name, userName)
	user, err := s.db.Users.Find(ctx, userName)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Member{}, notMember
	}
	if err != nil {
		return auth.Member{}, err
	}
	memberships, err := s.db.Teams.Memberships(ctx, user.ID)
	if err != nil {
		return auth.Member{}, err
	}
	for _, membership := range memberships {
		if membership.TeamID == team.ID {
			return auth.Member{User: user, Role: membership.Role}, nil
		}
	}
	return auth.Member{}, notMember
}

// SetMember adds a user to a team, or changes their role in it. That holds from their next request, on every node.
func (s *Teams) SetMember(
	ctx context.Context, p auth.Principal, name, userName string, role auth.TeamRole,
) (auth.Member, error) {
	team, err := s.authorize(ctx, p, authz.ManageMembers, name)
	if err != nil {
		return auth.Member{}, err
	}
	if !role.Valid() {
		return auth.Member{}, errs.Invalid("role", "%.80q is not a role in a team; use viewer, editor or manager", role)
	}
	return s.db.Teams.SetMember(ctx, audit.ActorOf(p), team, userName, role)
}

// RemoveMember takes a user out of a team, or lets the principal leave it. The links and the keys that they made for
// the team stay with it.
func (s *Teams) RemoveMember(ctx context.Context, p auth.Principal, name, userName string) error {
	team, err := s.findVisible(ctx, p, name)
	if err != nil {
		return err
	}
	if err := authz.AuthorizeRemoveMember(p, team, userName); err != nil {
		return err
	}
	return s.db.Teams.RemoveMember(ctx, audit.ActorOf(p), team, userName)
}

// authorize returns the named team if the principal may do an action on it.
func (s *Teams) authorize(
	ctx context.Context, p auth.Principal, action authz.Action, name string,
) (auth.Account, error) {
	team, err := s.findVisible(ctx, p, name)
	if err != nil {
		return auth.Account{}, err
	}
	return team, authz.AuthorizeFor(p, action, team)
}

// findVisible returns the named team if the principal may know that it exists.
func (s *Teams) findVisible(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if err := authz.RequireCredentials(p); err != nil {
		return auth.Account{}, err
	}
	team, err := s.db.Teams.Find(ctx, name)
	if err != nil && errs.KindOf(err) != errs.KindNotFound {
		return auth.Account{}, err
	}
	if err != nil || !authz.CanSee(p, team.ID) {
		return auth.Account{}, authz.ExplainHidden(p, errs.NotFound("there is no team named %.80q", name))
	}
	return team, nil
}
