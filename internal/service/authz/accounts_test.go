package authz_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/service/authz"
)

func TestRoleInATeamDecidesEachAction(t *testing.T) {
	team := auth.Account{ID: otherID, Name: "sales", Role: auth.RoleTeam}
	member := func(role auth.TeamRole, scope auth.Scope) auth.Principal {
		p := principal(auth.RoleMember, scope)
		p.Teams = []auth.Membership{{TeamID: team.ID, TeamName: team.Name, Role: role}}
		return p
	}
	columns := []auth.Principal{
		principal(auth.RoleMember, auth.ScopeWrite), // an outsider
		principal(auth.RoleAdmin, auth.ScopeWrite),  // an admin's weaker key, which is an outsider too
		member(auth.TeamViewer, auth.ScopeWrite),
		member(auth.TeamEditor, auth.ScopeWrite),
		auth.NewPrincipal(team, auth.ScopeWrite), // the team's key
		member(auth.TeamManager, auth.ScopeRead),
		member(auth.TeamManager, auth.ScopeWrite),
		principal(auth.RoleAdmin, auth.ScopeAdmin),
	}
	for action, want := range map[authz.Action]string{
		authz.ReadLinks:      "..xxxxxx",
		authz.ReadStats:      "..xxxxxx",
		authz.ReadTeams:      "..xxxxxx",
		authz.ExportLinks:    "..xxxxxx",
		authz.CreateLinks:    "...xx.xx",
		authz.EditLinks:      "...xx.xx",
		authz.ManageShares:   "...xx.xx",
		authz.ReadAudit:      ".....xxx",
		authz.GiveLinks:      "......xx",
		authz.ManageKeys:     "......xx",
		authz.ManageWebhooks: "......xx",
		authz.ManageMembers:  "......xx",
		authz.ManageTeams:    ".......x",
		authz.LockLinks:      ".......x",
	} {
		for i, p := range columns {
			allowed := want[i] == 'x'
			err := authz.AuthorizeFor(p, action, team)
			if (err == nil) != allowed || authz.CanFor(p, action, team.ID) != allowed {
				t.Errorf("%s in column %d: %v; want it allowed: %t", action, i, err, allowed)
			}
		}
	}
}
