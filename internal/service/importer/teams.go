package importer

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// Team is a team in a file, which may own no links.
type Team struct {
	Name string
}

func (Team) noun() string { return "a team" }

func (t Team) addTo(ctx context.Context, im *Import) (warning string, err error) {
	if im.forceOwner {
		return im.skippedForOwner("the team", t.Name), nil
	}
	_, err = im.findOrCreateTeam(ctx, t.Name)
	return "", err
}

// TeamMember is a user's role in a team in a file.
type TeamMember struct {
	Team string
	User string
	Role auth.TeamRole
}

func (TeamMember) noun() string { return "a team's member" }

// addTo adds members only to a team that this import has added. In any other they would gain access to what was here
// before, and an old file would bring back those who have been removed since.
func (m TeamMember) addTo(ctx context.Context, im *Import) (warning string, err error) {
	if !m.Role.Valid() {
		return "", errs.Invalid("role", "%.80q is not a role in a team; use viewer, editor or manager", m.Role)
	}
	if im.forceOwner {
		return im.skippedForOwner("the member", m.User), nil
	}
	team, err := im.findOrCreateTeam(ctx, m.Team)
	if err != nil {
		return "", err
	}
	if !im.isNewAccount[team.ID] {
		return m.compareWithExisting(ctx, im, team)
	}
	if _, err := im.findOrCreateUser(ctx, m.User); err != nil {
		return "", err
	}
	_, err = im.to.Teams.SetMember(ctx, im.principal, team.Name, m.User, m.Role)
	return "", err
}

// compareWithExisting warns unless the user has the same role in a team that was here before.
func (m TeamMember) compareWithExisting(ctx context.Context, im *Import, team auth.Account) (string, error) {
	user, err := im.to.DB.Users.Find(ctx, m.User)
	if err != nil && errs.KindOf(err) != errs.KindNotFound {
		return "", err
	}
	memberships, err := im.to.DB.Teams.Memberships(ctx, user.ID) // An unknown user has none.
	if err != nil {
		return "", err
	}
	here := "is no member here"
	for _, membership := range memberships {
		if membership.TeamID != team.ID {
			continue
		}
		if membership.Role == m.Role {
			return "", nil
		}
		here = fmt.Sprintf("stays %s here", membership.Role)
	}
	return fmt.Sprintf("%.80q is %s of %q in the file, but %s, because an import does not change who is in an "+
		"existing team; set the role yourself if they should have it", m.User, m.Role, team.Name, here), nil
}

// findOrCreateTeam is findOrCreateAccount for a name that must not be a user's.
func (im *Import) findOrCreateTeam(ctx context.Context, name string) (auth.Account, error) {
	team, err := im.findOrCreateAccount(ctx, name, TeamOwner)
	if err == nil && !team.IsTeam() {
		return auth.Account{}, errs.Conflict("team",
			"%q is a team in the file but a user here; give the team another name in the file", team.Name)
	}
	return team, err
}
