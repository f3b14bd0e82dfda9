package sqldb

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
)

// UserStore reads and writes users and their passwords. It never finds a team.
type UserStore struct {
	*engine
}

// Find returns the user with the given name, in any letter case. If there is none, the error has errs.KindNotFound.
func (s *UserStore) Find(ctx context.Context, name string) (auth.Account, error) {
	return findUser(ctx, s.reads, name)
}

func findUser(ctx context.Context, q querier, name string) (auth.Account, error) {
	return findAccountWhere(ctx, q, isUser, "user", name)
}

// List returns up to limit users with IDs above after, oldest first.
func (s *UserStore) List(ctx context.Context, after int64, limit int) ([]auth.Account, error) {
	return listAccounts(ctx, s.reads, &where{conditions: []string{isUser}}, ascending, after, limit)
}

// ListBefore returns the users whose IDs are below the given one, the highest first. An ID of 0 sets no bound.
func (s *UserStore) ListBefore(ctx context.Context, before int64, limit int) ([]auth.Account, error) {
	return listAccounts(ctx, s.reads, &where{conditions: []string{isUser}}, descending, before, limit)
}

// Create adds a user. It fails with a conflict if the name is taken.
func (s *UserStore) Create(ctx context.Context, by audit.Actor, name string, role auth.Role) (auth.Account, error) {
	var user auth.Account
	err := s.withFeedLock(ctx, accountRetryKey(name), func(tx *changeTx) (err error) {
		user, err = insertAccount(ctx, tx, by, name, role)
		return err
	})
	return user, err
}

// Update lets edit change a user's role, suspension and deactivation, and stores and returns the result. It fails with
// a conflict if that would take away the last admin.
func (s *UserStore) Update(
	ctx context.Context, by audit.Actor, name string, edit func(*auth.Account),
) (auth.Account, error) {
	var user auth.Account
	err := s.withFeedLock(ctx, accountRetryKey(name), func(tx *changeTx) error {
		before, err := s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		user = before.Account
		edit(&user)
		if !isActiveAdmin(user) {
			if err := before.CheckLossOfAdmin(); err != nil {
				return err
			}
		}
		return saveUser(ctx, tx, by, before.Account, user)
	})
	return user, err
}

// saveUser stores a user's role, suspension and deactivation. It deletes the tokens of a user who is not active,
// and cancels the deletion of one who is reactivated.
func saveUser(ctx context.Context, tx *changeTx, by audit.Actor, before, user auth.Account) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET role = $2, suspended = $3, deactivated = $4 WHERE id = $1`,
		user.ID, user.Role, user.Suspended, user.Deactivated)
	if err != nil {
		return wrap("update user", err)
	}
	if user.Suspended != before.Suspended {
		tx.changedPolicy.Users = append(tx.changedPolicy.Users, user.ID)
	}
	// If the sessions were kept, somebody who had taken over the account would be back when it is active again.
	if !user.IsActive() {
		if err := deleteUserTokens(ctx, tx, user.ID); err != nil {
			return wrap("delete tokens", err)
		}
	}

	if before.Deactivated && !user.Deactivated {
		if err := cancelDeletion(ctx, tx, user.ID); err != nil {
			return err
		}
	}

	event := accountEvent(by, audit.UserUpdated, user)
	event.Changes = audit.Diff(userFields(before), userFields(user))
	switch {
	case len(event.Changes) == 0:
		return nil
	case user.Deactivated && !before.Deactivated:
		event.Action = audit.UserDeactivated
	case before.Deactivated && !user.Deactivated:
		event.Action = audit.UserReactivated
	}
	return appendEvents(ctx, tx.transaction, event)
}

func userFields(user auth.Account) audit.Fields {
	return audit.Fields{"role": user.Role, "suspended": user.Suspended, "deactivated": user.Deactivated}
}

// Delete deletes a user with their keys, tokens and memberships. It fails as UserDetails.CheckDelete does.
func (s *UserStore) Delete(ctx context.Context, by audit.Actor, name string) error {
	return s.withFeedLock(ctx, accountRetryKey(name), func(tx *changeTx) error {
		user, err := s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := user.CheckDelete(); err != nil {
			return err
		}
		return deleteUser(ctx, tx, by, user.Account)
	})
}

func deleteUser(ctx context.Context, tx *changeTx, by audit.Actor, user auth.Account) error {
	if err := leaveAllTeams(ctx, tx, by, user); err != nil {
		return err
	}
	if _, err := revokeAccountKeys(ctx, tx, by, user.ID); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM users WHERE id = $1`, user.ID); err != nil {
		return wrap("delete user", err)
	}
	if user.Suspended {
		tx.changedPolicy.Users = append(tx.changedPolicy.Users, user.ID)
	}
	return appendEvents(ctx, tx.transaction, accountEvent(by, audit.UserDeleted, user))
}
