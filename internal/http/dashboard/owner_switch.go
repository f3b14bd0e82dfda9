package dashboard

import (
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
)

// maxOtherTeamChoices is how many teams the switch offers an admin besides their own. The list of teams has the rest.
const maxOtherTeamChoices = 10

// ownerSwitch is the menu in the layout that selects an owner.
type ownerSwitch struct {
	Current ownerChoice
	Choices []ownerChoice
}

// ownerChoice is one entry of the ownerSwitch.
type ownerChoice struct {
	Label    string
	Icon     string
	Role     auth.TeamRole // The user's role, if this is one of their teams.
	URL      string
	IsChosen bool
}

// OwnerSwitch returns nil if there is no team to switch to. It also does for a refresh, which does not use the layout.
func (v view) OwnerSwitch() *ownerSwitch {
	r := v.request
	if r.isRefresh() {
		return nil
	}
	teams := r.teamsToOffer()
	if len(teams) == 0 {
		return nil
	}
	accounts := append([]auth.Account{r.principal.Account}, teams...)
	if authz.Can(r.principal, authz.AccessAllAccounts) {
		accounts = slices.Insert(accounts, 0, auth.Account{}) // This stands for everybody.
	}
	if r.selected.ID != auth.NoOwner {
		accounts = appendAccount(accounts, r.selected.Account)
	}

	s := &ownerSwitch{Current: ownerChoice{Label: "Choose an owner", Icon: "team"}}
	for _, account := range accounts {
		choice := r.newOwnerChoice(account)
		if choice.IsChosen {
			s.Current = choice
		}
		s.Choices = append(s.Choices, choice)
	}
	return s
}

// teamsToOffer returns the user's teams and, for an admin, the oldest of the others.
func (r *request) teamsToOffer() []auth.Account {
	var teams []auth.Account
	for _, membership := range r.principal.Teams {
		teams = append(teams, membership.Team())
	}
	if !authz.Can(r.principal, authz.AccessAllAccounts) {
		return teams
	}
	// After an error the switch lacks these shortcuts, which is better than losing the page.
	others, _ := r.dashboard.Teams.List(r.ctx, r.principal, paging.Request{Limit: maxOtherTeamChoices})
	for _, team := range others.Items {
		teams = appendAccount(teams, team)
	}
	return teams
}

// appendAccount appends an account to a list that does not have it yet.
func appendAccount(accounts []auth.Account, account auth.Account) []auth.Account {
	if slices.ContainsFunc(accounts, func(other auth.Account) bool { return other.ID == account.ID }) {
		return accounts
	}
	return append(accounts, account)
}

func (r *request) newOwnerChoice(account auth.Account) ownerChoice {
	choice := ownerChoice{Label: account.Name, Icon: "user", Role: r.roleAsMember(account)}
	switch {
	case account.ID == auth.NoOwner:
		choice.Label = "Everybody’s links"
		choice.Icon = "globe"
	case account.ID == r.principal.Account.ID:
		choice.Label = "Your links"
	case account.IsTeam():
		choice.Icon = "team"
	}

	isDefault := account.ID == authz.DefaultOwners(r.principal).OwnerID()
	choice.IsChosen = account.ID == r.selected.ID || (isDefault && r.selected == selectedOwner{})
	choice.IsChosen = choice.IsChosen && r.selected.Unknown == ""
	if isDefault {
		account = auth.Account{}
	}
	choice.URL = r.switchURL(account)
	return choice
}

// roleAsMember returns the role that the user has been given in a team, for display. It is empty for an admin who is
// not a member, although they may do everything there.
func (r *request) roleAsMember(team auth.Account) auth.TeamRole {
	for _, membership := range r.principal.Teams {
		if membership.TeamID == team.ID {
			return membership.Role
		}
	}
	return ""
}

// switchURL returns the URL of this page for another owner, or for the default one if owner is zero. If the owner has
// no such page, it returns that of their links.
func (r *request) switchURL(owner auth.Account) string {
	path := r.http.URL.Path
	switch {
	case path == homePath || path == overviewPath || path == overviewPath+clicksPath:
		query := r.firstPageQuery()
		setParams(query, ownerParam, owner.Name, "format", "", addFilterParam, "", addValueParam, "")
		return withQuery(path, query)
	case path == transferPath || path == tagsPath || path == sharesPath:
		return withOwner(path, owner.Name)
	case path == keysPath && (!owner.IsTeam() || authz.CanFor(r.principal, authz.ManageKeys, owner.ID)):
		return r.keysURL(owner)
	case path == webhooksPath && (!owner.IsTeam() || authz.CanFor(r.principal, authz.ManageWebhooks, owner.ID)):
		return withOwner(path, owner.Name)
	case path == auditPath && authz.CanFor(r.principal, authz.ReadAudit, owner.ID):
		return withOwner(path, owner.Name)
	case strings.HasPrefix(path, teamsPath+"/") && owner.IsTeam():
		return teamPath(owner.Name, "")
	default:
		return withOwner(homePath, owner.Name)
	}
}
