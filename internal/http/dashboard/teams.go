package dashboard

import (
	"net/url"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
)

// teamPath returns the path of a team's page. If action is not empty, it returns that of a route below the page.
func teamPath(name, action string) string {
	return strings.TrimSuffix(teamsPath+"/"+url.PathEscape(name)+"/"+action, "/")
}

// HasTeams reports whether the user is in a team or may create one. Nobody else is shown anything about teams.
func (v view) HasTeams() bool { return len(v.request.principal.Teams) > 0 || v.Can(authz.ManageTeams) }

// RoleIn returns the user's role as a member of a team, which is empty for an admin who is not one.
func (v view) RoleIn(team auth.Account) auth.TeamRole { return v.request.roleAsMember(team) }

// teamHandler serves a route whose path names a team.
type teamHandler func(*request, auth.Account) error

// withTeam looks up the team for a handler, selects it, and rejects a user who may not do an action for it.
func (d *Dashboard) withTeam(action authz.Action, h teamHandler) handler {
	return func(r *request) error {
		team, err := d.Teams.Get(r.ctx, r.principal, r.http.PathValue("name"))
		if err != nil {
			return r.refuse(err, refusal{Title: "No such team", Back: backToTeams()})
		}
		r.selected = selectedOwner{Account: team}
		if err := authz.AuthorizeFor(r.principal, action, team); err != nil {
			return err
		}
		return h(r, team)
	}
}

func backToTeams() pageLink { return pageLink{Label: "Back to the teams", Path: teamsPath} }

func backToTeam(team auth.Account) pageLink {
	return pageLink{Label: "Back to the team", Path: teamPath(team.Name, "")}
}

func (d *Dashboard) showTeams(r *request) error {
	teams, err := d.Teams.List(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("teams", newListPage(r, teams))
}

func (d *Dashboard) createTeam(r *request) error {
	team, err := d.Teams.Create(r.ctx, r.principal, r.form.trimmed("name"))
	if err != nil {
		return r.rejectForm(err, d.showTeams)
	}
	return r.redirect(teamPath(team.Name, ""), "Made the team "+team.Name+". Now add its members.")
}

// showRenameTeam renders team_rename.html, which reads the team as the selected owner.
func (d *Dashboard) showRenameTeam(r *request, team auth.Account) error {
	if !r.isPost() {
		r.form.Set("name", team.Name)
	}
	return r.render("team_rename", nil)
}

func (d *Dashboard) renameTeam(r *request, team auth.Account) error {
	renamed, err := d.Teams.Rename(r.ctx, r.principal, team.Name, r.form.trimmed("name"))
	if err != nil {
		return r.rejectForm(err, func(r *request) error { return d.showRenameTeam(r, team) })
	}
	if renamed.Name == team.Name {
		return r.redirect(teamPath(team.Name, ""), "The team already has this name.")
	}
	return r.redirect(teamPath(renamed.Name, ""), "Renamed "+team.Name+" to "+renamed.Name+".")
}

func (d *Dashboard) askToDeleteTeam(r *request, team auth.Account) error {
	if err := d.Teams.CheckDelete(r.ctx, r.principal, team.Name); err != nil {
		return refuseToDeleteTeam(r, team, err)
	}
	return r.render("confirm", confirmPage{
		Title:      "Delete the team " + team.Name + "?",
		Text:       "It owns no links. Its keys are deleted for good. Its members keep their accounts.",
		Button:     "Delete the team",
		CancelPath: teamPath(team.Name, ""),
	})
}

func (d *Dashboard) deleteTeam(r *request, team auth.Account) error {
	if err := d.Teams.Delete(r.ctx, r.principal, team.Name); err != nil {
		return refuseToDeleteTeam(r, team, err)
	}
	return r.redirect(teamsPath, "Deleted the team "+team.Name+" and its keys.")
}

func refuseToDeleteTeam(r *request, team auth.Account, err error) error {
	if errs.KindOf(err) != errs.KindConflict {
		return err
	}
	return r.refuse(err, refusal{
		Title: "The team " + team.Name + " cannot be deleted",
		Links: []pageLink{
			{Label: "Show its links", Path: withOwner(homePath, team.Name)},
			{Label: "Transfer its links…", Path: teamPath(team.Name, "transfer")},
		},
		Back: backToTeam(team),
	})
}
