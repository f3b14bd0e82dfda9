package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// membershipsColumn has the teams of the users table as u, for a membershipList. It is a column so that
// authenticating a request takes one query. Each line is a team's ID, the role, and the team's name.
const membershipsColumn = `COALESCE((
	SELECT string_agg(CAST(t.id AS TEXT) || ' ' || m.role || ' ' || t.name, '` + "\n" + `')
	FROM team_members m JOIN users t ON t.id = m.team_id WHERE m.user_id = u.id), '')`

// membershipList receives membershipsColumn, and sorts the teams by name.
type membershipList []auth.Membership

// Scan implements sql.Scanner.
func (list *membershipList) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	for line := range strings.Lines(text.String) {
		id, roleAndName, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		role, name, _ := strings.Cut(roleAndName, " ")
		teamID, err := strconv.ParseInt(id, 10, 64)
		if err != nil {
			return fmt.Errorf("read memberships: %w", err)
		}
		*list = append(*list, auth.Membership{TeamID: teamID, TeamName: name, Role: auth.TeamRole(role)})
	}
	slices.SortFunc(*list, func(a, b auth.Membership) int {
		return cmp.Compare(link.Fold(a.TeamName), link.Fold(b.TeamName))
	})
	return nil
}

// Memberships returns a user's teams, by name.
func (s *TeamStore) Memberships(ctx context.Context, userID int64) ([]auth.Membership, error) {
	return readMemberships(ctx, s.reads, userID)
}

func readMemberships(ctx context.Context, q querier, userID int64) ([]auth.Membership, error) {
	memberships, err := scanValue[membershipList](q.QueryRowContext(ctx,
		`SELECT `+membershipsColumn+` FROM users u WHERE u.id = $1`, userID))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return memberships, wrap("read memberships", err)
}

// ManagedOnlyBy returns the names of the teams that a user manages, and that have no other active manager.
func (s *TeamStore) ManagedOnlyBy(ctx context.Context, userID int64) ([]string, error) {
	names, err := collect(ctx, s.reads, scanValue[string], `
		SELECT t.name FROM team_members m JOIN users t ON t.id = m.team_id
		WHERE m.user_id = $1 AND m.role = $2 AND NOT EXISTS (
			SELECT 1 FROM team_members other JOIN users u ON u.id = other.user_id
			WHERE other.team_id = t.id AND other.role = $2 AND u.id <> $1 AND NOT (u.suspended OR u.deactivated))
		ORDER BY t.name_key`, userID, auth.TeamManager)
	return names, wrap("list managed teams", err)
}

// MemberQuery selects members of a team in order of their case-folded names.
type MemberQuery struct {
	TeamID  int64
	After   string // the name that the members follow in the order; empty for no bound
	Reverse bool
	Limit   int
}

// Members returns the members that a query selects.
func (s *TeamStore) Members(ctx context.Context, query MemberQuery) ([]auth.Member, error) {
	order := direction(!query.Reverse)
	w := &where{}
	w.add(`m.team_id = %s`, query.TeamID)
	if query.After != "" {
		w.add(`u.name_key `+order.after()+` %s`, link.Fold(query.After))
	}
	scanMember := func(row scanner) (member auth.Member, err error) {
		member.User, err = scanAccountAnd(row, &member.Role)
		return member, err
	}
	statement := `SELECT ` + accountColumns + `, m.role FROM team_members m JOIN users u ON u.id = m.user_id
		WHERE ` + w.String() + ` ORDER BY u.name_key` + order.keyword() + ` LIMIT ` + w.bind(query.Limit)
	members, err := collect(ctx, s.reads, scanMember, statement, w.args...)
	return members, wrap("list members", err)
}

// SetMember gives the named user a role in a team. If there is no such user, the error has errs.KindNotFound.
func (s *TeamStore) SetMember(
	ctx context.Context, by audit.Actor, team auth.Account, userName string, role auth.TeamRole,
) (auth.Member, error) {
	member := auth.Member{Role: role}
	err := s.changeTeam(ctx, team, func(tx *changeTx) (err error) {
		member.User, err = findUser(ctx, tx, userName)
		if err != nil {
			return err
		}
		formerRole, err := readTeamRole(ctx, tx, team.ID, member.User.ID)
		if err != nil || formerRole == role {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO team_members (team_id, user_id, role) VALUES ($1, $2, $3)
			ON CONFLICT (team_id, user_id) DO UPDATE SET role = excluded.role`, team.ID, member.User.ID, role)
		if err != nil {
			return err
		}
		return appendEvents(ctx, tx.transaction, memberEvent(by, team, member.User, formerRole, role))
	})
	return member, wrap("set member", err)
}

// RemoveMember takes the named user out of a team. If they are not in it, the error has errs.KindNotFound.
func (s *TeamStore) RemoveMember(ctx context.Context, by audit.Actor, team auth.Account, userName string) error {
	notMember := errs.NotFound("%q has no member named %.80q", team.Name, userName)
	err := s.changeTeam(ctx, team, func(tx *changeTx) error {
		user, err := findUser(ctx, tx, userName)
		if errs.KindOf(err) == errs.KindNotFound {
			return notMember
		}
		if err != nil {
			return err
		}
		role, err := readTeamRole(ctx, tx, team.ID, user.ID)
		if err != nil {
			return err
		}
		if role == "" {
			return notMember
		}
		return removeMember(ctx, tx, by, team, auth.Member{User: user, Role: role})
	})
	return wrap("remove member", err)
}

// leaveAllTeams removes a user from their teams, so that the audit log of each shows it.
func leaveAllTeams(ctx context.Context, tx *changeTx, by audit.Actor, user auth.Account) error {
	memberships, err := readMemberships(ctx, tx, user.ID)
	if err != nil {
		return err
	}
	for _, membership := range memberships {
		member := auth.Member{User: user, Role: membership.Role}
		if err := removeMember(ctx, tx, by, membership.Team(), member); err != nil {
			return wrap("remove member", err)
		}
	}
	return nil
}

func removeMember(ctx context.Context, tx *changeTx, by audit.Actor, team auth.Account, member auth.Member) error {
	_, err := tx.ExecContext(ctx,
		`DELETE FROM team_members WHERE team_id = $1 AND user_id = $2`, team.ID, member.User.ID)
	if err != nil {
		return err
	}
	return appendEvents(ctx, tx.transaction, memberEvent(by, team, member.User, member.Role, ""))
}

// readTeamRole returns a user's role in a team, which is empty if they are not in it.
func readTeamRole(ctx context.Context, q querier, teamID, userID int64) (auth.TeamRole, error) {
	return scanValue[auth.TeamRole](q.QueryRowContext(ctx,
		`SELECT COALESCE((SELECT role FROM team_members WHERE team_id = $1 AND user_id = $2), '')`, teamID, userID))
}

// memberEvent returns the event of a user's change from one role in a team to another. Either may be empty.
func memberEvent(by audit.Actor, team, user auth.Account, from, to auth.TeamRole) audit.Event {
	event := accountEvent(by, audit.TeamMemberUpdated, team)
	member := audit.NewChange(user.Name, user.Name)
	switch {
	case from == "":
		event.Action = audit.TeamMemberAdded
		member = audit.NewChange(nil, user.Name)
	case to == "":
		event.Action = audit.TeamMemberRemoved
		member = audit.NewChange(user.Name, nil)
	}
	event.Changes = audit.Changes{"member": member, "role": audit.NewChange(audit.OrNull(from), audit.OrNull(to))}
	return event
}
