package transfer

import (
	"context"
	"slices"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// exportPageSize is how many users, teams, members or blocks an export reads at a time.
const exportPageSize = 500

// writeInstallation writes everything that affects the response to a visit, and who may change it: domains, teams,
// suspended and deactivated users, links, deleted codes and blocks. That is the order in which an import needs them.
func (e *Export) writeInstallation(ctx context.Context, write lineWriter) error {
	s := e.service
	if err := s.exportDomains(write); err != nil {
		return err
	}
	if err := s.exportTeams(ctx, write); err != nil {
		return err
	}
	if err := s.exportInactiveUsers(ctx, write); err != nil {
		return err
	}
	err := s.db.Links.Each(ctx, auth.AllOwners(), func(l *link.Link) error {
		line, err := e.lineOf(ctx, l)
		if err != nil {
			return err
		}
		return write(line)
	})
	if err != nil {
		return err
	}
	// Blocks come last, because an import cannot add a link to a host that is already blocked.
	return s.exportBlocks(ctx, write)
}

// exportDomains writes all domains. The default domain is written without its name, and only if it has a setting.
func (s *Service) exportDomains(write lineWriter) error {
	for _, d := range s.domains.All() {
		if d.ID == link.DefaultDomain {
			d.Name = ""
		}
		if d == (link.Domain{}) {
			continue
		}
		line := nativeLine{
			Type:                    typeDomain,
			Domain:                  d.Name,
			RootURL:                 d.RootURL,
			NotFoundURL:             d.NotFoundURL,
			UnknownPathURL:          d.UnknownPathURL,
			Suggest:                 d.Suggest,
			AppleAppSiteAssociation: d.AppleAppSiteAssociation,
			AssetLinks:              d.AssetLinks,
		}
		if err := write(line); err != nil {
			return err
		}
	}
	return nil
}

// exportTeams writes each team, followed by its members.
func (s *Service) exportTeams(ctx context.Context, write lineWriter) error {
	nextTeams := func(last auth.Account) ([]auth.Account, error) {
		return s.db.Teams.List(ctx, sqldb.TeamQuery{After: last.ID, Limit: exportPageSize})
	}
	return eachInPages(nextTeams, func(team auth.Account) error {
		if err := write(nativeLine{Type: typeTeam, Team: team.Name}); err != nil {
			return err
		}
		return s.exportMembers(ctx, team, write)
	})
}

func (s *Service) exportMembers(ctx context.Context, team auth.Account, write lineWriter) error {
	nextMembers := func(last auth.Member) ([]auth.Member, error) {
		query := sqldb.MemberQuery{TeamID: team.ID, After: last.User.Name, Limit: exportPageSize}
		return s.db.Teams.Members(ctx, query)
	}
	return eachInPages(nextMembers, func(member auth.Member) error {
		return write(nativeLine{Type: typeTeamMember, Team: team.Name, Member: member.User.Name, Role: member.Role})
	})
}

// exportInactiveUsers writes the suspensions and the deactivations. It sorts them by name, since users have other IDs
// in each installation.
func (s *Service) exportInactiveUsers(ctx context.Context, write lineWriter) error {
	var lines []nativeLine
	nextUsers := func(last auth.Account) ([]auth.Account, error) {
		return s.db.Users.List(ctx, last.ID, exportPageSize)
	}
	err := eachInPages(nextUsers, func(user auth.Account) error {
		if user.Suspended {
			lines = append(lines, nativeLine{Type: typeSuspension, Owner: user.Name})
		}
		if user.Deactivated {
			lines = append(lines, nativeLine{Type: typeDeactivation, Owner: user.Name})
		}
		return nil
	})
	if err != nil {
		return err
	}

	slices.SortStableFunc(lines, func(a, b nativeLine) int { return strings.Compare(a.Owner, b.Owner) })
	for _, line := range lines {
		if err := write(line); err != nil {
			return err
		}
	}
	return nil
}

// eachInPages visits the items of a list. next returns the exportPageSize items that follow last, which is the zero
// value for the first page.
func eachInPages[T any](next func(last T) ([]T, error), visit func(T) error) error {
	var last T
	for {
		page, err := next(last)
		if err != nil {
			return err
		}
		for _, item := range page {
			if err := visit(item); err != nil {
				return err
			}
			last = item
		}
		if len(page) < exportPageSize {
			return nil
		}
	}
}
