package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerTeamRoutes() {
	register(a, route{
		id:      "createTeam",
		pattern: "POST /api/teams",
		summary: "Create a team",
		needs:   authz.ManageTeams,
		errors:  []errs.Code{errs.CodeNameTaken},
		status:  http.StatusCreated,
	}, a.createTeam)
	register(a, route{
		id:      "listTeams",
		pattern: "GET /api/teams",
		summary: "List the caller's teams, or all for an admin",
		needs:   authz.ReadTeams,
	}, a.listTeams)
	register(a, route{
		id:      "getTeam",
		pattern: "GET /api/teams/{name}",
		summary: "Read a team",
		needs:   authz.ReadTeams,
	}, a.getTeam)
	register(a, route{
		id:      "editTeam",
		pattern: "PATCH /api/teams/{name}",
		summary: "Rename a team",
		needs:   authz.ManageTeams,
		errors:  []errs.Code{errs.CodeNameTaken},
	}, a.editTeam)
	register(a, route{
		id:      "deleteTeam",
		pattern: "DELETE /api/teams/{name}",
		summary: "Delete a team that owns no links",
		needs:   authz.ManageTeams,
		errors:  []errs.Code{errs.CodeHasLinks},
		status:  http.StatusNoContent,
	}, a.deleteTeam)
	register(a, route{
		id:      "listMembers",
		pattern: "GET /api/teams/{name}/members",
		summary: "List a team's members",
		needs:   authz.ReadTeams,
	}, a.listMembers)
	register(a, route{
		id:      "setMember",
		pattern: "PUT /api/teams/{name}/members/{user}",
		summary: "Add a user to a team, or change their role",
		needs:   authz.ManageMembers,
	}, a.setMember)
	register(a, route{
		id:      "removeMember",
		pattern: "DELETE /api/teams/{name}/members/{user}",
		summary: "Take a user out of a team, or leave it",
		needs:   authz.ManageMembers,
		status:  http.StatusNoContent,
	}, a.removeMember)
}

// Team is the JSON form of a team.
type Team struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	Transfer  *Transfer `json:"transfer,omitempty" doc:"Present while all its links are being moved."`
}

// ShowTeam returns the JSON form of a team.
func ShowTeam(team auth.Account) Team { return Team{Name: team.Name, CreatedAt: team.CreatedAt} }

// ShowTeamWith returns a ShowTeam that adds the team's transfer, if that is among the jobs.
func ShowTeamWith(jobs sqldb.Reassignments) func(auth.Account) Team {
	return func(account auth.Account) Team {
		team := ShowTeam(account)
		team.Transfer = ShowTransfer(jobs.From(account.ID))
		return team
	}
}

// Member is the JSON form of a user in a team.
type Member struct {
	User   string        `json:"user"`
	Role   auth.TeamRole `json:"role" enum:"viewer,editor,manager"`
	Active bool          `json:"active" doc:"False while the user is suspended or deactivated."`
}

// ShowMember returns the JSON form of a user in a team.
func ShowMember(m auth.Member) Member {
	return Member{User: m.User.Name, Role: m.Role, Active: m.User.IsActive()}
}

// membership is the JSON form of one of the caller's teams.
type membership struct {
	Name string        `json:"name"`
	Role auth.TeamRole `json:"role" enum:"viewer,editor,manager"`
}

// TeamParams are the parameters that identify a team.
type TeamParams struct {
	Name string `path:"name"`
}

// teamName is the body of a request to create or rename a team.
type teamName struct {
	Name string `json:"name" minLength:"1" maxLength:"100" doc:"Users and teams share one namespace."`
}

func (a *API) createTeam(ctx context.Context, p auth.Principal, in *jsonBody[teamName]) (*jsonResponse[Team], error) {
	team, err := a.Teams.Create(ctx, p, in.body.Name)
	return respond(ShowTeam(team), err)
}

func (a *API) listTeams(ctx context.Context, p auth.Principal, in *PageParams) (*jsonResponse[List[Team]], error) {
	page, err := a.Teams.List(ctx, p, in.pageRequest())
	if err != nil {
		return nil, err
	}
	jobs, err := a.Reassignments.UnderWay(ctx, p)
	return respond(ListOf(page, ShowTeamWith(jobs)), err)
}

func (a *API) getTeam(ctx context.Context, p auth.Principal, in *TeamParams) (*jsonResponse[Team], error) {
	team, err := a.Teams.Get(ctx, p, in.Name)
	if err != nil {
		return nil, err
	}
	jobs, err := a.Reassignments.UnderWay(ctx, p)
	return respond(ShowTeamWith(jobs)(team), err)
}

type editTeamInput struct {
	TeamParams
	jsonBody[teamName]
}

func (a *API) editTeam(ctx context.Context, p auth.Principal, in *editTeamInput) (*jsonResponse[Team], error) {
	team, err := a.Teams.Rename(ctx, p, in.Name, in.body.Name)
	if err != nil {
		return nil, err
	}
	jobs, err := a.Reassignments.UnderWay(ctx, p)
	return respond(ShowTeamWith(jobs)(team), err)
}

func (a *API) deleteTeam(ctx context.Context, p auth.Principal, in *TeamParams) (*noContent, error) {
	return nil, a.Teams.Delete(ctx, p, in.Name)
}

type listMembersInput struct {
	TeamParams
	PageParams
}

func (a *API) listMembers(
	ctx context.Context, p auth.Principal, in *listMembersInput,
) (*jsonResponse[List[Member]], error) {
	page, err := a.Teams.Members(ctx, p, in.Name, in.pageRequest())
	return respond(ListOf(page, ShowMember), err)
}

// MemberParams are the parameters that identify a user in a team.
type MemberParams struct {
	TeamParams
	User string `path:"user"`
}

type memberChange struct {
	Role auth.TeamRole `json:"role" enum:"viewer,editor,manager"`
}

type setMemberInput struct {
	MemberParams
	jsonBody[memberChange]
}

func (a *API) setMember(ctx context.Context, p auth.Principal, in *setMemberInput) (*jsonResponse[Member], error) {
	member, err := a.Teams.SetMember(ctx, p, in.Name, in.User, in.body.Role)
	return respond(ShowMember(member), err)
}

func (a *API) removeMember(ctx context.Context, p auth.Principal, in *MemberParams) (*noContent, error) {
	return nil, a.Teams.RemoveMember(ctx, p, in.Name, in.User)
}
