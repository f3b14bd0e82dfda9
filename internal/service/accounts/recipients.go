package accounts

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Recipients returns up to limit of the accounts that Recipient accepts, in order of name, for a form to offer. It
// leaves out suspended and deactivated users. isComplete is false if there may be more.
func (s *Owners) Recipients(
	ctx context.Context, p auth.Principal, limit int,
) (recipients []auth.Account, isComplete bool, err error) {
	if err := authz.Authorize(p, authz.GiveLinks); err != nil {
		return nil, false, err
	}
	if authz.Can(p, authz.AccessAllAccounts) {
		recipients, err = s.allAccounts(ctx, limit+1)
	} else {
		recipients, err = s.teamsAndTeammates(ctx, p, limit+1)
	}
	if err != nil {
		return nil, false, err
	}
	isComplete = len(recipients) <= limit
	recipients = slices.DeleteFunc(recipients, func(account auth.Account) bool { return !account.IsActive() })
	slices.SortFunc(recipients, func(a, b auth.Account) int {
		return cmp.Compare(link.Fold(a.Name), link.Fold(b.Name))
	})
	return recipients[:min(len(recipients), limit)], isComplete, nil
}

// allAccounts returns up to limit teams, and as many users.
func (s *Owners) allAccounts(ctx context.Context, limit int) ([]auth.Account, error) {
	teams, err := s.db.Teams.List(ctx, sqldb.TeamQuery{Limit: limit})
	if err != nil {
		return nil, err
	}
	users, err := s.db.Users.List(ctx, 0, limit)
	return append(teams, users...), err
}

// teamsAndTeammates returns the principal's own account, the teams for which they may create links, and up to limit
// members of each of their teams. No account is returned twice.
func (s *Owners) teamsAndTeammates(ctx context.Context, p auth.Principal, limit int) ([]auth.Account, error) {
	accounts := map[int64]auth.Account{p.Account.ID: p.Account}
	for _, membership := range p.Teams {
		if authz.CanFor(p, authz.CreateLinks, membership.TeamID) {
			accounts[membership.TeamID] = membership.Team()
		}
		members, err := s.db.Teams.Members(ctx, sqldb.MemberQuery{TeamID: membership.TeamID, Limit: limit})
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			accounts[member.User.ID] = member.User
		}
	}
	return slices.Collect(maps.Values(accounts)), nil
}
