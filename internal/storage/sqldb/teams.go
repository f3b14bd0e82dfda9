package sqldb

import (
	"cmp"
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// TeamStore reads and writes teams and their members. It never finds a user.
type TeamStore struct {
	*engine
}

// Find returns the team with the given name, in any letter case. If there is none, the error has errs.KindNotFound.
func (s *TeamStore) Find(ctx context.Context, name string) (auth.Account, error) {
	return findAccountWhere(ctx, s.reads, isTeam, "team", name)
}

// TeamQuery selects teams in order of their creation.
type TeamQuery struct {
	IDs     []int64 // the teams to choose from; nil for all
	After   int64   // the ID that the teams follow in the order; 0 for no bound
	Reverse bool    // the newest first
	Limit   int
}

// List returns the teams that a query selects.
func (s *TeamStore) List(ctx context.Context, query TeamQuery) ([]auth.Account, error) {
	w := &where{conditions: []string{isTeam}}
	if query.IDs != nil {
		w.bind(jsonArray(query.IDs))
		w.conditions = append(w.conditions, `u.id `+s.dialect.inIntegerArray)
	}
	return listAccounts(ctx, s.reads, w, direction(!query.Reverse), query.After, query.Limit)
}

// Create adds a team without members. It fails with a conflict if the name is taken.
func (s *TeamStore) Create(ctx context.Context, by audit.Actor, name string) (auth.Account, error) {
	var team auth.Account
	err := s.withFeedLock(ctx, accountRetryKey(name), func(tx *changeTx) (err error) {
		team, err = insertAccount(ctx, tx, by, name, auth.RoleTeam)
		return err
	})
	return team, err
}

// Rename gives a team another name, and returns the team. It fails with a conflict if the name is taken.
func (s *TeamStore) Rename(ctx context.Context, by audit.Actor, team auth.Account, name string) (auth.Account, error) {
	renamed := team
	renamed.Name = name
	if name == team.Name {
		return renamed, nil
	}
	err := s.changeTeam(ctx, team, func(tx *changeTx) error {
		if link.Fold(name) != link.Fold(team.Name) {
			if err := requireFreeName(ctx, tx, name); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx,
			`UPDATE users SET name = $2, name_key = $3 WHERE id = $1`, team.ID, name, link.Fold(name))
		if err != nil {
			return err
		}
		event := accountEvent(by, audit.TeamUpdated, renamed)
		event.Changes = audit.Changes{"name": audit.NewChange(team.Name, name)}
		return appendEvents(ctx, tx.transaction, event)
	})
	return renamed, wrap("rename team", err)
}

// Delete deletes a team with its keys and memberships. It fails with a conflict if the team owns links.
func (s *TeamStore) Delete(ctx context.Context, by audit.Actor, team auth.Account) error {
	err := s.changeTeam(ctx, team, func(tx *changeTx) error {
		if err := s.checkDelete(ctx, tx, team); err != nil {
			return err
		}
		if _, err := revokeAccountKeys(ctx, tx, by, team.ID); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM users WHERE id = $1`, team.ID); err != nil {
			return err
		}
		return appendEvents(ctx, tx.transaction, accountEvent(by, audit.TeamDeleted, team))
	})
	return wrap("delete team", err)
}

// CheckDelete returns the conflict with which Delete would now refuse a team, or nil.
func (s *TeamStore) CheckDelete(ctx context.Context, team auth.Account) error {
	return s.checkDelete(ctx, s.reads, team)
}

func (s *TeamStore) checkDelete(ctx context.Context, q querier, team auth.Account) error {
	reassignments, err := listReassignments(ctx, q)
	if err != nil {
		return err
	}
	if job := cmp.Or(reassignments.From(team.ID), reassignments.To(team.ID)); job != nil {
		return job.conflict()
	}
	owners, err := s.thoseWithLinks(ctx, q, []int64{team.ID})
	if err != nil || len(owners) == 0 {
		return err
	}
	return errs.WithCode(errs.CodeHasLinks,
		errs.Conflict("", "%q still owns links; first transfer them to a user or another team, or delete them",
			team.Name))
}

// changeTeam is withFeedLock for a change to a team, which fails if the team has been deleted or renamed since it was
// read.
func (s *TeamStore) changeTeam(ctx context.Context, team auth.Account, do func(*changeTx) error) error {
	return s.withFeedLock(ctx, accountRetryKey(team.Name), func(tx *changeTx) error {
		current, err := findAccountWhere(ctx, tx, isTeam, "team", team.Name)
		if err != nil {
			return err
		}
		if current.ID != team.ID {
			return errs.WithCode(errs.CodeNameTaken,
				errs.Conflict("", "another team has just been given the name %q", team.Name))
		}
		return do(tx)
	})
}
