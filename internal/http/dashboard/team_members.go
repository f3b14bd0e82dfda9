package dashboard

import (
	"net/url"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// teamPage is the data of team.html, which reads the team itself as the selected owner.
type teamPage struct {
	listPage[auth.Member]
	Roles       []auth.TeamRole
	Transfer    *sqldb.Reassignment // The job that is moving the team's links, or nil.
	Suggestions []string            // Names for the form that adds a member.
}

// memberPath returns the path of a route that acts on a member of a team.
func memberPath(teamName, userName, action string) string {
	return teamPath(teamName, "members/"+url.PathEscape(userName)+"/"+action)
}

// withArticle returns a role as it reads in a sentence, such as "an editor".
func withArticle(role auth.TeamRole) string {
	if role == auth.TeamEditor {
		return "an editor"
	}
	return "a " + string(role)
}

func (d *Dashboard) showTeam(r *request, team auth.Account) error {
	members, err := d.Teams.Members(r.ctx, r.principal, team.Name, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	jobs, err := d.Reassignments.UnderWay(r.ctx, r.principal)
	if err != nil {
		return err
	}
	data := teamPage{listPage: newListPage(r, members), Roles: auth.TeamRoles(), Transfer: jobs.From(team.ID)}
	if r.canForSelected(authz.ManageMembers) {
		data.Suggestions, err = d.suggestMembers(r, members.Items)
		if err != nil {
			return err
		}
	}
	return r.render("team", data)
}

// suggestMembers returns the names of the users whom the signed-in user knows of, without the listed members.
func (d *Dashboard) suggestMembers(r *request, listed []auth.Member) ([]string, error) {
	known, _, err := d.Owners.Recipients(r.ctx, r.principal, maxRecipientChoices)
	isListed := map[int64]bool{}
	for _, member := range listed {
		isListed[member.User.ID] = true
	}
	var names []string
	for _, account := range known {
		if !account.IsTeam() && !isListed[account.ID] {
			names = append(names, account.Name)
		}
	}
	return names, err
}

func (d *Dashboard) addMember(r *request, team auth.Account) error {
	name := r.form.trimmed("user")
	err := d.checkNewMember(r, team, name)
	var member auth.Member
	if err == nil {
		member, err = d.Teams.SetMember(r.ctx, r.principal, team.Name, name, auth.TeamRole(r.form.Get("role")))
	}
	if errs.KindOf(err) == errs.KindNotFound {
		err = errs.Invalid("user", "%s", err)
	}
	if err != nil {
		return r.rejectForm(err, func(r *request) error { return d.showTeam(r, team) })
	}
	message := "Added " + member.User.Name + " to " + team.Name + " as " + withArticle(member.Role) + "."
	return r.redirect(r.returnPath(teamPath(team.Name, "")), message)
}

// checkNewMember rejects a user who is in the team already, whose role the form would otherwise change unnoticed.
func (d *Dashboard) checkNewMember(r *request, team auth.Account, name string) error {
	if name == "" {
		return errs.Invalid("user", "is required")
	}
	member, err := d.Teams.Member(r.ctx, r.principal, team.Name, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return nil
	}
	if err != nil {
		return err
	}
	return errs.Conflict("user", "this user is already %s; change their role in the list", withArticle(member.Role))
}

// memberHandler serves a route whose path names a team and one of its members.
type memberHandler func(*request, auth.Account, auth.Member) error

// withMember looks up the team and the member for a handler, and rejects a user who may not manage the team's members.
func (d *Dashboard) withMember(h memberHandler) handler {
	return d.withTeam(authz.ManageMembers, d.findingMember(h))
}

// withRemovableMember is withMember for a handler that any member may use on themselves.
func (d *Dashboard) withRemovableMember(h memberHandler) handler {
	return d.withTeam(authz.ReadTeams, func(r *request, team auth.Account) error {
		if err := authz.AuthorizeRemoveMember(r.principal, team, r.http.PathValue("user")); err != nil {
			return err
		}
		return d.findingMember(h)(r, team)
	})
}

func (d *Dashboard) findingMember(h memberHandler) teamHandler {
	return func(r *request, team auth.Account) error {
		member, err := d.Teams.Member(r.ctx, r.principal, team.Name, r.http.PathValue("user"))
		if err == nil {
			err = h(r, team, member)
		}
		if err != nil {
			return r.refuse(err, refusal{Title: "Nothing was changed", Back: backToTeam(team)})
		}
		return nil
	}
}

// dependsOn reports whether a membership is the signed-in user's own, and all that gives them access to the team.
func (r *request) dependsOn(member auth.Member) bool {
	return member.User.ID == r.principal.Account.ID && !authz.Can(r.principal, authz.AccessAllAccounts)
}

func (d *Dashboard) askToChangeRole(r *request, team auth.Account, member auth.Member) error {
	role := auth.TeamRole(r.form.Get("role"))
	if !role.Valid() {
		return errs.Invalid("", "%.80q is not a role in a team", role)
	}
	question := confirmPage{
		Icon:       "user",
		Title:      "Make " + member.User.Name + " " + withArticle(role) + " of " + team.Name + "?",
		Text:       "They are " + withArticle(member.Role) + " now.",
		Button:     "Change the role",
		Harmless:   true,
		Inputs:     url.Values{"role": {string(role)}},
		CancelPath: r.returnPath(teamPath(team.Name, "")),
	}
	if r.dependsOn(member) && role != member.Role {
		question.Text = "You can then no longer manage the team’s members and keys."
		question.Warning = "This is your own role. Only another manager or an admin can give it back."
		question.Harmless = false
	}
	return r.render("confirm", question)
}

// changeRole asks first only if managers demote themselves, since they could not undo that.
func (d *Dashboard) changeRole(r *request, team auth.Account, member auth.Member) error {
	role := auth.TeamRole(r.form.Get("role"))
	if r.dependsOn(member) && role != member.Role && !r.isConfirmed() {
		return r.redirectWithInputs(r.http.URL.EscapedPath())
	}
	if _, err := d.Teams.SetMember(r.ctx, r.principal, team.Name, member.User.Name, role); err != nil {
		return err
	}
	message := member.User.Name + " is now " + withArticle(role) + " of " + team.Name + "."
	return r.redirect(r.returnPath(teamPath(team.Name, "")), message)
}

func (d *Dashboard) askToRemoveMember(r *request, team auth.Account, member auth.Member) error {
	const sharesStop = "Any shares of the team’s statistics that they made stop working."
	question := confirmPage{
		Icon:       "leave",
		Title:      "Remove " + member.User.Name + " from " + team.Name + "?",
		Text:       "The links and the keys that they made for the team stay with it, and keep working.",
		Notes:      []string{sharesStop, "If they have a copy of one of the team’s keys, revoke that key too."},
		Button:     "Remove the member",
		CancelPath: r.returnPath(teamPath(team.Name, "")),
	}
	if r.dependsOn(member) {
		question.Title = "Leave " + team.Name + "?"
		question.Text = "The links and the keys that you made for the team stay with it, and keep working."
		question.Warning = "You no longer see the team’s links, and only a manager or an admin can add you again."
		question.Notes = []string{"Any shares of the team’s statistics that you made stop working."}
		question.Button = "Leave the team"
	}
	return r.render("confirm", question)
}

func (d *Dashboard) removeMember(r *request, team auth.Account, member auth.Member) error {
	if err := d.Teams.RemoveMember(r.ctx, r.principal, team.Name, member.User.Name); err != nil {
		return err
	}
	if r.dependsOn(member) {
		return r.redirect(homePath, "You have left "+team.Name+".")
	}
	return r.redirect(r.returnPath(teamPath(team.Name, "")), "Removed "+member.User.Name+" from "+team.Name+".")
}
